-- Kernels for pictures: resampling between tensors and users' textures, and unpacking raw frames.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local pictures = {}

---Past this many taps a pixel, the axes are filtered one after the other.
local MOST_TAPS_AT_ONCE = 256

local UNMIXED = { { 1, 0, 0, 0 }, { 0, 1, 0, 0 }, { 0, 0, 1, 0 }, { 0, 0, 0, 1 }, { 0, 0, 0, 0 } }

---How one picture is made from another; shaders/picture.glsl explains the fields. Pairs are (x, y).
---@class glnn.Resampling
---@field size integer[]
---@field origin number[]
---@field pace number[]
---@field content integer[]
---@field mixing number[][]
---@field border number[]
---@field first_row? integer # of the texture, where a band of it is drawn

---A view of batch x height x width x channels, or a texture.
---@class glnn.PictureSide
---@field view? glnn.View
---@field texture? glnn.Texture
---@field linear? boolean # the texture holds linear light, which the other side has in sRGB's encoding

---@param side glnn.PictureSide
---@return integer[] size
---@return integer batch
local function extent(side)
  if side.view then return { side.view.shape[3], side.view.shape[2] }, side.view.shape[1] end
  local info = side.texture:info()
  return { info.width, info.height }, 1
end

---@param how glnn.Resampling
---@return boolean
local function only_moves(how)
  return list.all(
    how.pace,
    function(pace, axis) return (pace == 1 or pace == -1) and sizes.is_whole(how.origin[axis]) end
  )
end

---A filter covers more of the source as the picture shrinks.
---@param across number
---@param down number
---@return integer
local function filter_work(across, down)
  local taps = (2 * math.abs(across) + 2) * (2 * math.abs(down) + 2)
  return 16 * math.ceil(taps)
end

---@param schedule glnn.Schedule
---@param source glnn.PictureSide
---@param target glnn.PictureSide|glnn.Target
---@param how glnn.Resampling
local function pass(schedule, source, target, how)
  local source_size, batch = extent(source)
  local is_srgb = source.texture ~= nil and source.texture:info().format:find("^srgb") ~= nil
  local canvas_format = target.texture and target.texture:info().format
  local stores_srgb = canvas_format == "srgb8_alpha8" -- as the tensor has it, so its bytes are written
  schedule:launch {
    kernel = "picture",
    invocations = batch * how.size[1] * how.size[2],
    work = sizes.apply(filter_work, how.pace[1], how.pace[2]),
    parameters = {
      samples = source.texture ~= nil,
      encodes = is_srgb or source.linear == true,
      was_bytes = is_srgb,
      resizes = not only_moves(how),
      canvas_format = stores_srgb and "rgba8" or canvas_format,
      half = canvas_format == "rgba16f",
      decodes = target.linear == true and not stores_srgb,
    },
    uniforms = {
      source_size = source_size,
      result_size = how.size,
      origin = how.origin,
      pace = how.pace,
      content = how.content,
      mixing = how.mixing,
      border = how.border,
      first_row = how.first_row or 0,
    },
    bind = source.texture and { picture = { role = "external", memory = source.texture } },
    updates = target.texture and { canvas = { slot = { role = "external", memory = target.texture } } },
    reads = { source = source.view },
    masked = { source = true },
    target = target.view and target --[[@as glnn.Target]],
  }
end

---@param schedule glnn.Schedule
---@param source glnn.PictureSide
---@param target glnn.PictureSide|glnn.Target
---@param how glnn.Resampling
function pictures.resample(schedule, source, target, how)
  local size, batch = extent(source)
  local taps = list.map(how.pace, function(pace, axis)
    local reach = sizes.floor(pace * (sizes.present(pace) < 0 and -2 or 2)) + 2
    return sizes.min(reach, size[axis])
  end)
  if sizes.at_most(taps[1] * taps[2], MOST_TAPS_AT_ONCE) then return pass(schedule, source, target, how) end
  -- A row of taps costs a turn, and so does its one tap, and leaving the inner loop.
  if sizes.less(schedule.MOST_TURNS, 3 * sizes.max(taps[1], taps[2])) then
    local from, to = sizes.resolve(size), sizes.resolve(how.size)
    errors.unsupported("size: reducing a %dx%d picture to %dx%d", from[1], from[2], to[1], to[2])
  end
  local narrow = { view = schedule:allocate({ batch, size[2], how.size[1], 4 }, "float32", true) }
  pass(schedule, source, narrow, {
    size = { how.size[1], size[2] },
    origin = { how.origin[1], 0 },
    pace = { how.pace[1], 1 },
    content = { how.content[1], 0, how.content[3], size[2] },
    mixing = UNMIXED,
    border = UNMIXED[5],
  })
  local down = { origin = { 0, how.origin[2] }, pace = { 1, how.pace[2] } }
  pass(schedule, narrow, target, setmetatable(down, { __index = how }))
end

---@param schedule glnn.Schedule
---@param bytes glnn.View # a list
---@param places table # the uniforms of shaders/frame.glsl that describe the format
---@param target glnn.Target # height x width x channels
function pictures.unpack_frame(schedule, bytes, places, target)
  local uniforms = { width = target.view.shape[2], last_byte = bytes.shape[1] - 1 }
  for _, name in ipairs { "starts", "column_strides", "row_strides", "column_shifts", "row_shifts", "mixing" } do
    uniforms[name] = places[name]
  end
  schedule:launch {
    kernel = "frame",
    invocations = views.rows(target.view),
    uniforms = uniforms,
    reads = { bytes = assert(views.reshape(bytes, { bytes.shape[1], 1 })) },
    target = target,
    dtype = "int32",
  }
end

return pictures
