-- A file of a model's settings. It may hold anything, so each read checks one value, and an error names the key.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local hub = require "glnn.hub"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local packed = require "glnn.files.packed"

local config = {}

---A model's settings. A key that is null counts as having no value, and does not take the family's default.
---@class glnn.Config
---@field values table<string, any> # as the file has them
---@field name string # of the file, for errors
---@field defaults table<string, any> # not public
local Config = {}
local metatable = { __name = "glnn.Config", __index = Config }

function metatable.__tostring(self) return ("glnn.Config (%s)"):format(self.name) end

---@param values any
---@param name string
---@param defaults? table
---@return glnn.Config
function config.new(values, name, defaults)
  return setmetatable({ values = check.type(name, values, "table"), name = name, defaults = defaults or {} }, metatable)
end

---Reads a model's settings.
---@param source string|table # a JSON file, a folder with a config.json, or the settings themselves
---@return glnn.Config
function config.open(source)
  if type(source) == "table" then return config.new(source, "the config") end
  source = hub.locate(check.type("Config: the path", source, "string"), { settings = true })
  source = packed.as_folder(source)
  local path = files.is_folder(source) and source .. "/config.json" or source
  return config.new(json.load(path), (select(2, files.split(path))))
end

---The settings in one of a folder's files: none if there is no such file.
---@param path string
---@param name string
---@return glnn.Config
function config.optional(path, name)
  local found = folder.find(path, name)
  return config.new(found and json.load(found) or {}, name)
end

---Gives the same settings, with values for the keys that the file leaves out.
---@param defaults table<string, any>
---@return glnn.Config
function Config:with_defaults(defaults)
  return config.new(self.values, self.name, setmetatable(list.copy(defaults), { __index = self.defaults }))
end

---Gives the same settings, with other values for some keys.
---@param values table<string, any>
---@return glnn.Config
function Config:with_values(values)
  local joined = list.copy(self.values)
  for key, value in pairs(values) do
    joined[key] = value
  end
  return config.new(joined, self.name, self.defaults)
end

---@param self glnn.Config
---@param key string
---@return any
local function value_of(self, key)
  local value = self.values[key]
  if value == nil then return self.defaults[key] end
  if value == json.null then return nil end
  return value
end

---@param self glnn.Config
---@param key string
---@return string
local function label(self, key) return ("%s in %s"):format(key, self.name) end

---Tells whether a setting has a value.
---@param key string
---@return boolean
function Config:has(key) return value_of(self, key) ~= nil end

---Gives a setting of a Lua type, or `default` if it has no value.
---@param key string
---@param kind "boolean"|"number"|"string"|"table"
---@param default? any
---@return any
function Config:get(key, kind, default)
  local value = value_of(self, key)
  if value == nil then return default end
  return check.type(label(self, key), value, kind)
end

---The same for a setting that must have a value.
---@param key string
---@param kind "boolean"|"number"|"string"|"table"
---@return any
function Config:require(key, kind)
  if not self:has(key) then errors.raise("%s has no %s", self.name, key) end
  return self:get(key, kind)
end

---Gives a positive number, which is required unless it has a default.
---@param key string
---@param default? number
---@return number
function Config:number(key, default)
  local value = self:get(key, "number", default) or self:require(key, "number")
  local is_positive = value > 0 and value < math.huge
  if not is_positive then errors.raise("%s must be positive, got %s", label(self, key), check.describe(value)) end
  return value
end

---The same for a whole number.
---@param key string
---@param default? integer
---@return integer
function Config:count(key, default) return check.whole(label(self, key), self:number(key, default), 1) end

---Gives a list of positive whole numbers, which is required.
---@param key string
---@param length? integer # by default any but 0
---@return integer[]
function Config:counts(key, length)
  local values = self:require(key, "table")
  if #values == 0 or #values ~= (length or #values) then
    errors.raise("%s must be a list of %s numbers, got %d", label(self, key), length or "some", #values)
  end
  return list.map(values, function(value) return check.whole("each of " .. label(self, key), value, 1) end)
end

---Gives a table of settings as a config of its own, or nil.
---@param key string
---@return glnn.Config?
function Config:section(key)
  local values = self:get(key, "table")
  return values and config.new(values, ("%s's %s"):format(self.name, key))
end

---Refuses a setting's value, by its name.
---@param key string
---@return any # never
function Config:refuse(key)
  local value = value_of(self, key)
  local shown = value == nil and "null" or type(value) == "boolean" and tostring(value) or check.describe(value)
  return errors.unsupported("%s: %s", label(self, key), shown)
end

---Refuses a setting that has a value other than those that the caller is written for. With none, any value is refused.
---@param key string
---@param ... any # an empty table stands for any empty one
function Config:expect(key, ...)
  local value = value_of(self, key)
  local function is_same(expected)
    local are_empty = type(value) == "table" and type(expected) == "table" and not next(value) and not next(expected)
    return value == expected or are_empty
  end
  if value ~= nil and not list.any({ ... }, is_same) then self:refuse(key) end
end

---Does `expect` for each of many settings.
---@param expected table<string, any>
function Config:expect_all(expected)
  for _, key in ipairs(list.keys(expected)) do
    self:expect(key, expected[key])
  end
end

---Gives the entry of a table that a setting names, and refuses a name that the table lacks.
---@generic T
---@param key string
---@param choices table<string, T>
---@param default? string # the name, if the setting has no value
---@return T
function Config:choose(key, choices, default)
  local chosen = choices[self:get(key, "string", default) or self:require(key, "string")]
  if chosen == nil then self:refuse(key) end
  return chosen
end

return config
