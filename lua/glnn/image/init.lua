-- Pictures: files, raw frames, and conversion to and from what models take and give. A picture is a tensor of
-- height x width x channels, with its top row first.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local files = require "glnn.image.files"
local frames = require "glnn.image.frames"
local lazy = require "glnn.base.lazy"
local opaque = require "glnn.sizes.opaque"
local tracing = require "glnn.tensor.tracing"

local converter = lazy.require "glnn.conversion.converter"
local links = lazy.require "glnn.conversion.links"
local pipelines = lazy.require "glnn.conversion.pipelines"
local surfaces = lazy.require "glnn.conversion.surfaces"

local image = {}

image.load = files.load
image.save = files.save
image.decode = files.decode
image.encode = files.encode
image.frombytes = frames.frombytes

---A texture or, in LÖVE, an Image, a Canvas or an ImageData.
---@alias glnn.Drawable glnn.Texture|userdata

local function is_compiling() return (tracing.scope() or {}).records end

---@param what string
---@param picture glnn.Drawable
---@param access "read"|"write"
---@return glnn.Surface
local function open_while_compiling(what, picture, access)
  local surface = surfaces.open(picture, access, assert(tracing.scope()).context)
  if surface.copies then
    errors.unsupported("picture in %s inside glnn.compile: shaders cannot reach this one; bind it to a runner", what)
  end
  return surface
end

---Resizes, crops, flips and normalises a picture or a texture into a model's input.
---@param source glnn.Tensor|glnn.Drawable # a compiled model reads a texture afresh at each run
---@param options? glnn.ToTensorOptions
---@return glnn.Tensor tensor
---@return glnn.Transform transform # maps points and boxes back to the source
function image.to_tensor(source, options)
  if class.unwrap(source) then
    ---@cast source glnn.Tensor
    if is_compiling() then return pipelines.to_tensor(source, options) end
    local tensor, transform = converter.run_once(converter.to_tensor(source, options))
    return assert(tensor), assert(transform)
  end
  ---@cast source glnn.Drawable
  if not surfaces.accepts(source) then
    errors.raise("to_tensor: expected a picture or a texture, got %s", check.describe(source))
  end
  if is_compiling() then return pipelines.to_tensor(open_while_compiling("to_tensor", source, "read"), options) end
  local link = links.source(source, options and check.type("to_tensor: options", options, "table"))
  link:run()
  link:close()
  return link.tensor, link.transform
end

---Draws a tensor over the whole of a texture.
---@param tensor glnn.Tensor
---@param texture glnn.Drawable # a compiled model draws into it at the end of each run
---@param options? glnn.ToTextureOptions
function image.to_texture(tensor, texture, options)
  local value = class.value(tensor, "to_texture")
  if not surfaces.accepts(texture) then
    errors.raise("to_texture: expected a texture, got %s", check.describe(texture))
  end
  if is_compiling() then
    return pipelines.to_texture(tensor, open_while_compiling("to_texture", texture, "write"), options)
  end
  local link = links.sink(texture, options and check.type("to_texture: options", options, "table"), value.context)
  link:run(value)
  link:close()
end

opaque.accept_in(image)

return image
