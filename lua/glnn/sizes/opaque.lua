-- Sizes as users hold them. Lua cannot overload `size == 4` or `t[size]`, so if a size were a number in one run and an
-- expression in another, a function would mean two things. Here it is never a number, not even in eager code.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local sizes = require "glnn.sizes"

local opaque = {}

---@type table<string, any>
local metatable = { __name = "open size" }

---What each stands for. While there are none, no argument needs a search.
---@type table<table, glnn.Size|number>
local contents = setmetatable({}, { __mode = "k" })

---Deeper than any tensor's nested lists, and the options that hold them.
local MOST_DEPTH = 16

---@param size glnn.Size|number
---@return glnn.OpenSize
function opaque.wrap(size)
  local wrapped = setmetatable({}, metatable)
  contents[wrapped] = size
  return wrapped
end

---@param value any
---@return boolean
function opaque.is(value) return contents[value] ~= nil end

---The size inside, or any other value as it is. One that has outlived its trace is the number that it was there.
---@param value any
---@return any
function opaque.unwrap(value)
  local size = contents[value] or value
  return sizes.is_open(size) and size ~= value and size.symbols.is_traced and size.present or size
end

---Tables that hold none are not copied, and objects are not looked into.
---@param data any
---@param depth integer
---@param results table<table, any> # for each table so far, which may hold itself
---@return any
local function unwrap_within(data, depth, results)
  if type(data) ~= "table" or contents[data] then return opaque.unwrap(data) end
  local own = getmetatable(data)
  local is_object = own and not (type(own) == "table" and own.is_plain)
  if results[data] or is_object or depth == MOST_DEPTH then return results[data] or data end
  results[data] = data
  for key, item in pairs(data) do
    local unwrapped = type(item) == "table" and unwrap_within(item, depth + 1, results)
    if unwrapped and not rawequal(unwrapped, item) then
      if rawequal(results[data], data) then results[data] = list.copy(data) end
      results[data][key] = unwrapped
    end
  end
  return results[data]
end

---Has a function of glnn's take these sizes, also inside lists and options.
---@generic F: function
---@param body F
---@return F
function opaque.accepting(body)
  return function(...)
    if not next(contents) then return body(...) end
    return body(list.unpack(unwrap_within({ ... }, 0, {}), 1, select("#", ...)))
  end
end

---The same for each function of a table, in place.
---@param functions table<string, any>
function opaque.accept_in(functions)
  for name, body in pairs(functions) do
    if type(body) == "function" then functions[name] = opaque.accepting(body) end
  end
end

---Has a function from sizes to a size keep them opaque. Plain numbers still give a plain number.
---@param compute fun(a: any, b: any): any
---@return fun(a: any, b: any): any
function opaque.preserving(compute)
  return function(a, b)
    local result = compute(opaque.unwrap(a), opaque.unwrap(b))
    return (opaque.is(a) or opaque.is(b)) and opaque.wrap(result) or result
  end
end

for event, compute in pairs {
  __add = function(a, b) return a + b end,
  __sub = function(a, b) return a - b end,
  __mul = function(a, b) return a * b end,
  __div = function(a, b) return a / b end,
  __mod = function(a, b) return a % b end,
  __pow = function(a, b) return a ^ b end,
  __idiv = sizes.quotient,
  __unm = function(a) return -a end,
} do
  local of_sizes = opaque.preserving(compute)
  metatable[event] = function(a, b)
    local is_tensor = type(b) == "userdata"
    if is_tensor then return getmetatable(b)[event](a, b) end
    return of_sizes(a, b)
  end
end

function metatable.__eq(a, b)
  if not (opaque.is(a) and opaque.is(b)) then return false end
  return sizes.equal(opaque.unwrap(a), opaque.unwrap(b))
end

function metatable.__lt() errors.raise "< and > cannot compare an open size; use glnn.sizes.less or at_most" end
metatable.__le = metatable.__lt

function metatable.__tostring(size) return ("%.14g"):format(sizes.fix(opaque.unwrap(size))) end
function metatable.__concat(a, b) return tostring(a) .. tostring(b) end

return opaque
