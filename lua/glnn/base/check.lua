-- Checks of arguments and option tables. Each returns what it was given.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local opaque = require "glnn.sizes.opaque"
local sizes = require "glnn.sizes"

local check = {}

---@param value any
---@return string
function check.describe(value)
  value = sizes.present(opaque.unwrap(value))
  if type(value) == "string" then return ("'%s'"):format(value:sub(1, 80)) end
  return type(value) == "number" and ("%.14g"):format(value) or type(value)
end

---@param value any
---@return string? # of an object, such as "glnn.Tensor"
function check.type_name(value)
  local metatable = getmetatable(value)
  return type(metatable) == "table" and metatable.__name or nil
end

---@generic T
---@param what string
---@param value T
---@param expected type
---@return T
function check.type(what, value, expected)
  if type(value) == expected then return value end
  local kind = sizes.is_open(value) and "needs_number" or "refused"
  return errors.raise_as(kind, "%s must be a %s, got %s", what, expected, check.describe(value))
end

---Refuses a list with a gap or a named entry, which ipairs would drop in silence.
---@generic T
---@param what string
---@param items T
---@return T
function check.list(what, items)
  local length = 0
  for index in ipairs(check.type(what, items, "table")) do
    length = index
  end
  for key in pairs(items) do
    if type(key) ~= "number" then errors.raise("%s must be a list, but has the key %s", what, check.describe(key)) end
    if key < 1 or key > length or key % 1 ~= 0 then
      errors.raise(
        "%s must be a list without gaps, but item %d is nil and item %s is not",
        what,
        length + 1,
        check.describe(key)
      )
    end
  end
  return items
end

---@param what string
---@param value any
---@param least? integer
---@return integer
function check.whole(what, value, least)
  value = sizes.fix(opaque.unwrap(value))
  if type(value) ~= "number" or value % 1 ~= 0 or math.abs(value) > 2 ^ 53 or value < (least or value) then
    local bound = least and (" of at least %d"):format(least) or ""
    errors.raise("%s must be a whole number%s, got %s", what, bound, check.describe(value))
  end
  return math.floor(value)
end

---The same, but it may be open.
---@param what string
---@param value any
---@param least? integer
---@return glnn.Size
function check.size(what, value, least)
  value = opaque.unwrap(value)
  local is_valid = sizes.is_open(value) and sizes.is_whole(value) and sizes.at_most(least or -math.huge, value)
  return is_valid and sizes.simplest(value) or check.whole(what, value, least)
end

---@param what string
---@param value any
---@return number
function check.seconds(what, value)
  if type(value) ~= "number" or value < 0 or value ~= value then
    errors.raise("%s: expected seconds, at least 0, got %s", what, check.describe(value))
  end
  return value
end

---@generic T
---@param what string
---@param value T
---@return T
function check.callable(what, value)
  if type(value) ~= "function" and not (getmetatable(value) or {}).__call then
    errors.raise("%s: expected a function, got %s", what, check.describe(value))
  end
  return value
end

---Bytes as a string, given one or an object with a getString method, such as LÖVE's Data.
---@param what string
---@param value any
---@return string
function check.bytes(what, value)
  local has_fields = type(value) == "userdata" and (getmetatable(value) or {}).__index
  return check.type(what, has_fields and value.getString and value:getString() or value, "string")
end

---@generic T
---@param what string
---@param value T
---@param choices T[]
---@return T
function check.choice(what, value, choices)
  if not list.find(choices, value) then
    errors.raise("%s must be one of %s, got %s", what, table.concat(choices, ", "), check.describe(value))
  end
  return value
end

---Refuses options that are not in `known`; no options at all give an empty table.
---@param what string
---@param options? table
---@param known string[]
---@return table
function check.options(what, options, known)
  if options == nil then return {} end
  for name in pairs(check.type(what .. ": options", options, "table")) do
    if not list.find(known, name) then
      errors.raise("%s: unknown option %s (it takes %s)", what, check.describe(name), table.concat(known, ", "))
    end
  end
  return options
end

---A boolean argument, which may also come as `{ name = boolean }`.
---@param what string
---@param name string
---@param value any
---@param default boolean
---@return boolean
function check.flag(what, name, value, default)
  if type(value) == "table" then value = check.options(what, value, { name })[name] end
  if value == nil then return default end
  return check.type(what .. ": " .. name, value, "boolean")
end

---Checks that a value is a number in a range.
---@param what string
---@param value any
---@param least number
---@param most number
---@return number
function check.within(what, value, least, most)
  if type(value) == "number" and value >= least and value <= most then return value end
  return errors.raise("%s must be from %g to %g, got %s", what, least, most, check.describe(value))
end

return check
