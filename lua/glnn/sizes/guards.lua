-- What is known of an expression's range, and the guards that add to it. A guard is a range that an expression must
-- stay in for a plan to be right.
local expressions = require "glnn.sizes.expressions"

local guards = {}

---Splits an expression as scale * core + constant, so that `2 n - 8` and `4 - n` are both questions about `n`.
---@param size glnn.OpenSize
---@return glnn.OpenSize core
---@return integer scale
local function core_of(size)
  local known, terms = size.known, size.terms
  if not known.core then
    local first = terms[1].coefficient
    known.scale = #terms == 1 and first or first < 0 and -1 or 1
    local scaled = {}
    for index, term in ipairs(terms) do
      scaled[index] = { coefficient = math.floor(term.coefficient / known.scale), atoms = term.atoms, key = term.key }
    end
    known.core = expressions.sum(size.symbols, 0, scaled)
  end
  return known.core, known.scale
end

---Zero times an unbounded number is zero here.
local function times(a, b) return (a == 0 or b == 0) and 0 or (a + 0.0) * b end

---@return number low
---@return number high
local function product_range(low, high, other_low, other_high)
  local a, b, c, d = times(low, other_low), times(low, other_high), times(high, other_low), times(high, other_high)
  return math.min(a, b, c, d), math.max(a, b, c, d)
end

---@param atom glnn.Atom
---@return number low
---@return number high
function guards.atom_range(atom)
  local operation = atom.operation
  if not (operation and operation.bounds) then return atom.low, atom.high end
  local low, high = operation.bounds(atom.operands[1], atom.operands[2])
  return math.max(low, atom.low), math.min(high, atom.high)
end

---@param core glnn.OpenSize
---@return number low
---@return number high
local function core_range(core)
  local known = core.known
  if known.version ~= core.symbols.version then
    local low, high = 0, 0
    for _, term in ipairs(core.terms) do
      local term_low, term_high = term.coefficient, term.coefficient
      for _, atom in ipairs(term.atoms) do
        term_low, term_high = product_range(term_low, term_high, guards.atom_range(atom))
      end
      low, high = low + term_low, high + term_high
    end
    known.low = math.max(low, core.low)
    known.high = math.min(high, core.high)
    known.version = core.symbols.version
  end
  return known.low, known.high
end

---The least and the most that a size can be wherever the guards so far hold.
---@param size any
---@return number low
---@return number high
function guards.range(size)
  if not expressions.is_open(size) then return size, size end
  local core, scale = core_of(size)
  local low, high = product_range(scale, scale, core_range(core))
  return low + size.constant, high + size.constant
end

---@param range { low: number, high: number }
---@param low number
---@param high number
local function narrow(range, low, high)
  range.low = math.max(range.low, low)
  range.high = math.min(range.high, high)
end

---Makes the plan hold only where a size is in a range, as it is at present.
---@param size any
---@param low number
---@param high number
function guards.require(size, low, high)
  local known_low, known_high = guards.range(size)
  if known_low >= low and known_high <= high then return end
  local core, scale = core_of(size)
  local first, second = (low - size.constant) / scale, (high - size.constant) / scale
  low, high = math.min(first, second), math.max(first, second)
  if math.abs(scale) > 1 then
    low, high = math.ceil(low), math.floor(high)
  end

  local symbols = core.symbols
  if core.low == -math.huge and core.high == math.huge then symbols.guards[#symbols.guards + 1] = core end
  narrow(core, low, high)
  if core.atom then narrow(core.atom, low, high) end
  symbols.version = symbols.version + 1
end

return guards
