-- MediaPipe's custom operators. Their options are C structs of int32.
local addressing = require "glnn.tensor.addressing"
local ascii = require "glnn.base.ascii"
local common = require "glnn.import.tflite.common"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local neural = require "glnn.import.tflite.neural"
local shapes = require "glnn.base.shapes"
local window_options = require "glnn.tensor.window_options"

---@type table<string, glnn.TfliteEntry>
local entries = {}

local PADDINGS = { "SAME", "VALID" }
local ACTIVATIONS = { [0] = "NONE", "RELU", "RELU_N1_TO_1", "RELU6" }

---Several sizes convolve to one, so the declared one counts if it is among them.
local function transposed_size(options, declared, size, taps, stride)
  local usual = PADDINGS[options.padding] == "SAME" and size * stride or (size - 1) * stride + taps
  local least = PADDINGS[options.padding] == "SAME" and usual - stride + 1 or usual
  return declared and declared >= least and declared < least + stride and declared or usual
end

entries.Convolution2DTransposeBias = {
  inputs = 2,
  struct = { "padding", "stride_w", "stride_h" },
  choices = { padding = { 1, 2 } },
  build = function(options, x, weight, bias)
    local strides, wanted = { options.stride_h, options.stride_w }, { x:bare_size(1), 1, 1, weight:size(1) }
    for axis = 2, 3 do
      local declared = options.results[1].shape[axis]
      wanted[axis] = transposed_size(options, declared, x:size(axis), weight:size(axis), strides[axis - 1])
    end
    local builtin = { padding = PADDINGS[options.padding], stride_h = strides[1], stride_w = strides[2] }
    builtin.fused_activation_function = "NONE"
    return neural.TRANSPOSE_CONV.build(builtin, create.numbers(wanted, "int32"), weight, x, bias)
  end,
}

local POOL = { "padding", "stride_w", "stride_h", "filter_width", "filter_height", "activation" }

-- An index is a float: the place within its window, plus a tenth so that truncating it is safe.
entries.MaxPoolingWithArgmax2D = {
  inputs = 1,
  struct = POOL,
  choices = { padding = { 1, 2 }, activation = list.keys(ACTIVATIONS) },
  build = function(options, x)
    local size, stride = { options.filter_height, options.filter_width }, { options.stride_h, options.stride_w }
    local settings = { stride = stride, padding = ascii.lower(PADDINGS[options.padding]), return_indices = true }
    x = common.channels_first(x)
    local values, found = x:max_pool2d(size, settings)
    local before, places =
      window_options.window("max_pool2d", x, size, settings).before, assert(found):movedim(2, -1) - 1
    local row = places:floor_divide(x:size(4)) - addressing.positions(places.shape, 2, stride[1]) + before[1]
    local column = places % x:size(4) - addressing.positions(places.shape, 3, stride[2]) + before[2]
    return common.ACTIVATIONS[ACTIVATIONS[options.activation]](values:movedim(2, -1)), row * size[2] + column + 0.1
  end,
}

entries.MaxUnpooling2D = {
  inputs = 2,
  struct = POOL,
  build = function(options, x, indices)
    local rows, columns = options.filter_height, options.filter_width
    if rows ~= options.stride_h or columns ~= options.stride_w then
      errors.unsupported("strides that differ from the window's size")
    end
    -- TensorFlow Addons has an operator of this name, whose integer indices mean something else.
    if not dtypes.is_float(indices.dtype) then errors.unsupported("indices of dtype %s", indices.dtype) end
    local batch, height, width, channels = list.unpack(common.ranked(x, 4).shape)
    local blocks = shapes.check("MaxUnpooling2D", { batch, height, rows, width, columns, channels })
    local places = addressing.positions(blocks, 3, columns) + addressing.positions(blocks, 5)
    local spread = x:unsqueeze({ 3, 5 }):where(indices:int():unsqueeze({ 3, 5 }):eq(places), 0)
    return spread:reshape { batch, height * rows, width * columns, channels }
  end,
}

-- Samples an image bilinearly at points given as x and y in pixels. Outside it, pixels are zero.
entries.Resampler = {
  inputs = 2,
  build = function(_, image, points)
    if points:size(-1) ~= 2 then errors.raise("expected pairs of x and y, got %s", shapes.format(points.shape)) end
    local limits = create.numbers({ common.ranked(image, 4):size(2), image:size(3) }, "int32")
    local places, sum = points:flip(-1), nil
    for _, offset in ipairs { { 0, 0 }, { 0, 1 }, { 1, 0 }, { 1, 1 } } do
      local corner = places:floor() + create.numbers(offset, "float32")
      local weights = (1 - (places - corner):abs()):where(corner:ge(0):logical_and(corner:lt(limits)), 0)
      local nearest = corner:int():clamp(0, limits - 1)
      local term = addressing.take_nd(image, nearest, 1) * weights:narrow(-1, 1, 1) * weights:narrow(-1, 2, 1)
      sum = sum and sum + term or term
    end
    return assert(sum)
  end,
}

return entries
