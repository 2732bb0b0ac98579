-- The conversions between pictures, tensors and textures, as nodes of the graph being traced.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local colours = require "glnn.conversion.colours"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local geometry = require "glnn.conversion.geometry"
local layouts = require "glnn.conversion.layouts"
local list = require "glnn.base.list"
local quantization = require "glnn.tensor.quantization"
local tracing = require "glnn.tensor.tracing"

local pipelines = {}

---@class glnn.PictureOptions
---@field layout? glnn.Layout # of the tensor
---@field channels? glnn.Channels # of the tensor
---@field mean? number|number[] # the tensor holds (colour - mean) / std, for colours from 0 to 1
---@field std? number|number[]
---@field fit? "stretch"|"crop"|"letterbox"
---@field fill? number|number[] # the red, green and blue of a letterbox's bars, from 0 to 1
---@field flip? "vertical"|"horizontal"|"both"|boolean # true is vertical
---@field region? number[] # left, top, right and bottom of the part of the source to use
---@field linear? boolean # the texture holds linear light, and the tensor sRGB

---@class glnn.ToTensorOptions: glnn.PictureOptions
---@field like? glnn.Port|glnn.Tensor # gives the size, layout, dtype, quantization, mean and std
---@field width? integer
---@field height? integer
---@field dtype? glnn.Dtype

---@class glnn.ToTextureOptions: glnn.PictureOptions
---@field quantization? glnn.Quantization # of an integer tensor that does not hold a picture's bytes

local SHARED_OPTIONS = { "layout", "channels", "mean", "std", "fit", "fill", "flip", "region", "linear" }
local TO_TENSOR_OPTIONS = list.join({ "like", "width", "height", "dtype" }, SHARED_OPTIONS)
local TO_TEXTURE_OPTIONS = list.join(SHARED_OPTIONS, { "quantization" })

pipelines.WRITABLE_FORMATS = { "rgba8", "rgba16f", "rgba32f", "r32f", "rgba8_snorm" }

---The numbers that stand for black and for full brightness.
---@param dtype glnn.Dtype
---@return number black
---@return number span
local function range_of(dtype)
  if dtypes.is_float(dtype) or dtype == "bool" then return 0, 1 end
  return dtype == "int8" and -128 or 0, dtype == "uint16" and 65535 or 255
end

---@param what string
---@param options { mean: number|number[]?, std: number|number[]? }
---@param order string
---@return number[] mean
---@return number[] std
local function statistics(what, options, order)
  local std = colours.per_channel(what .. ": std", options.std, order, 1)
  if list.find(std, 0) then errors.raise("%s: std must not be 0", what) end
  return colours.per_channel(what .. ": mean", options.mean, order, 0), std
end

---@param what string
---@param options glnn.PictureOptions
---@param order string
---@return number[]
local function fill_colour(what, options, order)
  return colours.reorder(colours.per_channel(what .. ": fill", options.fill, "rgb", 0), "rgb", order)
end

---A texture's side of a conversion.
---@param what string
---@param surface glnn.Surface
---@param options glnn.PictureOptions
---@return table attributes
---@return integer[] size
local function texture_side(what, surface, options)
  local texture = surface.texture
  local info = texture:info()
  if not rawequal(texture:context(), assert(tracing.scope()).context) then
    errors.raise("%s: the texture belongs to another context", what)
  end
  if info.depth then errors.unsupported("texture in %s: a picture is 2-D, and this is 3-D", what) end
  if info.format:find("i$") then
    errors.unsupported("texture in %s: %s holds integers, not colours", what, info.format)
  end
  local linear = check.flag(what, "linear", options.linear, surface.linear)
  return { texture = texture, name = texture:name(), linear = linear }, { info.width, info.height }
end

---The order of a texture's channels. Two of them hold a tensor's two as they are.
---@param surface glnn.Surface
---@param tensor_order string
---@return string
local function texture_order(surface, tensor_order)
  if surface.channels == 2 and colours.count(tensor_order) == 2 then return tensor_order end
  return surface.channels == 1 and "gray" or "rgba"
end

---What to_tensor is asked for, from its options and then from `like`.
---@param options glnn.ToTensorOptions
---@return table
local function wanted_tensor(options)
  local like = options.like or {} --[[@as table]]
  if not class.unwrap(like) then check.type("to_tensor: like", like, "table") end
  local layout, sizes = layouts.check("to_tensor", options.layout), {}
  if like.shape then
    layout, sizes = layouts.of_port("to_tensor", like.shape, layout)
  elseif options.like and not layout then
    errors.raise("to_tensor: like has no shape; give a layout")
  end
  ---@type table<string, any>
  local wanted = { layout = layout or "nhwc", dtype = dtypes.check(options.dtype or like.dtype or "float32") }
  for _, side in ipairs { "width", "height", "channels" } do
    wanted[side] = (sizes[side] or -1) > 0 and sizes[side] or nil
  end
  for _, side in ipairs { "width", "height" } do
    if options[side] ~= nil then wanted[side] = check.whole("to_tensor: " .. side, options[side], 1) end
  end
  wanted.order = colours.order("to_tensor", options.channels, wanted.channels)
  wanted.quantization = wanted.dtype == like.dtype and like.quantization or nil
  if options.mean ~= nil or options.std ~= nil then
    wanted.normalisation = options
  elseif not class.unwrap(like) and like.mean and like.std and wanted.dtype ~= "uint8" then
    local function unit(number) return number / 255 end
    wanted.normalisation = { mean = list.map(like.mean, unit), std = list.map(like.std, unit) }
  end
  return wanted
end

---Floats are normalised. So are integers that have both a normalisation and a quantization; others are the bytes.
---@param wanted table
---@return glnn.Recolouring # from colours to what is rounded or quantized
---@return glnn.Quantization?
local function encoding(wanted)
  local mean, std = statistics("to_tensor", wanted.normalisation or {}, wanted.order)
  if dtypes.is_float(wanted.dtype) or wanted.normalisation and wanted.quantization then
    local function normalise(number, channel) return (number - mean[channel]) / std[channel] end
    return function(colour) return list.map(colour, normalise) end, wanted.quantization
  end
  local black, span = range_of(wanted.dtype)
  local function stretch(number) return number * span end
  return function(colour) return list.map(colour, stretch) end, { scale = 1, zero_point = black }
end

---@param colour number[]
---@param dtype glnn.Dtype
---@return number[] # from 0 to 1
local function to_unit(colour, dtype)
  local black, span = range_of(dtype)
  return list.map(colour, function(number) return (number - black) / span end)
end

---@param source glnn.Tensor|glnn.Surface
---@param options glnn.ToTensorOptions
---@param tensor_order string
---@return glnn.Tensor? picture
---@return table attributes
---@return integer[] size
---@return string order
local function open_source(source, options, tensor_order)
  if not class.unwrap(source) then
    local attributes, size = texture_side("to_tensor", source --[[@as glnn.Surface]], options)
    for _, effect in ipairs(assert(tracing.scope()).effects or {}) do
      if effect.attributes.name == attributes.name then
        errors.unsupported("use of a texture that the same compiled function has drawn into; use the tensor itself")
      end
    end
    return nil, attributes, size, texture_order(source --[[@as glnn.Surface]], tensor_order)
  end
  if options.linear then errors.raise("to_tensor: linear describes a texture, but the source is a tensor") end
  local picture = layouts.to_nhwc("to_tensor", source --[[@as glnn.Tensor]], "nhwc")
  return picture, {}, { picture:bare_size(3), picture:bare_size(2) }, colours.USUAL[picture:size(4)]
end

---@param source glnn.Tensor|glnn.Surface
---@param options? glnn.ToTensorOptions
---@return glnn.Tensor
---@return glnn.Transform
function pipelines.to_tensor(source, options)
  options = check.options("to_tensor", options, TO_TENSOR_OPTIONS)
  local wanted = wanted_tensor(options)
  local picture, attributes, size, order = open_source(source, options, wanted.order)
  local region = geometry.region("to_tensor", options.region, size)
  local encode, quantized = encoding(wanted)

  local how = geometry.place("to_tensor", region, geometry.complete(region, wanted.width, wanted.height), options)
  how.border = colours.four(encode(fill_colour("to_tensor", options, wanted.order)))
  how.mixing = colours.mixing(
    function(colour)
      return encode(colours.reorder(to_unit(colour, picture and picture.dtype or "float32"), order, wanted.order))
    end
  )
  attributes.how, attributes.channels = how, colours.count(wanted.order)

  local x = tracing.apply(picture and "resample_picture" or "read_texture", { picture }, attributes)
  x = layouts.from_nhwc("to_tensor", x, wanted.layout)
  if wanted.dtype ~= x.dtype then
    x = dtypes.is_float(wanted.dtype) and x:to(wanted.dtype)
      or quantization.quantize(x, quantized --[[@as table]], wanted.dtype)
  end
  return x, geometry.transform(how)
end

---@param x glnn.Tensor
---@param surface glnn.Surface
---@param options? glnn.ToTextureOptions
function pipelines.to_texture(x, surface, options)
  options = check.options("to_texture", options, TO_TEXTURE_OPTIONS)
  class.value(x, "to_texture")
  local attributes, size = texture_side("to_texture", surface, options)
  local format = surface.texture:info().format
  if format ~= "srgb8_alpha8" and not list.find(pipelines.WRITABLE_FORMATS, format) then
    local message = "target in to_texture: a shader cannot write %s; use a texture in %s"
    errors.unsupported(message, format, table.concat(pipelines.WRITABLE_FORMATS, ", "))
  end
  if options.quantization then x = quantization.dequantize(x, options.quantization) end
  x = layouts.to_nhwc("to_texture", x, layouts.check("to_texture", options.layout))
  if x:bare_size(1) ~= 1 then errors.raise("to_texture: expected one picture, got a batch of %d", #x) end
  local order = colours.order("to_texture", options.channels, x:size(4))
  local target_order = texture_order(surface, order)
  local mean, std = statistics("to_texture", options, order)

  local region = geometry.region("to_texture", options.region, { x:bare_size(3), x:bare_size(2) })
  local how = geometry.place("to_texture", region, size, options)
  how.border = colours.four(fill_colour("to_texture", options, target_order))
  how.mixing = colours.mixing(function(numbers)
    local function denormalise(_, channel) return numbers[channel] * std[channel] + mean[channel] end
    local colour = dtypes.is_float(x.dtype) and list.map(mean, denormalise) or to_unit(numbers, x.dtype)
    return colours.reorder(colour, order, target_order)
  end)
  attributes.how = how

  local scope = assert(tracing.scope())
  scope.effects = list.join(scope.effects or {}, { class.value(tracing.apply("write_texture", { x }, attributes)) })
end

return pipelines
