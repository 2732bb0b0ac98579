-- The symbols of one trace: the numbers that they stand for, and the guards on them.
local errors = require "glnn.base.errors"
local expressions = require "glnn.sizes.expressions"
local guards = require "glnn.sizes.guards"

---@class glnn.Symbols
---@field kind glnn.SymbolsKind
---@field speculates? boolean # sizes that happen to be aligned are taken to stay so
---@field is_sample? boolean # the present sizes are small stand-ins for those that the plan is meant for
---@field is_traced? boolean # the function that was given them has returned
---@field sources glnn.Size[] # what the trace made of each number that it was given, in order
---@field by_number table<number, glnn.OpenSize>
---@field read table<glnn.Atom, boolean> # the symbols that a size was read from as a number
---@field guards glnn.OpenSize[]
---@field version integer # counts the guards and their changes
---@field interned table<string, glnn.Size>
---@field atom_count integer
local Symbols = {}
Symbols.__index = Symbols

---"typical" sizes are near their present values, and kernels are chosen for those. "arbitrary" ones say nothing of
---the next, so that one program serves them all. "separate" ones assume nothing, not even that equal sizes stay so,
---for a graph that is saved. "fixed" ones are plain numbers.
---@alias glnn.SymbolsKind "typical"|"arbitrary"|"separate"|"fixed"

---No tensor has a longer axis, so a larger number is a marker, such as a slice's "to the end".
local LARGEST = 2 ^ 29

---Kernels that were chosen for a size serve those up to this many times larger. They serve all smaller ones, which
---can take no longer than it did.
local GROWTH = 8

---@param kind glnn.SymbolsKind
---@return glnn.Symbols
function Symbols.new(kind)
  return setmetatable({
    kind = kind,
    sources = {},
    by_number = {},
    read = {},
    guards = {},
    version = 0,
    interned = {},
    atom_count = 0,
  }, Symbols)
end

---Smaller sizes are plain numbers: empty tensors and broadcasting change what a graph does.
---@return integer
function Symbols:least() return self.kind == "typical" and 2 or 1 end

---Takes the next number that the trace depends on. Equal ones share a symbol, so the plan needs them equal.
---@param number any
---@param open boolean # false keeps it a number, which the plan then needs to be the same
---@return glnn.Size
function Symbols:add(number, open)
  local is_size = type(number) == "number" and number % 1 == 0 and number >= self:least() and number <= LARGEST
  local source = number
  if open and is_size and self.kind ~= "fixed" then
    source = self.kind ~= "separate" and self.by_number[number]
      or expressions.new_atom(self, { present = math.floor(number), low = self:least(), high = LARGEST })
    self.by_number[number] = source
  end
  self.sources[#self.sources + 1] = source
  return source
end

---The same for any number that only reaches a uniform, and that nothing is asked about.
---@param number number
---@return glnn.OpenSize
function Symbols:add_scalar(number)
  local source = expressions.new_atom(self, { present = number, low = -math.huge, high = math.huge })
  self.sources[#self.sources + 1] = source
  return source
end

---A loop's count of its turns, from 0. It takes no guards, and uniforms must be linear in it.
---@return glnn.OpenSize
function Symbols:add_index()
  local atom = { present = 0, low = 0, high = LARGEST, index = true }
  return expressions.new_atom(self, atom)
end

---Calls `visit` with each symbol that an expression is made of.
---@param size any
---@param visit fun(atom: glnn.Atom)
local function each_symbol(size, visit)
  for _, term in ipairs(expressions.is_open(size) and size.terms or {}) do
    for _, atom in ipairs(term.atoms) do
      if not atom.operation then visit(atom) end
      for _, operand in ipairs(atom.operands or {}) do
        each_symbol(operand, visit)
      end
    end
  end
end

---@param size glnn.OpenSize
function Symbols:note_read(size)
  each_symbol(size, function(atom) self.read[atom] = true end)
end

---Fixes every symbol of an expression.
---@param size glnn.OpenSize
function Symbols:fix_all_in(size)
  self:note_read(size)
  each_symbol(
    size,
    function(atom)
      guards.require(expressions.sum(self, 0, { expressions.term(1, { atom }) }), atom.present, atom.present)
    end
  )
end

---@param size glnn.OpenSize
---@return boolean # whether every symbol in it is fixed
function Symbols.are_fixed_in(size)
  local is_fixed = true
  each_symbol(size, function(atom) is_fixed = is_fixed and atom.low == atom.high end)
  return is_fixed
end

---The value of a size that kernels are chosen for. This bounds the sizes that the plan holds for: a larger one makes a
---new plan, so bounds grow geometrically.
---@param size glnn.OpenSize
---@return integer
function Symbols:typical(size)
  local scale, values = self.is_sample and GROWTH or 1, {}
  for number, symbol in pairs(self.by_number) do
    guards.require(symbol, -math.huge, number * scale * GROWTH)
    values[symbol.atom] = math.min(symbol.present * scale, math.floor(symbol.atom.high))
  end
  return self.is_sample and math.max(expressions.evaluate(size, values), size.present) or size.present
end

---@param source any
---@param number any
---@param values glnn.SizeValues
---@return boolean
local function bind(source, number, values)
  if not expressions.is_open(source) then return source == number or source ~= source and number ~= number end
  local atom = source.atom
  if values[atom] then return values[atom] == number end
  values[atom] = number
  local is_scalar = atom.low == -math.huge
  return is_scalar or number % 1 == 0 and number >= atom.low and number <= atom.high
end

---The symbols' values for other numbers, if the plan holds for them.
---@param numbers any[] # one for each source
---@return glnn.SizeValues?
function Symbols:match(numbers)
  local values = {}
  for index, source in ipairs(self.sources) do
    if not bind(source, numbers[index], values) then return nil end
  end
  for _, guarded in ipairs(self.guards) do
    local number = expressions.evaluate(guarded, values)
    local holds = number >= guarded.low and number <= guarded.high
    if not holds then return nil end
  end
  return values
end

---Calls `record` with symbols. If it reaches code that takes only numbers, it is called again with those, and its
---result serves just them. Any other error is raised as it is.
---@generic T
---@param kind glnn.SymbolsKind
---@param record fun(symbols: glnn.Symbols): T
---@return T
function Symbols.trace(kind, record)
  local symbols = Symbols.new(kind)
  local succeeded, result = pcall(record, symbols)
  symbols.is_traced = true
  if succeeded then return result end
  if errors.kind(result) ~= "needs_number" or not next(symbols.by_number) then errors.rethrow(result) end
  return record(Symbols.new "fixed")
end

return Symbols
