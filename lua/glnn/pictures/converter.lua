-- A conversion compiled once, which then runs without allocating or reading back.
local Instance = require "glnn.compile.instance"
local class = require "glnn.tensor.class"
local compile = require "glnn.compile"
local graphs = require "glnn.pictures.graphs"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local storage = require "glnn.device.storage"
local tracing = require "glnn.tensor.tracing"
local weights = require "glnn.compile.weights"

local converter = {}

---@class glnn.Converter
---@field instance glnn.Instance
---@field tensor? glnn.Tensor # what each run fills, if it makes a tensor; it outlives the converter
---@field transform? glnn.Transform
local Converter = {}
Converter.__index = Converter

---Queues the conversion of what the source holds now.
function Converter:run() self.instance.list:run() end

function Converter:close() self.instance:close() end

---@param what string
---@param source glnn.Tensor|glnn.Surface
---@param body fun(source: any): glnn.Tensor?, glnn.Transform? # traces the conversion
---@return glnn.Converter
function converter.new(what, source, body)
  local scope, placeholders, buffers = { records = true }, {}, {}
  if not class.unwrap(source) then
    scope.context = source.texture:context()
  else
    local value = tracing.on_device(source --[[@as glnn.Tensor]], what)
    scope.context, buffers[1] = value.context, value.buffer
    source = tracing.placeholder(scope, value.shape, value.dtype)
    placeholders[1] = class.value(source)
  end
  local result, transform = tracing.within(scope, body, source)
  local outputs = list.join({ result and class.value(result) }, scope.effects or {})
  local plan = compile.plan(scope.context, placeholders, outputs, {}, weights.new())

  local self = setmetatable({ transform = transform }, Converter)
  if result then
    local value = ops.leaf(outputs[1].shape, outputs[1].dtype)
    value.context, value.buffer = scope.context, scope.context:buffer(storage.dense_bytes(value.shape, value.dtype))
    self.tensor, buffers[#buffers + 1] = class.wrap(value), value.buffer
  end
  self.instance = Instance.new(plan, buffers)
  return self
end

---@param source glnn.Tensor|glnn.Surface
---@param options? glnn.ToTensorOptions
---@return glnn.Converter
function converter.to_tensor(source, options)
  return converter.new("to_tensor", source, function(traced) return graphs.to_tensor(traced, options) end)
end

---@param tensor glnn.Tensor
---@param surface glnn.Surface
---@param options? glnn.ToTextureOptions
---@return glnn.Converter
function converter.to_texture(tensor, surface, options)
  return converter.new("to_texture", tensor, function(traced) graphs.to_texture(traced, surface, options) end)
end

---Runs a converter once, and closes it.
---@param made glnn.Converter
---@return glnn.Tensor?
---@return glnn.Transform?
function converter.spend(made)
  made:run()
  made:close()
  return made.tensor, made.transform
end

return converter
