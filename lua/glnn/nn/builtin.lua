-- Defines the built-in layers, whose constructors take PyTorch's arguments: in order, or by name in a last table.
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local module = require "glnn.nn.module"
local random = require "glnn.tensor.random"
local tracing = require "glnn.tensor.tracing"

local builtin = {}

---A name alone is a required count; `{ name, default }` is optional, and must be of its default's type if that is
---boolean; `{ name, required = true }` is anything else that is required.
---@alias glnn.Argument string|{ [1]: string, [2]: any, required: boolean? }

---@param value any
---@return string
local function literal(value)
  if type(value) == "table" then return "{" .. table.concat(list.map(value, literal), ", ") .. "}" end
  return type(value) == "boolean" and tostring(value) or check.describe(value)
end

---@param what string
---@param names string[]
---@return table<string, any>
local function arguments_by_name(what, names, ...)
  local given, count, named = { ... }, select("#", ...), {}
  if type(given[count]) == "table" and #given[count] == 0 then
    for name, value in pairs(check.options(what, given[count], list.join(names, { "dtype", "context" }))) do
      named[name] = value
    end
    count = count - 1
  end
  if count > #names then errors.raise("%s takes at most %d arguments, got %d", what, #names, count) end
  for index = 1, count do
    local name = names[index]
    if given[index] ~= nil and named[name] ~= nil then errors.raise("%s: %s is given twice", what, name) end
    if given[index] ~= nil then named[name] = given[index] end
  end
  return named
end

---@param what string
---@param signature glnn.Argument[]
---@return table<string, any> settings
---@return string text # those that are not defaults
local function parse(what, signature, ...)
  local names = list.map(signature, function(argument) return type(argument) == "table" and argument[1] or argument end)
  local settings, texts = arguments_by_name(what, names, ...), {}
  for index, argument in ipairs(signature) do
    local name, value = names[index], settings[names[index]]
    if type(argument) == "string" or argument.required then
      if value == nil then errors.raise("%s needs %s", what, name) end
      settings[name] = type(argument) == "string" and check.whole(what .. ": " .. name, value, 1) or value
      texts[#texts + 1] = literal(value)
    elseif value == nil or value == argument[2] then
      settings[name] = argument[2]
    else
      if type(argument[2]) == "boolean" then check.type(what .. ": " .. name, value, "boolean") end
      texts[#texts + 1] = ("%s = %s"):format(name, literal(value))
    end
  end
  return settings, table.concat(texts, ", ")
end

---Makes a layer's first weights, in its dtype and context.
---@class glnn.Initializer
---@field full fun(shape: integer[], value: number): glnn.Tensor
---@field uniform fun(shape: integer[], inputs: integer): glnn.Tensor # within one over the root of `inputs`
---@field normal fun(shape: integer[]): glnn.Tensor

---@param settings table
---@return glnn.Initializer
local function initializer(settings)
  local scope = tracing.scope()
  local options = { dtype = settings.dtype, context = settings.context or scope and scope.context }
  return {
    full = function(shape, value) return create.full(shape, value, options) end,
    normal = function(shape) return random.randn(shape, options) end,
    uniform = function(shape, inputs) return random.uniform(shape, 1 / math.sqrt(inputs), options) end,
  }
end

---The settings become the layer's fields, but for `bias`, which is the name of a weight.
---@param name string
---@param signature glnn.Argument[]
---@param forward fun(self: glnn.Module, x: glnn.Tensor, ...: any): any, any?
---@param build? fun(self: glnn.Module, make: glnn.Initializer, settings: table) # checks settings, and makes weights
---@return any
function builtin.define(name, signature, forward, build)
  local kind = module.define(name)
  kind.forward = forward
  function kind:init(...)
    local settings, text = parse(name, signature, ...)
    self._arguments = text
    for key, value in pairs(settings) do
      if key ~= "bias" then self[key] = value end
    end
    if build then build(self, initializer(settings), settings) end
  end
  return kind
end

return builtin
