-- A conversion compiled once, which then runs without allocating or reading back.
local class = require "glnn.tensor.class"
local pipelines = require "glnn.conversion.pipelines"
local standalone = require "glnn.tensor.standalone"
local tracing = require "glnn.tensor.tracing"

local converter = {}

---@class glnn.Converter
---@field instantiate fun(): glnn.Instance
---@field instance? glnn.Instance
---@field tensor? glnn.Tensor # what each run fills, if it makes a tensor; it outlives the converter
---@field transform? glnn.Transform
local Converter = {}
Converter.__index = Converter

---Compiles its programs, unless that is done. Inside a job this may pause.
function Converter:prepare() self.instance = self.instance or self.instantiate() end

---Queues the conversion of what the source holds now.
function Converter:run()
  self:prepare()
  self.instance:run()
end

function Converter:close()
  if self.instance then self.instance:close() end
end

---@param what string
---@param source glnn.Tensor|glnn.Surface
---@param body fun(source: any): glnn.Tensor?, glnn.Transform? # traces the conversion
---@return glnn.Converter
function converter.new(what, source, body)
  local array = class.unwrap(source) and tracing.on_device(source --[[@as glnn.Tensor]], what) or nil
  local scope = { records = true, context = array and array.context or source.texture:context() }
  local self = setmetatable({}, Converter)
  local instantiate, results = standalone.plan(scope, { array }, function(placeholders)
    local result, transform = body(placeholders[1] or source)
    self.transform = transform
    return { result }
  end)
  self.instantiate = instantiate
  self.tensor = results[1]
  return self
end

---@param source glnn.Tensor|glnn.Surface
---@param options? glnn.ToTensorOptions
---@return glnn.Converter
function converter.to_tensor(source, options)
  return converter.new("to_tensor", source, function(traced) return pipelines.to_tensor(traced, options) end)
end

---@param tensor glnn.Tensor
---@param surface glnn.Surface
---@param options? glnn.ToTextureOptions
---@return glnn.Converter
function converter.to_texture(tensor, surface, options)
  return converter.new("to_texture", tensor, function(traced) pipelines.to_texture(traced, surface, options) end)
end

---Runs a converter once, and closes it.
---@param made glnn.Converter
---@return glnn.Tensor?
---@return glnn.Transform?
function converter.run_once(made)
  made:run()
  made:close()
  return made.tensor, made.transform
end

return converter
