-- Defines the built-in layers, whose constructors take PyTorch's arguments: in order, or by name in a last table.
-- Weights before those give a layer its parameters; without them, it draws its own.
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local module = require "glnn.nn.module"
local opaque = require "glnn.sizes.opaque"
local promotion = require "glnn.tensor.promotion"
local random = require "glnn.tensor.random"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"
local weights = require "glnn.nn.weights"

local builtin = {}

---A layer with parameters also takes Weights, before its other arguments.
---@alias glnn.FromWeights fun(weights: glnn.Weights, ...: any): glnn.Module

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
  local given, count, named = sizes.replace({ ... }, sizes.fix), select("#", ...), {}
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

---Gives a layer a parameter in the field of that name. What follows the shape says how to draw it, if it is not stored.
---@class glnn.Initializer
---@field weights? glnn.Weights # that store them
---@field full fun(name: string, shape: integer[], value: number)
---@field uniform fun(name: string, shape: integer[], inputs: integer) # within one over the root of `inputs`
---@field normal fun(name: string, shape: integer[])

---@param layer glnn.Module
---@param settings table
---@return glnn.Initializer
local function drawing(layer, settings)
  local scope = tracing.scope()
  local options = { dtype = settings.dtype, context = settings.context or scope and scope.context }
  return {
    full = function(name, shape, value) layer[name] = create.full(shape, value, options) end,
    normal = function(name, shape) layer[name] = random.randn(shape, options) end,
    uniform = function(name, shape, inputs) layer[name] = random.uniform(shape, 1 / math.sqrt(inputs), options) end,
  }
end

---@param layer glnn.Module
---@param settings table
---@param stored glnn.Weights
---@return glnn.Initializer
local function reading(layer, settings, stored)
  local function keep(name, tensor)
    if tensor.dtype ~= "float32" then errors.unsupported("dtype %s of weight '%s'", tensor.dtype, stored:name(name)) end
    layer[name] = settings.dtype and promotion.cast(tensor, settings.dtype) or tensor
    weights.origins[layer[name]] = weights.origins[tensor]
  end
  local function read(name, shape) keep(name, stored:tensor(name, shape)) end
  local function read_quantized(name, shape)
    if #shape ~= 2 then return read(name, shape) end
    local options = { transposed = settings.transposed, sensitive = settings.sensitive }
    keep(name, stored:matrix(name, shape[1], shape[2], options))
  end
  return { weights = stored, full = read, normal = read_quantized, uniform = read_quantized }
end

---The settings become the layer's fields, but for `bias`, which is the name of a weight.
---@param name string
---@param signature glnn.Argument[]
---@param forward fun(self: glnn.Module, x: glnn.Tensor, ...: any): any, any?
---@param build? fun(self: glnn.Module, add: glnn.Initializer, settings: table) # checks settings, and adds weights
---@return any
function builtin.define(name, signature, forward, build)
  local kind = module.define(name)
  kind.forward = forward
  function kind:init(...)
    local stored = weights.is((...)) and ...
    local settings, text = parse(name, signature, select(stored and 2 or 1, ...))
    self._arguments = text
    for key, value in pairs(settings) do
      if key ~= "bias" then self[key] = value end
    end
    if build then build(self, stored and reading(self, settings, stored) or drawing(self, settings), settings) end
  end
  kind.init = opaque.accepting(kind.init)
  return kind
end

return builtin
