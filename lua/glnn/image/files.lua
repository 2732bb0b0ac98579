-- Pictures as PNG and JPEG.
local array = require "glnn.array"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local lazy = require "glnn.base.lazy"
local tracing = require "glnn.tensor.tracing"

local converter = lazy.require "glnn.conversion.converter"
local layouts = lazy.require "glnn.conversion.layouts"
local links = lazy.require "glnn.conversion.links"
local pipelines = lazy.require "glnn.conversion.pipelines"

local pictures = {}

---@class glnn.EncodeOptions
---@field format? "png"|"jpeg"
---@field quality? integer # of JPEG, from 1 to 100; 90 by default
---@field layout? glnn.Layout # channels are last by default, wherever they can be

local FORMATS_BY_EXTENSION = { png = "png", jpg = "jpeg", jpeg = "jpeg" }

---Decodes a PNG or JPEG picture, and turns it upright.
---@param bytes string
---@param options? { context: glnn.Context? }
---@return glnn.Tensor # uint8, height x width x 1, 3 or 4
function pictures.decode(bytes, options)
  local context = check.options("decode", options, { "context" }).context
  return create.from_array(require("glnn.formats").decode_image(check.bytes("decode: the bytes", bytes)), context)
end

---Loads a PNG or JPEG picture, told apart by content, and turns it upright.
---@param path string
---@param options? { context: glnn.Context? }
---@return glnn.Tensor # uint8, height x width x 1, 3 or 4
function pictures.load(path, options)
  check.options("load", options, { "context" })
  return errors.loading(path, pictures.decode, files.read(check.type("load: the path", path, "string")), options)
end

---A picture on the host, as uint8 with the channels that files have.
---@param what string
---@param picture glnn.Tensor|glnn.Drawable
---@param layout? glnn.Layout
---@return glnn.Array
local function read_back(what, picture, layout)
  if links.accepts(picture) then
    local link = links.source(picture, { layout = "hwc", dtype = "uint8", channels = "rgba" })
    link:run()
    link:close()
    return tracing.read(link.tensor, what)
  end
  ---@cast picture glnn.Tensor
  local sizes, planar = layouts.measure(what, class.value(picture, what).shape, layouts.check(what, layout))
  if sizes.batch ~= 1 then errors.raise("%s: expected one picture, got a batch of %d", what, sizes.batch) end
  if picture.dtype == "uint8" and not planar and sizes.channels ~= 2 then
    return array.reshape(tracing.read(picture, what), { sizes.height, sizes.width, sizes.channels })
  end
  local options = { layout = "hwc", dtype = "uint8", channels = ({ "gray", "rgba", "rgb", "rgba" })[sizes.channels] }
  local function convert(traced) return pipelines.to_tensor(layouts.to_nhwc(what, traced, layout), options) end
  local bytes = assert(converter.run_once(converter.new(what, picture, convert)))
  local host = tracing.read(bytes, what)
  bytes:close()
  return host
end

---@param what string
---@param picture glnn.Tensor|glnn.Drawable
---@param options glnn.EncodeOptions
---@param format string
---@return string
local function encode(what, picture, options, format)
  check.choice(what .. ": format", format, { "png", "jpeg" })
  local host, formats = read_back(what, picture, options.layout), require "glnn.formats"
  return format == "png" and formats.encode_png(host) or formats.encode_jpeg(host, options.quality)
end

---Encodes a picture of uint8, or of floats from 0 to 1, as PNG or JPEG.
---@param picture glnn.Tensor|glnn.Drawable
---@param options? "png"|"jpeg"|glnn.EncodeOptions # PNG by default
---@return string
function pictures.encode(picture, options)
  options = type(options) == "string" and { format = options } or options --[[@as table?]]
  options = check.options("encode", options, { "format", "quality", "layout" })
  return encode("encode", picture, options, options.format or "png")
end

---Saves a picture of uint8, or of floats from 0 to 1, as the PNG or JPEG that its path's extension asks for.
---@param path string
---@param picture glnn.Tensor|glnn.Drawable
---@param options? glnn.EncodeOptions
function pictures.save(path, picture, options)
  options = check.options("save", options, { "format", "quality", "layout" })
  local extension = check.type("save: the path", path, "string"):lower():match("%.(%w+)$")
  local format = options.format
    or FORMATS_BY_EXTENSION[extension]
    or errors.raise("save: '%s' must end in .png, .jpg or .jpeg", path)
  files.write(path, encode("save", picture, options, format --[[@as string]]))
end

return pictures
