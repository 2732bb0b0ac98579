-- What a runner keeps between a port and a texture, or a host's picture: a conversion that it repeats at each run.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local converter = require "glnn.conversion.converter"
local list = require "glnn.base.list"
local surfaces = require "glnn.conversion.surfaces"

local links = { accepts = surfaces.accepts }

---@param options? table
---@return table
local function copy_options(options) return list.copy(check.type("bind: options", options or {}, "table")) end

---Fills a tensor from a picture.
---@class glnn.SourceLink
---@field tensor glnn.Tensor # outlives the link
---@field transform glnn.Transform
---@field texture glnn.Texture
---@field package surface glnn.Surface
---@field package converter glnn.Converter
local Source = {}
Source.__index = Source

---@param picture any
---@param options? glnn.ToTensorOptions
---@param like? glnn.Port # unless the options have their own
---@param context? glnn.Context
---@return glnn.SourceLink
function links.source(picture, options, like, context)
  options = copy_options(options)
  options.like = options.like or like
  local surface = surfaces.open(picture, "read", context)
  local made = converter.to_tensor(surface, options)
  local fields = { surface = surface, converter = made, texture = surface.texture }
  fields.tensor = made.tensor
  fields.transform = made.transform
  return setmetatable(fields, Source)
end

---Compiles ahead of the first run.
function Source:prepare() self.converter:prepare() end

---Queues the conversion of what the picture holds now.
function Source:run()
  self:prepare()
  self.surface.before()
  self.converter:run()
end

function Source:close()
  self.converter:close()
  self.surface.close()
end

---Draws tensors over a picture.
---@class glnn.SinkLink
---@field texture glnn.Texture
---@field package surface glnn.Surface
---@field package options glnn.ToTextureOptions
---@field package converter? glnn.Converter
---@field package value? glnn.DeviceArray # what the converter reads
local Sink = {}
Sink.__index = Sink

---@param picture any
---@param options? glnn.ToTextureOptions
---@param context? glnn.Context
---@return glnn.SinkLink
function links.sink(picture, options, context)
  options = copy_options(options)
  local surface = surfaces.open(picture, "write", context)
  return setmetatable({ surface = surface, texture = surface.texture, options = options }, Sink)
end

---Plans the conversion, unless it is already for this tensor.
---@param value glnn.DeviceArray
function Sink:aim(value)
  if self.value == value then return end
  local made = converter.to_texture(class.wrap(value), self.surface, self.options)
  if self.converter then self.converter:close() end
  self.converter = made
  self.value = value
end

---Compiles ahead of the first run, if it has been aimed.
function Sink:prepare()
  if self.converter then self.converter:prepare() end
end

---Queues the drawing of a tensor.
---@param value glnn.DeviceArray
function Sink:run(value)
  self:aim(value)
  self:prepare()
  self.surface.before()
  self.converter:run()
  self.surface.after()
end

function Sink:close()
  if self.converter then self.converter:close() end
  self.surface.close()
end

return links
