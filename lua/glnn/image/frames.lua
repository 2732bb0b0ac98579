-- Raw frames, as cameras and video decoders give them.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local colours = lazy.require "glnn.conversion.colours"

local frames = {}

---@class glnn.FrameOptions
---@field width integer
---@field height integer
---@field format? "rgb"|"bgr"|"rgba"|"bgra"|"gray"|"i420"|"nv12"|"nv21"|"yuyv"|"uyvy" # rgb by default
---@field stride? integer # bytes from one row to the next; in i420 the chroma rows take half as many
---@field matrix? "bt601"|"bt709" # of YUV; bt601 by default
---@field range? "limited"|"full" # of YUV; limited by default
---@field context? glnn.Context

---A plane has `bytes` for each group of pixels; with `across` or `down`, a group is two pixels that way.
local function plane(bytes, across, down) return { bytes = bytes, across = across or 0, down = down or 0 } end

local FULL, QUARTER, QUARTER_PAIRS = plane(1), plane(1, 1, 1), plane(2, 1, 1)

---A component is a plane and a byte of its groups. The luma of a packed pair comes twice in each group.
local FORMATS = {
  gray = { planes = { FULL }, { 1, 0 } },
  rgb = { planes = { plane(3) }, { 1, 0 }, { 1, 1 }, { 1, 2 } },
  bgr = { planes = { plane(3) }, { 1, 2 }, { 1, 1 }, { 1, 0 } },
  rgba = { planes = { plane(4) }, { 1, 0 }, { 1, 1 }, { 1, 2 }, { 1, 3 } },
  bgra = { planes = { plane(4) }, { 1, 2 }, { 1, 1 }, { 1, 0 }, { 1, 3 } },
  i420 = { yuv = true, planes = { FULL, QUARTER, QUARTER }, { 1, 0 }, { 2, 0 }, { 3, 0 } },
  nv12 = { yuv = true, planes = { FULL, QUARTER_PAIRS }, { 1, 0 }, { 2, 0 }, { 2, 1 } },
  nv21 = { yuv = true, planes = { FULL, QUARTER_PAIRS }, { 1, 0 }, { 2, 1 }, { 2, 0 } },
  yuyv = { yuv = true, planes = { plane(4, 1) }, { 1, 0, twice = true }, { 1, 1 }, { 1, 3 } },
  uyvy = { yuv = true, planes = { plane(4, 1) }, { 1, 1, twice = true }, { 1, 0 }, { 1, 2 } },
}

---The shares of red and of blue in luma.
local MATRICES = { bt601 = { 0.299, 0.114 }, bt709 = { 0.2126, 0.0722 } }

---@param options glnn.FrameOptions
---@return glnn.Recolouring
local function yuv_to_rgb(options)
  local shares = MATRICES[check.choice("frombytes: matrix", options.matrix or "bt601", list.keys(MATRICES))]
  local limited = check.choice("frombytes: range", options.range or "limited", { "limited", "full" }) == "limited"
  return function(yuv)
    local luma, gain = limited and (yuv[1] - 16) * 255 / 219 or yuv[1], limited and 255 / 224 or 1
    local red = luma + 2 * (1 - shares[1]) * gain * (yuv[3] - 128)
    local blue = luma + 2 * (1 - shares[2]) * gain * (yuv[2] - 128)
    return { red, (luma - shares[1] * red - shares[2] * blue) / (1 - shares[1] - shares[2]), blue }
  end
end

---Where each plane starts, and its stride. The frame may end with its last row's padding or without.
---@param format table
---@param shape integer[]
---@param stride? integer
---@return { start: integer, stride: integer }[]
---@return integer least
---@return integer most
local function lay_out(format, shape, stride)
  local places, size, padding = {}, 0, 0
  for index, part in ipairs(format.planes) do
    local row = shapes.pieces(shape[2], 2 ^ part.across) * part.bytes
    local step = index == 1 and check.whole("frombytes: stride", stride or row, row)
      or math.max(shapes.pieces(places[1].stride * part.bytes, 2), row)
    places[index] = { start = size, stride = step }
    size, padding = size + (step + 0.0) * shapes.pieces(shape[1], 2 ^ part.down), step - row
  end
  return places, size - padding, size
end

---@param format table
---@param places { start: integer, stride: integer }[]
---@return table # the attributes of unpack_frame
local function locate_components(format, places)
  local found = { starts = {}, column_strides = {}, row_strides = {}, column_shifts = {}, row_shifts = {} }
  for lane = 1, 4 do
    local component = format[lane] or format[1]
    local part, place = format.planes[component[1]], places[component[1]]
    found.starts[lane], found.row_strides[lane] = place.start + component[2], place.stride
    found.column_strides[lane] = component.twice and 2 or part.bytes
    found.column_shifts[lane], found.row_shifts[lane] = component.twice and 0 or part.across, part.down
  end
  return found
end

---Makes a picture from a raw frame: RGB, or RGBA or grey if the frame is.
---@param bytes string|glnn.Tensor # or a uint8 tensor of them, as inside glnn.compile
---@param options glnn.FrameOptions
---@return glnn.Tensor # uint8, height x width x channels
function frames.frombytes(bytes, options)
  options = check.options("frombytes", options, { "width", "height", "format", "stride", "matrix", "range", "context" })
  local name = check.choice("frombytes: format", options.format or "rgb", list.keys(FORMATS))
  local format = FORMATS[name]
  local shape =
    { check.whole("frombytes: height", options.height, 1), check.whole("frombytes: width", options.width, 1), #format }
  shapes.check_limits("frombytes", shape)

  local is_tensor = class.unwrap(bytes) ~= nil
  local frame = is_tensor and bytes or check.bytes("frombytes: the bytes", bytes) --[[@as any]]
  if is_tensor and frame.dtype ~= "uint8" then errors.raise("frombytes: expected uint8, got %s", frame.dtype) end
  local size, places, least, most = is_tensor and frame:numel() or #frame, lay_out(format, shape, options.stride)
  if size < least or size > most then
    local message = "frombytes: a %dx%d %s frame with a stride of %d takes %.0f bytes, got %d"
    errors.raise(message, shape[2], shape[1], name, places[1].stride, most, size)
  end

  local attributes = locate_components(format, places)
  attributes.shape, attributes.mixing = shape, colours.mixing(format.yuv and yuv_to_rgb(options) or colours.four)
  local flat = is_tensor and frame:reshape { size }
    or create.frombytes(frame, { size }, { dtype = "uint8", context = options.context })
  local picture = tracing.apply("unpack_frame", { flat }, attributes)
  flat:close()
  return picture
end

return frames
