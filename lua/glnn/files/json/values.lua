-- What JSON has and Lua lacks: null, an object that is empty, and the order of an object's keys.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local values = {}

values.MOST_BYTES = 100000000
values.MOST_LEVELS = 32

local function refuse_field(_, key) errors.raise("JSON's null has no field %s", check.describe(key)) end

values.null = setmetatable({}, {
  __name = "glnn.json.null",
  __tostring = function() return "null" end,
  __index = refuse_field,
  __newindex = refuse_field,
})

-- An object's metatable has the fields that dkjson reads too.
local UNORDERED = { __jsontype = "object" }

---@param members table<string, any> # becomes the object
---@param order? string[]
---@return table<string, any>
function values.object(members, order)
  return setmetatable(members, order and #order > 1 and { __jsontype = "object", __jsonorder = order } or UNORDERED)
end

---@param value any
---@return string # "null", "object" or "array", or else Lua's type
function values.type(value)
  if value == nil or value == values.null then return "null" end
  if type(value) ~= "table" then return type(value) end
  local is_marked = (getmetatable(value) or {}).__jsontype == "object"
  return (is_marked or value[1] == nil and next(value) ~= nil) and "object" or "array"
end

---@param object table<string, any>
---@return string[]? # nil unless it was read from JSON, or given an order
function values.order(object) return (getmetatable(object) or {}).__jsonorder end

local function refuse_key(key)
  errors.raise("a table must be a list or have only string keys, got key %s", check.describe(key))
end

---@param array any[]
---@return integer[]
function values.indices(array)
  local count = #array
  for key in pairs(array) do
    local is_index = type(key) == "number" and key % 1 == 0 and key >= 1 and key <= count
    if not is_index then refuse_key(key) end
  end
  return list.range(1, count)
end

---An object's keys: in its order if it has one, and then the others sorted.
---@param object table<string, any>
---@return string[]
function values.keys(object)
  local others = {}
  for key in pairs(object) do
    if type(key) ~= "string" then refuse_key(key) end
    others[key] = true
  end
  local keys = list.filter(values.order(object) or {}, function(key)
    local is_present = others[key]
    others[key] = nil
    return is_present
  end)
  return list.append(keys, list.keys(others))
end

return values
