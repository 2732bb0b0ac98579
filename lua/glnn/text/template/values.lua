-- A template's values, which behave as Python's. Numbers, booleans and functions are Lua's; strings.lua has strings.
-- Lists and dictionaries never change, and know their weight, which bounds the work of comparing or printing them.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local strings = require "glnn.text.template.strings"

local values = {}

local BYTES_PER_WEIGHT, MOST_WEIGHT = 32, 2 ^ 21

values.MOST_LEVELS = 64
values.NONE = { kind = "none" }
values.UNDEFINED = { kind = "undefined" }

---@param value any
---@return string # "string", "number", "boolean", "function", "none", "undefined", "list", "dictionary" or "namespace"
function values.kind(value)
  if strings.is(value) then return "string" end
  return type(value) == "table" and value.kind or type(value)
end

---@param value any
---@return number
function values.weight(value)
  if strings.is(value) then return 1 + #strings.text(value) / BYTES_PER_WEIGHT end
  return type(value) == "table" and value.weight or 1
end

local function hold(container, value)
  container.weight = container.weight + values.weight(value)
  container.levels = math.max(container.levels, (type(value) == "table" and value.levels or 0) + 1)
  if container.weight > MOST_WEIGHT or container.levels > values.MOST_LEVELS then
    errors.unsupported("size: a %s is too large, or nests past %d levels", container.kind, values.MOST_LEVELS)
  end
end

---@param items any[] # becomes the list
---@return table
function values.list(items)
  local result = items --[[@as table]]
  result.kind = "list"
  result.weight = 1
  result.levels = 1
  for _, item in ipairs(items) do
    hold(result, item)
  end
  return result
end

---The result of a filter such as `select`, which in Python is true even when it is empty.
---@param items any[]
---@return table
function values.generator(items)
  local result = values.list(items)
  result.is_generator = true
  return result
end

---What a dictionary files a key under.
---@param key any
---@return any
function values.key(key) return strings.is(key) and strings.text(key) or key end

---@param entries any[][] # each a key and its value
---@return table
function values.dictionary(entries)
  local result = { kind = "dictionary", weight = 1, levels = 1, keys = {}, entries = {} }
  for _, entry in ipairs(entries) do
    local key = values.key(entry[1])
    if result.entries[key] == nil then result.keys[#result.keys + 1] = entry[1] end
    result.entries[key] = entry[2]
    hold(result, entry[1])
    hold(result, entry[2])
  end
  return result
end

---The one kind of value whose attributes can be set.
---@param entries table<string, any>
---@return table
function values.namespace(entries) return { kind = "namespace", entries = entries } end

---@param value any
---@param kind string
---@return any
function values.expect(value, kind)
  if values.kind(value) ~= kind then errors.raise("expected a %s, got %s", kind, values.kind(value)) end
  return value
end

---@param value any
---@param default? integer # for none, or for no value at all
---@return integer
function values.whole(value, default)
  if default and (value == nil or value == values.NONE) then return default end
  return check.whole("a count or an index", type(value) == "boolean" and (value and 1 or 0) or value)
end

---@param dictionary any
---@return table[] # each a list of a key and its value
function values.pairs(dictionary)
  local entries = values.expect(dictionary, "dictionary").entries
  return list.map(dictionary.keys, function(key) return values.list { key, entries[values.key(key)] } end)
end

---What a loop over a value visits. The result must not be changed.
---@param value any
---@return any[]
function values.items(value)
  if value == values.UNDEFINED then return {} end
  if strings.is(value) then return strings.characters(value) end
  return values.kind(value) == "dictionary" and value.keys or values.expect(value, "list")
end

---@param value any
---@return boolean
function values.is_true(value)
  local kind = values.kind(value)
  if kind == "list" or kind == "dictionary" then return value.is_generator or #values.items(value) > 0 end
  return value ~= false and value ~= 0 and values.key(value) ~= "" and kind ~= "none" and kind ~= "undefined"
end

---@param value any
---@return any # 1 for true and 0 for false, as in Python
function values.numeric(value) return value == true and 1 or value == false and 0 or value end

---@param a any
---@param b any
---@return boolean
function values.equal(a, b)
  a, b = values.numeric(values.key(a)), values.numeric(values.key(b))
  local kind = values.kind(a)
  local are_containers = (kind == "list" or kind == "dictionary") and kind == values.kind(b)
  if not are_containers or #values.items(a) ~= #values.items(b) then return a == b end
  local others = b.entries or b
  for key, item in (kind == "list" and ipairs or pairs)(a.entries or a) do
    if others[key] == nil or not values.equal(item, others[key]) then return false end
  end
  return true
end

---Finds `value[key]`, without methods.
---@param value any
---@param key any
---@return any
function values.item(value, key)
  if value == values.UNDEFINED then errors.raise("an undefined value has no %s", check.describe(values.key(key))) end
  local kind, found = values.kind(value), nil
  if kind == "dictionary" or kind == "namespace" then
    found = value.entries[values.key(key)]
  elseif (kind == "list" or kind == "string") and type(key) == "number" then
    local items = values.items(value)
    found = items[key < 0 and #items + key + 1 or key + 1]
  end
  if found == nil then return values.UNDEFINED end
  return found
end

---Makes a function that takes its arguments in order or by name. One that is not given is nil.
---@param parameters string[]
---@param body function # is given the subject, then the arguments
---@return fun(subject: any, arguments: any[], named: any[][]): any
function values.callable(parameters, body)
  return function(subject, arguments, named)
    if #arguments > #parameters then errors.raise("expected at most %d arguments, got %d", #parameters, #arguments) end
    local given = list.slice(arguments)
    for _, entry in ipairs(named) do
      given[list.find(parameters, entry[1]) or errors.unsupported("argument '%s'", entry[1])] = entry[2]
    end
    return body(subject, given[1], given[2], given[3], given[4])
  end
end

return values
