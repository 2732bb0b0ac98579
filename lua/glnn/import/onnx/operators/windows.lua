-- Convolutions and pools.
local addressing = require "glnn.tensor.addressing"
local arguments = require "glnn.import.onnx.arguments"
local convolution = require "glnn.tensor.methods.convolution"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local pooling = require "glnn.tensor.methods.pooling"
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"
local window = require "glnn.ops.window"
local window_options = require "glnn.tensor.window_options"

local extend, one_of, required = schema.extend, schema.one_of, schema.required

---@type table<string, glnn.OnnxEntry>
local onnx = {}

local WINDOW = {
  auto_pad = one_of("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""),
  dilations = {},
  kernel_shape = {},
  pads = {},
  strides = {},
}
local POOL = extend(WINDOW, { kernel_shape = required "list", ceil_mode = 0 })

onnx.Conv = {
  inputs = 2,
  optional = 1,
  attributes = extend(WINDOW, { group = 1 }),
  build = function(attributes, x, weight, bias)
    return convolution.forward(x:dim() - 2, x, weight, bias, arguments.window(attributes))
  end,
}

onnx.CausalConvWithState = {
  inputs = 2,
  optional = 2,
  outputs = 2,
  attributes = { activation = one_of("none", "silu", "swish"), dilation = 1 },
  build = function(attributes, x, weight, bias, past)
    local history = (weight:size(3) - 1) * attributes.dilation
    local samples = past and slicing.concat({ past, x }, 3) or x:pad { history, 0 }
    if x:bare_size(3) == 0 then return x, samples end
    local y = convolution.forward(1, samples, weight, bias, { dilation = attributes.dilation, groups = x:size(2) })
    return attributes.activation == "none" and y or y:silu(), slicing.run(samples, 3, x:bare_size(3), history)
  end,
}

---The spatial sizes that windows cover, before any padding is cut off.
local function covered_sizes(x, frame)
  return list.map(
    frame.stride,
    function(stride, axis) return (x:bare_size(axis + 2) - 1) * stride + window.reach(frame, axis) end
  )
end

---The padding that cuts a transposed convolution's result to these sizes. What is lacking is added at the end.
local function padding_for(wanted, covered, extra, odd_one_after)
  local before, after = {}, {}
  for axis, full in ipairs(covered) do
    local total = sizes.fix(full + extra[axis] - wanted[#wanted - #covered + axis])
    before[axis] = (odd_one_after and math.floor or math.ceil)(math.max(total, 0) / 2)
    after[axis] = total - before[axis]
  end
  return { before = before, after = after }
end

onnx.ConvTranspose = {
  inputs = 2,
  optional = 1,
  attributes = extend(WINDOW, { group = 1, output_padding = {}, output_shape = {} }),
  build = function(attributes, x, weight, bias)
    local axes, options = x:dim() - 2, arguments.window(attributes)
    local frame = window_options.window("conv_transpose", x, list.slice(weight.shape, 3), {
      stride = options.stride,
      dilation = options.dilation,
    })
    local extra =
      window_options.per_axis("output_padding", attributes.output_padding[1] and attributes.output_padding or 0, axes)
    local wanted = #attributes.output_shape >= axes and attributes.output_shape
      or attributes.auto_pad:find "SAME"
        and list.map(frame.stride, function(stride, axis) return x:bare_size(axis + 2) * stride end)
    if wanted then
      options.padding = padding_for(wanted, covered_sizes(x, frame), extra, attributes.auto_pad == "SAME_UPPER")
    end
    options.output_padding = extra
    return convolution.transposed(axes, x, weight, bias, options)
  end,
}

onnx.Col2Im = {
  inputs = 3,
  attributes = { dilations = {}, pads = {}, strides = {} },
  build = function(attributes, columns, image_shape, block_shape)
    local extents, block, options =
      arguments.list(image_shape), arguments.list(block_shape), arguments.window(attributes)
    if #extents ~= #block then errors.raise("the image has %d axes, and the block %d", #extents, #block) end
    local frame = window_options.window("Col2Im", columns, block, options)
    local places, taps = {}, shapes.count(frame.size)
    shapes.check_count("places in a block", taps, 2 ^ 12)
    options.output_padding = {}
    for axis, stride in ipairs(frame.stride) do
      local room = frame.before[axis] + extents[axis] + frame.after[axis] - window.reach(frame, axis)
      places[axis], options.output_padding[axis] = math.floor(room / stride) + 1, room % stride
    end
    -- Each tap is a channel that a transposed convolution puts at its own place in the block.
    local spread = create.eye(taps, columns.dtype):reshape(list.join({ taps, 1 }, block))
    local planes = columns:reshape(list.join({ columns:size(1) * columns:size(2) / taps, taps }, places))
    return convolution
      .transposed(#block, planes, spread, nil, options)
      :reshape(list.join({ columns:size(1), -1 }, extents))
  end,
}

local function pool_options(attributes)
  local options = arguments.window(attributes)
  options.ceil_mode = attributes.ceil_mode ~= 0 and not attributes.auto_pad:find "SAME"
  return options
end

local function average(attributes, x, counts_padding)
  local options = pool_options(attributes)
  options.count_include_pad = counts_padding
  return pooling.average(x:dim() - 2, x, attributes.kernel_shape, options)
end

onnx.AveragePool = {
  attributes = extend(POOL, { count_include_pad = 0 }),
  build = function(attributes, x) return average(attributes, x, attributes.count_include_pad ~= 0) end,
}

onnx.LpPool = {
  attributes = extend(POOL, { p = 2 }),
  build = function(attributes, input)
    return promotion.in_float32(input, function(x)
      local options, channels = pool_options(attributes), x:size(2)
      local frame = pooling.window("LpPool", x, attributes.kernel_shape, options)
      options.padding = { before = frame.before, after = frame.after }
      options.groups = channels
      options.ceil_mode = nil
      local ones = create.ones(list.join({ channels, 1 }, frame.size))
      return convolution.forward(x:dim() - 2, x:abs() ^ attributes.p, ones, nil, options) ^ (1 / attributes.p)
    end)
  end,
}

---Places in an image, counted with the first spatial axis varying fastest.
local function column_major(places, extents)
  local result = places * 0
  for axis, size in ipairs(extents) do
    result = result + places:floor_divide(shapes.count(extents, axis + 1)) % size * shapes.count(extents, 1, axis - 1)
  end
  return result
end

onnx.MaxPool = {
  outputs = 2,
  attributes = extend(POOL, { storage_order = one_of(0, 1) }),
  build = function(attributes, x)
    local options, shape = pool_options(attributes), x:bare_shape()
    options.return_indices = attributes.outputs > 1
    local values, places = pooling.maximum(#shape - 2, x, attributes.kernel_shape, options)
    if not places then return values end
    places = attributes.storage_order == 1 and column_major(places - 1, list.slice(shape, 3)) or places - 1
    for axis = 1, 2 do
      places = places + addressing.positions(shape, axis, shapes.count(shape, axis + 1))
    end
    return values, promotion.cast(places, "int64")
  end,
}

onnx.MaxUnpool = {
  inputs = 2,
  optional = 1,
  attributes = { kernel_shape = required "list", pads = {}, strides = {} },
  build = function(attributes, x, places, output_shape)
    local frame = window_options.window("MaxUnpool", x, attributes.kernel_shape, arguments.window(attributes))
    if #frame.size ~= x:dim() - 2 then errors.raise("the kernel does not fit %s", shapes.format(x.shape)) end
    local extents = list.map(
      covered_sizes(x, frame),
      function(size, axis) return size - frame.before[axis] - frame.after[axis] end
    )
    local implied = list.join(list.slice(x.shape, 1, 2), extents)
    local shape = shapes.check("MaxUnpool", arguments.list(output_shape) or implied)
    arguments.refuse_if_ambiguous(
      output_shape,
      attributes.opset < 22 and not shapes.equal(shape, implied),
      "output shape"
    )
    local zeros = create.zeros({ shapes.count(shape) }, x.dtype)
    return addressing.put_along(zeros, places:flatten(), x:flatten(), 1):reshape(shape)
  end,
}

local function spatial_axes(x) return list.range(3, x:dim()) end

onnx.GlobalAveragePool = { build = function(_, x) return x:mean(spatial_axes(x), true) end }
onnx.GlobalMaxPool = { build = function(_, x) return x:amax(spatial_axes(x), true) end }
onnx.GlobalLpPool = {
  attributes = { p = 2 },
  build = function(attributes, x) return x:norm(attributes.p, spatial_axes(x), true) end,
}

return onnx
