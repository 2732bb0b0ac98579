-- A template's binary operators, by their symbols, and slicing.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local printing = require "glnn.text.template.printing"
local strings = require "glnn.text.template.strings"
local values = require "glnn.text.template.values"

local operators = {}

local MOST_REPEATS = 100000

local function number(value) return values.expect(values.numeric(value), "number") end

local function arithmetic(operation, divides)
  return function(a, b)
    if divides and number(b) == 0 then errors.raise("division by zero") end
    local result = operation(number(a) + 0.0, number(b)) -- in floats, which do not wrap
    if result ~= result then errors.raise("a result is not a number") end
    return result
  end
end

local add = arithmetic(function(a, b) return a + b end)
local multiply = arithmetic(function(a, b) return a * b end)
local remainder = arithmetic(function(a, b) return a % b end, true)

operators["-"] = arithmetic(function(a, b) return a - b end)
operators["/"] = arithmetic(function(a, b) return a / b end, true)
operators["//"] = arithmetic(function(a, b) return math.floor(a / b) end, true)
operators["**"] = arithmetic(function(a, b) return a ^ b end)

operators["+"] = function(a, b)
  if strings.is(a) then
    local is_safe = strings.is_safe(values.expect(b, "string")) or strings.is_safe(a)
    return is_safe and strings.safe(strings.join { strings.escape(a), strings.escape(b) }) or strings.join { a, b }
  end
  if values.kind(a) == "list" then return values.list(list.join(a, values.expect(b, "list"))) end
  return add(a, b)
end

operators["*"] = function(a, b)
  if type(values.numeric(a)) == "number" then
    a, b = b, a
  end
  if not strings.is(a) and values.kind(a) ~= "list" then return multiply(a, b) end
  local count = values.whole(b)
  if count > MOST_REPEATS then errors.unsupported("size: more than %d repeats", MOST_REPEATS) end
  if strings.is(a) then return strings.join(list.filled(count, a)) end
  strings.check_size(count * a.weight * 8)
  local items = {}
  for _ = 1, count do
    list.append(items, a)
  end
  return values.list(items)
end

operators["%"] = function(a, b)
  if strings.is(a) then errors.unsupported("operator '%%' on a string") end
  return remainder(a, b)
end

operators["~"] = function(a, b) return strings.join { printing.text(a), printing.text(b) } end

---Strings compare by their bytes, where Lua's `<` would follow the host's locale.
---@return boolean
local function less(a, b)
  if not strings.is(a) then return number(a) < number(b) end
  local first, second = strings.text(a), strings.text(values.expect(b, "string"))
  local start = 1
  while start < #first and first:sub(start, start + 255) == second:sub(start, start + 255) do
    start = start + 256
  end
  for index = start, math.min(#first, #second) do
    if first:byte(index) ~= second:byte(index) then return first:byte(index) < second:byte(index) end
  end
  return #first < #second
end

operators["=="] = values.equal
operators["!="] = function(a, b) return not values.equal(a, b) end
operators["<"] = less
operators[">"] = function(a, b) return less(b, a) end
operators["<="] = function(a, b) return not less(b, a) end
operators[">="] = function(a, b) return not less(a, b) end

operators["in"] = function(item, container)
  if strings.is(container) then return strings.find(container, values.expect(item, "string")) ~= nil end
  return list.any(values.items(container), function(other) return values.equal(item, other) end)
end

---Python's `value[start:stop:step]`.
function operators.slice(value, start, stop, step)
  local items = strings.is(value) and values.items(value) or values.expect(value, "list")
  step = values.whole(step, 1)
  if step == 0 then errors.raise("a slice's step cannot be zero") end
  local lowest, highest = step > 0 and 0 or -1, step > 0 and #items or #items - 1
  local function bound(index, default)
    if index == values.NONE then return default end
    index = values.whole(index)
    return math.max(lowest, math.min(index < 0 and index + #items or index, highest))
  end

  local first, after = bound(start, step > 0 and lowest or highest), bound(stop, step > 0 and highest or lowest)
  local picked = {}
  for index = first, step > 0 and after - 1 or after + 1, step do
    picked[#picked + 1] = items[index + 1]
  end
  return strings.is(value) and strings.join(picked) or values.list(picked)
end

return operators
