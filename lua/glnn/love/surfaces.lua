-- Images, Canvases and ImageData as textures that shaders can use: in place where they can be, and else through a copy.
local check = require "glnn.base.check"
local contexts = require "glnn.device.contexts"
local drawing = require "glnn.love.drawing"
local errors = require "glnn.base.errors"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local objects = require "glnn.love.objects"
local window = require "glnn.love.window"

local pipelines = lazy.require "glnn.conversion.pipelines"

local surfaces = {}

---@param object any
---@return boolean
function surfaces.is_picture(object) return objects.is(object, "Texture") or objects.is(object, "ImageData") end

---@param texture any
---@return any texture
function surfaces.check_texture(texture)
  if not objects.is(texture, "Texture") then
    errors.raise("expected an Image or a Canvas, got %s", check.describe(texture))
  end
  objects.check_open(texture)
  local kind = texture:getTextureType()
  if kind ~= "2d" then errors.unsupported("texture type %s: a picture is 2d", kind) end
  if not texture:isReadable() or texture:getDepthSampleMode() then
    errors.unsupported("Canvas: it must be readable, without a depth sample mode")
  end
  return texture
end

---LÖVE 12 has one type for Images and Canvases.
---@param texture any
---@return boolean
local function is_canvas(texture)
  if texture.isCanvas then return texture:isCanvas() end
  return texture:typeOf("Canvas")
end

---@param canvas any
---@return any # an ImageData
local function read_canvas(canvas)
  local read = objects.module("graphics").readbackTexture or canvas.newImageData
  return read(canvas)
end

---@param format string # LÖVE's
---@return integer
local function channel_count(format)
  if format:find "^r%d+f?$" then return 1 end
  return format:find "^rg%d+f?$" and 2 or 4
end

---The format of a copy that loses nothing of a picture.
---@param format string # LÖVE's
---@param linear boolean # linear light needs more than eight bits
---@return glnn.TextureFormat
local function copy_format(format, linear)
  if format:find "32f$" or format:find "16$" then return "rgba32f" end
  return (linear or format:find "f$" or format == "rgb10a2") and "rgba16f" or "rgba8"
end

---@param like any # a Texture
---@param format string
---@return any
local function new_canvas(like, format)
  local width, height = like:getPixelDimensions()
  return objects.module("graphics").newCanvas(width, height, { format = format, dpiscale = 1 })
end

---@param pixels any # an ImageData
---@param texture glnn.Texture # of its size
local function upload(pixels, texture)
  local info = texture:info()
  if pixels:getFormat() == info.format then return texture:write(pixels) end
  local converted = objects.module("image").newImageData(info.width, info.height, info.format)
  converted:paste(pixels, 0, 0, 0, 0, info.width, info.height)
  texture:write(converted)
  converted:release()
end

---@param texture glnn.Texture
---@return any # an ImageData
local function download(texture)
  local info = texture:info()
  return objects.module("image").newImageData(info.width, info.height, info.format, texture:read())
end

---@param pixels any # an ImageData
---@param access "read"|"write"
---@param context glnn.Context
---@return glnn.Surface
local function of_pixels(pixels, access, context)
  objects.check_open(pixels)
  local width, height = pixels:getDimensions()
  local texture = context:texture { width = width, height = height, format = copy_format(pixels:getFormat(), false) }
  local surface = { texture = texture, copies = true }
  function surface.before()
    objects.check_open(pixels)
    if access == "read" then upload(pixels, texture) end
  end
  function surface.after()
    local drawn = download(texture)
    pixels:paste(drawn, 0, 0, 0, 0, width, height)
    drawn:release()
  end
  function surface.close() texture:close() end
  return surface
end

---Puts pixels into an Image or a Canvas.
---@param target any
---@param pixels any # an ImageData
local function replace_pixels(target, pixels)
  local graphics = objects.module("graphics")
  if not is_canvas(target) then
    local converted = objects.module("image").newImageData(pixels:getWidth(), pixels:getHeight(), target:getFormat())
    converted:paste(pixels, 0, 0, 0, 0, pixels:getDimensions())
    target:replacePixels(converted)
    return converted:release()
  end
  local image = graphics.newImage(pixels, { linear = true })
  drawing.copy(target, image)
  image:release()
end

---Where the contexts cannot share, pixels pass through the CPU.
---@param picture any # an Image or a Canvas
---@param access "read"|"write"
---@param format glnn.TextureFormat
---@return glnn.Surface
local function copied(picture, access, format)
  local width, height = picture:getPixelDimensions()
  local texture = window.context():texture { width = width, height = height, format = format }
  local staging = access == "read" and new_canvas(picture, format)
  local surface = { texture = texture, copies = true }
  function surface.before()
    objects.check_open(picture)
    if not staging then return end
    local graphics = objects.module("graphics")
    graphics.flushBatch()
    drawing.copy(staging, picture)
    local pixels = read_canvas(staging)
    upload(pixels, texture)
    pixels:release()
  end
  function surface.after()
    local pixels = download(texture)
    replace_pixels(picture, pixels)
    pixels:release()
  end
  function surface.close()
    texture:close()
    if staging then staging:release() end
  end
  return surface
end

---@param picture any # an Image or a Canvas
---@param staging? any # a Canvas that shaders write in its place, and that LÖVE then draws into it
---@return glnn.Surface
local function shared(picture, staging)
  local surface = { texture = window.wrap(staging or picture), copies = staging ~= nil }
  function surface.before()
    objects.check_open(picture)
    window.context()
  end
  function surface.after()
    if staging then drawing.copy(picture, staging) end
  end
  function surface.close()
    if staging then staging:release() end
  end
  return surface
end

---Shaders write only a few formats, and keep neither multisamples nor mipmaps up to date.
---@param picture any # an Image or a Canvas
---@param format glnn.TextureFormat # of a staging Canvas, if it takes one
---@return glnn.Surface
local function shared_target(picture, format)
  local direct = shared(picture)
  local own_format = direct.texture:info().format
  local is_plain = picture:getMipmapCount() == 1 and not (is_canvas(picture) and picture:getMSAA() > 1)
  if is_plain and list.find(pipelines.WRITABLE_FORMATS, own_format) then return direct end
  if not is_canvas(picture) then
    errors.unsupported("target: an Image in %s%s; use a Canvas", own_format, is_plain and "" or " with mipmaps")
  end
  return shared(picture, new_canvas(picture, format))
end

---@param picture any # an Image or a Canvas
---@param access "read"|"write"
---@return glnn.Surface
local function of_texture(picture, access)
  local is_gamma_correct = objects.module("graphics").isGammaCorrect()
  local linear = is_gamma_correct or picture:getFormat():find "^srgb" ~= nil
  local format = copy_format(picture:getFormat(), linear)
  local surface
  if window.shares_textures() then
    surface = access == "read" and shared(picture) or shared_target(picture, format)
  elseif access == "write" and is_gamma_correct and not is_canvas(picture) then
    errors.unsupported("target: an Image with gammacorrect on; use a Canvas")
  else
    surface = copied(picture, access, format)
  end
  surface.linear = linear
  return surface
end

---@param picture any
---@param access "read"|"write"
---@param context? glnn.Context
---@return glnn.Surface
function surfaces.open(picture, access, context)
  local surface = objects.is(picture, "ImageData") and of_pixels(picture, access, contexts.resolve(context))
    or of_texture(surfaces.check_texture(picture), access)
  surface.channels = channel_count(picture:getFormat())
  return surface
end

return surfaces
