-- Sizes, which are whole numbers or expressions of open dimensions. A question about one is answered for the present
-- sizes, and the answer is kept as a guard unless it follows from those before it.
local division = require "glnn.sizes.division"
local expressions = require "glnn.sizes.expressions"
local guards = require "glnn.sizes.guards"
local list = require "glnn.base.list"

local sizes = {}

local is_open, metatable = expressions.is_open, expressions.metatable

---Tells whether a size is an expression, rather than a plain number.
---@param size any
---@return boolean
function sizes.is_open(size) return is_open(size) end

---@param size any
---@return boolean
function sizes.is_being_saved(size) return is_open(size) and size.symbols.kind == "separate" end

---Whether it is a number or an open size.
---@param value any
---@return boolean
function sizes.is_size(value) return type(value) == "number" or is_open(value) end

---Whether it is a whole number at every size.
---@param size any
---@return boolean
function sizes.is_whole(size)
  if not is_open(size) then return type(size) == "number" and size % 1 == 0 end
  return not (size.atom and size.atom.operation and size.atom.operation.real)
end

---@type table<function, glnn.SizeOperation>
local operations = {}

---Any function of sizes. Nothing is known of its result, which may have a fraction.
---@param compute fun(...: number): number # the same function each time, so that equal results are one
---@param ... glnn.Size|number
---@return any
function sizes.apply(compute, ...)
  operations[compute] = operations[compute] or { compute = compute, real = true }
  return expressions.apply(operations[compute], { ... })
end

local FLOOR = expressions.define { name = "floor", compute = math.floor }

---Rounds down.
---@param number glnn.Size|number
---@return glnn.Size
function sizes.floor(number)
  if is_open(number) and sizes.is_whole(number) then return number end
  return expressions.apply(FLOOR, { number })
end

---Divides and rounds down.
---@param a glnn.Size
---@param b glnn.Size
---@return glnn.Size
function sizes.quotient(a, b)
  if not is_open(a) and not is_open(b) then return math.floor(a / b) end
  if not sizes.is_whole(a) or not sizes.is_whole(b) then return sizes.floor(a / b) end
  return division.quotient(a, b)
end

---@param name "min"|"max"
---@return glnn.SizeOperation
local function extreme(name)
  local choose = math[name]
  local operation = expressions.define { name = name, compute = function(a, b) return math.floor(choose(a, b)) end }
  function operation.bounds(a, b)
    local a_low, a_high = guards.range(a)
    local b_low, b_high = guards.range(b)
    return choose(a_low, b_low), choose(a_high, b_high)
  end
  function operation.rebuild(a, b)
    if not is_open(a) and not is_open(b) then return choose(a, b) end
    if not sizes.is_whole(a) or not sizes.is_whole(b) then return sizes.apply(choose, a, b) end
    local low, high = guards.range(a - b)
    if low >= 0 then return name == "max" and a or b end
    if high <= 0 then return name == "max" and b or a end
    return expressions.apply(operation, { a, b })
  end
  return operation
end

local MINIMUM, MAXIMUM = extreme "min", extreme "max"

---Gives the smaller of two sizes.
---@param a glnn.Size
---@param b glnn.Size
---@return glnn.Size
function sizes.min(a, b) return MINIMUM.rebuild(a, b) end

---Gives the larger of two sizes.
---@param a glnn.Size
---@param b glnn.Size
---@return glnn.Size
function sizes.max(a, b) return MAXIMUM.rebuild(a, b) end

---Its value in the trace that made it. Nothing that a plan computes may depend on this.
---@param size any
---@return any
function sizes.present(size) return is_open(size) and size.present or size end

---Gives a size as a plain number. The plan then serves only that size.
---@param size glnn.Size
---@return integer
function sizes.fix(size)
  if not is_open(size) then
    return size --[[@as integer]]
  end
  size.symbols:note_read(size)
  guards.require(size, size.present, size.present)
  return size.present
end

---Tells whether a is at most b. The plan then serves only the sizes that give the same answer.
---@param a glnn.Size|number
---@param b glnn.Size|number
---@return boolean
function sizes.at_most(a, b)
  if not is_open(a) and not is_open(b) then return a <= b end
  if not sizes.is_whole(a) and is_open(a) or not sizes.is_whole(b) and is_open(b) then
    return sizes.fix(a) <= sizes.fix(b)
  end
  if not is_open(a) then
    a, b = -b, -a
  end
  local size, limit = is_open(b) and a - b or a, is_open(b) and 0 or math.floor(b --[[@as number]])
  local holds = sizes.present(size) <= limit
  guards.require(size, holds and -math.huge or limit + 1, holds and limit or math.huge)
  return holds
end

---Tells whether a is less than b, likewise.
---@param a glnn.Size|number
---@param b glnn.Size|number
---@return boolean
function sizes.less(a, b) return not sizes.at_most(b, a) end

---Tells whether two sizes are equal, likewise.
---@param a glnn.Size
---@param b glnn.Size
---@return boolean
function sizes.equal(a, b)
  if a == b then return true end
  if not is_open(a) and not is_open(b) or not a or not b then return false end
  if sizes.present(a) > sizes.present(b) then return sizes.at_most(a, b) end
  return sizes.at_most(b, a) and sizes.at_most(a, b)
end

---@param size any
---@param replace fun(atom: glnn.Atom): glnn.Size?
---@return any
local function substitute(size, replace)
  if not is_open(size) then return size end
  local function replaced(atom)
    local given, operation = replace(atom), atom.operation
    if given or not operation then
      return given or expressions.sum(size.symbols, 0, { expressions.term(1, { atom }) })
    end
    local operands = list.map(atom.operands, function(operand) return substitute(operand, replace) end)
    return operation.rebuild and operation.rebuild(list.unpack(operands)) or expressions.apply(operation, operands)
  end
  if size.atom then return replaced(size.atom) end
  local sum = size.constant
  for _, term in ipairs(size.terms) do
    local product = term.coefficient
    for _, atom in ipairs(term.atoms) do
      product = product * replaced(atom)
    end
    sum = sum + product
  end
  return sum
end

---@param atom glnn.Atom
---@return integer?
local function fixed_value(atom)
  local low, high = guards.atom_range(atom)
  return low == high and atom.present or nil
end

---The size with what guards have fixed put in.
---@param size any
---@return any
function sizes.simplest(size)
  if not is_open(size) or size.symbols.kind == "arbitrary" then return size end
  local known = size.known
  if known.simplified ~= size.symbols.version then
    local low, high = guards.range(size)
    known.simplest = low == high and size.present or substitute(size, fixed_value)
    known.simplified = size.symbols.version
  end
  return known.simplest
end

---A size as a shape holds it: a plain number if it is 0 or 1, so that `==` can find those.
---@param size glnn.Size
---@return glnn.Size
function sizes.for_shape(size)
  if not is_open(size) then return size end
  if sizes.less(size, size.symbols:least()) then guards.require(size, size.present, size.present) end
  if size.present < size.symbols:least() then return size.present end
  return sizes.simplest(size)
end

---The loop index that a size depends on, if any.
---@param size glnn.OpenSize
---@return glnn.Atom?
local function index_in(size)
  for _, term in ipairs(size.terms) do
    for _, atom in ipairs(term.atoms) do
      if atom.index then return atom end
    end
  end
end

---For choosing a faster variant: true is a guarantee, and false means only that the general one is needed.
---@param size glnn.Size
---@param divisor integer
---@return boolean
function sizes.is_multiple(size, divisor)
  local remainder = size % divisor
  if not is_open(remainder) then return remainder == 0 end
  if not size.symbols.speculates or remainder.present ~= 0 then return false end
  local index = index_in(size --[[@as glnn.OpenSize]])
  if not index then return sizes.equal(remainder, 0) end
  return list.all({ 0, 1 }, function(turn)
    return sizes.is_multiple(substitute(size, function(atom) return atom == index and turn or nil end), divisor)
  end)
end

---A plain number near a size, for choices that change only the speed. An arbitrary size counts as large.
---@param size glnn.Size
---@return integer
function sizes.estimate(size)
  if not is_open(size) then
    return size --[[@as integer]]
  end
  if size.symbols.kind == "arbitrary" then return 1073741824 end
  return size.symbols:typical(size --[[@as glnn.OpenSize]])
end

---For choosing a variant that only small sizes allow. A sample's plan takes it only if all that it is meant for do.
---@param size glnn.Size
---@param most integer
---@return boolean
function sizes.stays_within(size, most)
  if not (is_open(size) and size.symbols.is_sample) then return sizes.at_most(size, most) end
  sizes.estimate(size)
  local _, high = guards.range(size)
  return high <= most or high == math.huge and sizes.at_most(size, most)
end

---@param size any
---@param values? glnn.SizeValues # by default, those of the trace
---@return any
function sizes.evaluate(size, values)
  if values then return expressions.evaluate(size, values) end
  return sizes.present(size)
end

---The symbols' values for one turn of a loop.
---@param outside glnn.SizeValues
---@param index glnn.OpenSize
---@param turn integer
---@return glnn.SizeValues
function sizes.with_index(outside, index, turn)
  local values = {}
  for key, number in pairs(outside) do
    if key.id and not key.operation then values[key] = number end
  end
  values[index.atom] = turn
  return values
end

---Whether plain data holds an open size at any depth.
---@param data any
---@return boolean
function sizes.any_open(data)
  if type(data) ~= "table" or data.is_region then return false end
  if is_open(data) then return true end
  for _, item in pairs(data) do
    if type(item) == "table" and sizes.any_open(item) then return true end
  end
  return false
end

---Plain data with each open size replaced. Tables that hold none are not copied.
---@generic T
---@param data T
---@param replace fun(size: glnn.OpenSize, context: any): any
---@param context? any
---@return T
function sizes.replace(data, replace, context)
  if type(data) ~= "table" then return data end
  if is_open(data) then return replace(data, context) end
  if not sizes.any_open(data) then return data end
  local copy = {}
  for key, item in pairs(data) do
    copy[key] = sizes.replace(item, replace, context)
  end
  return copy
end

---Plain data with each open size evaluated. `values` remembers the result, so the data must not change afterwards.
---@generic T
---@param data T
---@param values? glnn.SizeValues # by default, those of the trace
---@return T
function sizes.resolve(data, values)
  if type(data) ~= "table" or not values then return sizes.replace(data, sizes.evaluate) end
  values[data] = values[data] or sizes.replace(data, expressions.evaluate, values)
  return values[data]
end

---Defines an arithmetic metamethod. A tensor on the right takes the size as its operand.
---@param event string
---@param name string
---@param compute fun(a: number, b: number): number
---@param of_whole? fun(a: glnn.Size, b: glnn.Size): glnn.Size?
local function define(event, name, compute, of_whole)
  local operation = expressions.define { name = name, compute = compute, real = true }
  metatable[event] = function(a, b)
    if type(b) == "userdata" then return getmetatable(b)[event](a, b) end
    local are_whole = sizes.is_whole(a) and sizes.is_whole(b)
    return are_whole and of_whole and of_whole(a, b) or expressions.apply(operation, { a, b })
  end
end

local function exact_quotient(a, b)
  return sizes.present(a) % sizes.present(b) == 0 and sizes.equal(a % b, 0) and division.quotient(a, b) or nil
end

define("__add", "+", function(a, b) return a + b end, expressions.add)
define("__mul", "*", function(a, b) return a * b end, expressions.multiply)
define("__sub", "-", function(a, b) return a - b end, function(a, b) return expressions.add(a, b * -1) end)
define("__mod", "%", function(a, b) return a % b end, function(a, b) return a - b * division.quotient(a, b) end)
define("__idiv", "//", function(a, b) return math.floor(a / b) end, division.quotient)
define("__div", "/", function(a, b) return a / b end, exact_quotient)
define("__pow", "^", function(a, b) return a ^ b end)

function metatable.__unm(size) return size * -1 end

function metatable.__tostring(size) return ("open size (now %.14g)"):format(size.present) end

return sizes
