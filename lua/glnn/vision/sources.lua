-- Whatever a task may be shown, as a picture.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local host = require "glnn.base.host"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"

local sources = {}

---A picture, the path of a PNG or JPEG, a texture, or one of LÖVE's Images, Canvases and ImageData.
---@alias glnn.PictureSource glnn.Tensor|string|glnn.Texture|userdata

---@param what string
---@param tensor glnn.Tensor
---@return glnn.Tensor
local function with_three_axes(what, tensor)
  if tensor:dim() == 2 then return tensor:unsqueeze(3) end
  local picture = tensor:dim() == 4 and #tensor == 1 and tensor:squeeze(1) or tensor
  if picture:dim() ~= 3 or picture:size(3) > 4 or picture:numel() == 0 then
    errors.raise("%s: a picture is height x width x channels, got %s", what, shapes.format(tensor.shape))
  end
  return picture
end

---A texture is copied, so that it may be drawn over while a task is stepped.
---@param what string
---@param source glnn.PictureSource
---@param context? glnn.Context # for a file
---@return glnn.Tensor # height x width x channels
function sources.picture(what, source, context)
  local kind = check.type_name(source)
  if kind == "glnn.Tensor" then
    return with_three_axes(what, source --[[@as glnn.Tensor]])
  end
  if type(source) == "string" then return glnn.image.load(source, { context = context }) end
  if kind ~= "glnn.Texture" and not host.is_picture(source) then
    errors.raise("%s: expected a picture, its path, a texture or a Canvas, got %s", what, check.describe(source))
  end
  return (glnn.image.to_tensor(source, { layout = "hwc", dtype = "uint8" }))
end

---Heights and widths. Kernels go by a picture's channels, and by whether it grows, stays, shrinks or shrinks greatly.
local SAMPLE_SIZES = { { 45, 61 }, { 480, 640 }, { 1080, 1920 } }

---A task's samples, which show it a picture of each kind.
---@param context glnn.Context
---@param width integer # of the model's input
---@param height integer
---@param show fun(picture: glnn.Tensor)
---@return function[]
function sources.samples(context, width, height, show)
  local function copy() sources.picture("sample", context:texture { width = 4, height = 4, format = "rgba8" }) end
  local samples = { copy }
  for _, size in ipairs(list.join(SAMPLE_SIZES, { { height, width } })) do
    for channels = 3, 4 do
      local shape = list.join(size, { channels })
      table.insert(samples, function() show(glnn.zeros(shape, { dtype = "uint8", context = context })) end)
    end
  end
  return samples
end

return sources
