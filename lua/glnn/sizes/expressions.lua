-- Expressions of open sizes, in one normal form: a constant plus whole multiples of products of atoms. An atom is a
-- symbol, or a function of other expressions, such as a quotient. Equal forms are one table, so `==` tells that two
-- sizes are equal by construction. The rest of glnn uses them through glnn.sizes.
local list = require "glnn.base.list"

local expressions = {}

---@class glnn.Atom
---@field id integer
---@field present number # its value in the trace that made it
---@field low number # what guards, or its origin, promise
---@field high number
---@field operation? glnn.SizeOperation # nil for a symbol
---@field operands? glnn.Size[]
---@field index? boolean # it counts the turns of a loop

---@class glnn.SizeOperation
---@field name? string # in a saved formula
---@field compute fun(...: number): number
---@field rebuild? fun(...: glnn.Size): glnn.Size # the same of expressions, where that can simplify
---@field bounds? fun(...: glnn.Size): number, number
---@field real? boolean # its value may have a fraction

---@class glnn.SizeTerm
---@field coefficient integer
---@field atoms glnn.Atom[] # by id
---@field key string # of the atoms

---A size that is never a plain number, and goes wherever a size or a number does. It takes `+`, `-`, `*`, `/`, `%`
---and `^`; glnn.sizes compares it.
---@class glnn.OpenSize: integer
---@field symbols glnn.Symbols # not public
---@field constant integer # not public
---@field terms glnn.SizeTerm[] # not public
---@field present number # not public
---@field atom? glnn.Atom # not public; set if it is that atom and no more
---@field low number # not public; what guards promise
---@field high number # not public
---@field known table # not public; results that were worked out before
---@operator add(glnn.Size): glnn.Size
---@operator sub(glnn.Size): glnn.Size
---@operator mul(glnn.Size): glnn.Size
---@operator div(glnn.Size): glnn.Size
---@operator mod(glnn.Size): glnn.Size
---@operator unm: glnn.Size

---@alias glnn.Size integer|glnn.OpenSize

---@type table<string, any>
local metatable = { __name = "glnn.OpenSize" }
expressions.metatable = metatable

local NO_TERMS = {}

---The operations that every process has, in one order, so that a cached plan can refer to them.
---@type glnn.SizeOperation[]
expressions.operations = {}

---@param operation glnn.SizeOperation
---@return glnn.SizeOperation
function expressions.define(operation)
  table.insert(expressions.operations, operation)
  return operation
end

---@param size any
---@return boolean
local function is_open(size) return getmetatable(size) == metatable end
expressions.is_open = is_open

---@param size any
---@return integer constant
---@return glnn.SizeTerm[]
function expressions.parts(size)
  if is_open(size) then return size.constant, size.terms end
  return math.floor(size), NO_TERMS
end

---@param coefficient integer
---@param atoms glnn.Atom[] # which it sorts
---@return glnn.SizeTerm
function expressions.term(coefficient, atoms)
  table.sort(atoms, function(a, b) return a.id < b.id end)
  local ids = list.map(atoms, function(atom) return atom.id end)
  return { coefficient = coefficient, atoms = atoms, key = table.concat(ids, "*") }
end

---@param constant integer
---@param terms glnn.SizeTerm[]
---@param value_of fun(atom: glnn.Atom, context: any): number
---@param context any
---@return integer
local function total(constant, terms, value_of, context)
  local sum = constant + 0.0 -- in floats, so that nothing wraps
  for _, term in ipairs(terms) do
    local product = term.coefficient + 0.0
    for _, atom in ipairs(term.atoms) do
      product = product * value_of(atom, context)
    end
    sum = sum + product
  end
  return math.floor(sum)
end

local function present_value(atom) return atom.present end

---The normal form of a sum, whose terms may repeat, cancel or have no atoms.
---@param symbols glnn.Symbols
---@param constant integer
---@param given glnn.SizeTerm[]
---@return glnn.Size
function expressions.sum(symbols, constant, given)
  local by_key = {}
  for _, term in ipairs(given) do
    local earlier = by_key[term.key]
    if #term.atoms == 0 then
      constant = constant + term.coefficient
    elseif earlier then
      by_key[term.key] = { coefficient = earlier.coefficient + term.coefficient, atoms = term.atoms, key = term.key }
    else
      by_key[term.key] = term
    end
  end
  local terms = list.filter(list.pick(by_key, list.keys(by_key)), function(term) return term.coefficient ~= 0 end)
  if #terms == 0 then return constant end

  local texts = list.map(terms, function(term) return ("%+.0f*%s"):format(term.coefficient, term.key) end)
  local key = ("%.0f"):format(constant + 0.0) .. table.concat(texts)
  if not symbols.interned[key] then
    local made = { symbols = symbols, constant = constant, terms = terms, low = -math.huge, high = math.huge }
    local is_atom = constant == 0 and #terms == 1 and terms[1].coefficient == 1 and #terms[1].atoms == 1
    made.atom = is_atom and terms[1].atoms[1] or nil
    made.present = is_atom and terms[1].atoms[1].present or total(constant, terms, present_value)
    made.known = { key = key, products = {} }
    symbols.interned[key] = setmetatable(made, metatable)
  end
  return symbols.interned[key]
end

---@param symbols glnn.Symbols
---@param atom table # its fields but the id
---@return glnn.OpenSize
function expressions.new_atom(symbols, atom)
  symbols.atom_count = symbols.atom_count + 1
  atom.id = symbols.atom_count
  return expressions.sum(symbols, 0, { expressions.term(1, { atom }) }) --[[@as glnn.OpenSize]]
end

---@param size any
---@return string # equal only for equal expressions of one trace
function expressions.key(size) return is_open(size) and "(" .. size.known.key .. ")" or ("%.17g"):format(size) end

---An operation's result, which is a number if its operands are.
---@param operation glnn.SizeOperation
---@param operands any[]
---@return glnn.Size
function expressions.apply(operation, operands)
  local open = list.filter(operands, is_open)[1]
  if not open then return operation.compute(list.unpack(operands)) end
  local symbols = open.symbols
  local key = tostring(operation) .. table.concat(list.map(operands, expressions.key), ",")
  if not symbols.interned[key] then
    local numbers = list.map(operands, function(operand) return is_open(operand) and operand.present or operand end)
    local atom = { operation = operation, operands = operands, low = -math.huge, high = math.huge }
    atom.present = operation.compute(list.unpack(numbers))
    symbols.interned[key] = expressions.new_atom(symbols, atom)
  end
  return symbols.interned[key]
end

---@param a any
---@param b any
---@return glnn.Symbols
function expressions.symbols_of(a, b) return (is_open(a) and a or b).symbols end

---@param a glnn.Size
---@param b glnn.Size
---@return glnn.Size
function expressions.add(a, b)
  if a == 0 or b == 0 then return a == 0 and b or a end
  local first, first_terms = expressions.parts(a)
  local second, second_terms = expressions.parts(b)
  return expressions.sum(expressions.symbols_of(a, b), first + second, list.join(first_terms, second_terms))
end

---@param size glnn.Size
---@return glnn.SizeTerm[] # the constant among them
function expressions.all_terms(size)
  local constant, terms = expressions.parts(size)
  return constant == 0 and terms or list.join(terms, { expressions.term(constant, {}) })
end

---@param a any
---@param b any
---@return glnn.Size
function expressions.multiply(a, b)
  if not is_open(a) then
    a, b = b, a
  end
  if b == 1 then return a end
  if not a.known.products[b] then
    local terms = {}
    for _, left in ipairs(expressions.all_terms(a)) do
      for _, right in ipairs(expressions.all_terms(b)) do
        terms[#terms + 1] = expressions.term(left.coefficient * right.coefficient, list.join(left.atoms, right.atoms))
      end
    end
    a.known.products[b] = expressions.sum(a.symbols, 0, terms)
  end
  return a.known.products[b]
end

---The numbers that symbols stand for in one run, and whatever was evaluated with them since.
---@alias glnn.SizeValues table<any, any>

---@param atom glnn.Atom
---@param values glnn.SizeValues
---@return number
local function atom_value(atom, values)
  if not values[atom] then
    if not atom.operation then return atom.present end -- a loop's index, outside that loop
    local numbers = list.map(atom.operands, function(operand) return expressions.evaluate(operand, values) end)
    values[atom] = atom.operation.compute(list.unpack(numbers))
  end
  return values[atom]
end

---@param size any
---@param values glnn.SizeValues
---@return number
function expressions.evaluate(size, values)
  if not is_open(size) then return size end
  if not values[size] then
    values[size] = size.atom and atom_value(size.atom, values) or total(size.constant, size.terms, atom_value, values)
  end
  return values[size]
end

return expressions
