-- Assertions that many specs share.
local assert = require "luassert"

local expect = {}

local function flatten(data, into)
  if type(data) == "userdata" then data = data:totable() end
  if type(data) == "table" then
    for index = 1, #data do
      flatten(data[index], into)
    end
  elseif type(data) == "boolean" then
    into[#into + 1] = data and 1 or 0
  else
    assert(type(data) == "number", "expected a number, a list or a tensor, got " .. tostring(data))
    into[#into + 1] = data
  end
  return into
end

-- The elements of a tensor, nested list or number, in one list. Booleans count as 0 and 1.
function expect.flat(data) return flatten(data, {}) end

-- A shape as text, such as "2x3". A flat list may state its `shape`; one whose items differ shows each of theirs.
local function shape_of(data)
  if type(data) ~= "table" and type(data) ~= "userdata" then return "" end
  if data.shape then return table.concat(data.shape, "x") end
  local inner = {}
  local is_ragged = false
  for index = 1, #data do
    inner[index] = shape_of(data[index])
    is_ragged = is_ragged or inner[index] ~= inner[1]
  end
  if is_ragged then return "{" .. table.concat(inner, ",") .. "}" end
  if (inner[1] or "") == "" then return tostring(#data) end
  return #data .. "x" .. inner[1]
end

-- The size that errors are measured against: the largest finite magnitude, at most 1, and 1 if all are zero.
local function scale_of(numbers)
  local largest = 0
  for _, number in ipairs(numbers) do
    if math.abs(number) < math.huge then largest = math.max(largest, math.abs(number)) end
  end
  return largest > 0 and math.min(largest, 1) or 1
end

-- The shapes are the same, and each element is within tolerance * (scale + |expected|), so that small results are held
-- to a small error. NaN matches only NaN. To ignore a tensor's shape, pass `expect.flat(tensor)`.
function expect.near(expected, actual, tolerance, label)
  local prefix = label and label .. ": " or ""
  local want, got = expect.flat(expected), expect.flat(actual)
  if shape_of(expected) ~= shape_of(actual) then
    error(("%sthe shape is [%s], expected [%s]"):format(prefix, shape_of(actual), shape_of(expected)), 2)
  end
  assert.equal(#want, #got, label)
  local scale = scale_of(want)
  for index, a in ipairs(want) do
    local b = got[index]
    local is_close = math.abs(a) < math.huge and math.abs(a - b) <= (tolerance or 1e-5) * (scale + math.abs(a))
    local both_nan = a ~= a and b ~= b
    if not (a == b or is_close or both_nan) then
      error(("%selement %d is %s, expected %s"):format(prefix, index, tostring(b), tostring(a)), 2)
    end
  end
end

-- `body` raises a glnn error that contains each of the texts.
function expect.error(body, ...)
  local succeeded, message = pcall(body)
  assert.is_false(succeeded, "expected an error")
  for _, text in ipairs { "glnn: ", ... } do
    assert.matches(text, tostring(message), 1, true)
  end
end

return expect
