-- A model's settings, by the names of Hugging Face's config.json. A file may hold anything, so each read checks one.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"

local config = {}

---The settings of a language model.
---@class glnn.ModelConfig
---@field values table<string, any> # as config.json has them; a GGUF file's are translated
local Config = {}
local metatable = { __index = Config }

---@param values table
---@return glnn.ModelConfig
function config.new(values) return setmetatable({ values = values }, metatable) end

---Gives a setting of a Lua type, or the default if there is none.
---@param name string
---@param kind "boolean"|"number"|"string"|"table"
---@param default? any
---@return any
function Config:get(name, kind, default)
  local value = self.values[name]
  if value == nil then return default end
  return check.type("the config's " .. name, value, kind)
end

---Gives a positive number, which is required unless it has a default.
---@param name string
---@param default? number
---@return number
function Config:number(name, default)
  local value = self:get(name, "number", default) or errors.raise("the config has no %s", name)
  local is_positive = value > 0 and value < math.huge
  if not is_positive then errors.raise("the config's %s must be positive, got %.14g", name, value) end
  return value
end

---The same for a whole number.
---@param name string
---@param default? integer
---@return integer
function Config:count(name, default) return check.whole("the config's " .. name, self:number(name, default), 1) end

---Gives a table of settings as a config of its own, or nil.
---@param name string
---@return glnn.ModelConfig?
function Config:section(name)
  local values = self:get(name, "table")
  return values and config.new(values)
end

---Refuses, by name, a setting that is present and is not the one value that an architecture is written for.
---@param name string
---@param expected any
function Config:expect(name, expected)
  local value = self.values[name]
  if value == nil or value == expected then return end
  errors.unsupported(
    "%s in the config: %s",
    name,
    type(value) == "boolean" and tostring(value) or check.describe(value)
  )
end

return config
