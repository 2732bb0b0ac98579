-- Floor division of whole expressions, simplified enough that the sizes after two routes through a network match.
local expressions = require "glnn.sizes.expressions"
local guards = require "glnn.sizes.guards"
local list = require "glnn.base.list"

local division = {}

local is_open = expressions.is_open

local QUOTIENT = expressions.define { name = "//", compute = function(a, b) return math.floor(a / b) end }

function QUOTIENT.bounds(a, b)
  local low, high = guards.range(a)
  local least, most = guards.range(b)
  if least < 1 then return -math.huge, math.huge end
  return math.floor(low / (low < 0 and least or most)), math.floor(high / (high < 0 and most or least))
end

---@param term glnn.SizeTerm
---@param divisor glnn.SizeTerm
---@return glnn.SizeTerm? # nil unless it divides exactly
local function divide_term(term, divisor)
  local atoms = list.slice(term.atoms)
  for _, atom in ipairs(divisor.atoms) do
    local place = list.find(atoms, atom)
    if not place then return nil end
    table.remove(atoms, place)
  end
  if term.coefficient % divisor.coefficient ~= 0 then return nil end
  return expressions.term(math.floor(term.coefficient / divisor.coefficient), atoms)
end

local function common_divisor(a, b) return b == 0 and math.abs(a) or common_divisor(b, a % b) end

---@param rest any # what is left once the terms that divide exactly are out
---@param divisor integer # above 1
---@return glnn.Size
local function by_number(rest, divisor)
  if not is_open(rest) then return math.floor(rest / divisor) end
  local whole = math.floor(rest.constant / divisor)
  rest = rest - whole * divisor

  local common = divisor
  for _, term in ipairs(rest.terms) do
    common = common_divisor(common, term.coefficient)
  end
  if common > 1 then return whole + division.quotient(division.quotient(rest, common), math.floor(divisor / common)) end

  -- floor((floor(a / b) + c) / d) is floor((a + b c) / (b d)).
  local inner = (rest - rest.constant).atom
  if inner and inner.operation == QUOTIENT and not is_open(inner.operands[2]) then
    local a, b = inner.operands[1], inner.operands[2]
    return whole + division.quotient(a + b * rest.constant, b * divisor)
  end
  return whole + expressions.apply(QUOTIENT, { rest, divisor })
end

---Long division by the divisor's term of highest degree, kept only if nothing is left over.
---@param a glnn.Size
---@param b glnn.OpenSize
---@return glnn.Size?
local function exactly(a, b)
  local function leading(size)
    local best
    for _, term in ipairs(expressions.all_terms(size)) do
      if not best or #term.atoms > #best.atoms then best = term end
    end
    return best
  end
  local quotient = 0 ---@type glnn.Size
  for _ = 1, 2 * #expressions.all_terms(a) do
    local term = divide_term(leading(a), leading(b))
    if not term then return nil end
    local part = expressions.sum(b.symbols, 0, { term })
    quotient, a = quotient + part, a - part * b
    if a == 0 then return quotient end
  end
end

---@param a glnn.Size
---@param b glnn.Size
---@return glnn.Size
function division.quotient(a, b)
  if is_open(b) then
    return exactly(a, b --[[@as glnn.OpenSize]]) or expressions.apply(QUOTIENT, { a, b })
  end
  ---@cast b integer
  if not is_open(a) then return math.floor(a / b) end
  assert(b ~= 0, "a size is divided by zero")
  if b < 0 then return division.quotient(-a, -b) end
  if b == 1 then return a end
  local divisor, divided, others = expressions.term(math.floor(b), {}), {}, {}
  for _, term in ipairs(a.terms) do
    local quotient = divide_term(term, divisor)
    table.insert(quotient and divided or others, quotient or term)
  end
  local rest = expressions.sum(a.symbols, a.constant, others)
  return expressions.sum(a.symbols, 0, divided) + by_number(rest, divisor.coefficient)
end

QUOTIENT.rebuild = division.quotient

return division
