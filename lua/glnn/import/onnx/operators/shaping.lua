-- Operators that reshape, cut, join and pad.
local arguments = require "glnn.import.onnx.arguments"
local check = require "glnn.base.check"
local dimensions = require "glnn.import.dimensions"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local padding = require "glnn.tensor.methods.padding"
local schema = require "glnn.import.onnx.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"

local one_of, optional, required = schema.one_of, schema.optional, schema.required

---@type table<string, glnn.OnnxEntry>
local onnx = {}

local function reshape(x, shape, keeps_zero)
  return x:reshape(
    list.map(shape, function(size, axis) return size == 0 and not keeps_zero and x:bare_size(axis) or size end)
  )
end

onnx.Reshape = {
  inputs = 2,
  attributes = { allowzero = 0 },
  build = function(attributes, x, shape) return reshape(x, arguments.shape(shape), attributes.allowzero ~= 0) end,
  before = {
    opset = 5,
    attributes = { shape = required "list" },
    build = function(attributes, x) return reshape(x, attributes.shape) end,
  },
}

onnx.Flatten = {
  attributes = { axis = 1 },
  build = function(attributes, x)
    local axis, rank = attributes.axis, x:dim()
    return arguments.as_matrix(x, axis == rank and rank + 1 or arguments.axis(axis, rank))
  end,
}

onnx.Squeeze = {
  optional = 1,
  attributes = { axes = {} },
  build = function(attributes, x, given)
    local axes = arguments.list(given) or attributes.axes
    local result = x:squeeze(#axes > 0 and arguments.axes(axes, x:dim()) or nil)
    if result:dim() + #axes > x:dim() then
      errors.raise("axes %s of %s are not all of size 1", table.concat(axes, ", "), shapes.format(x:bare_shape()))
    end
    return result
  end,
}

local function unsqueeze(x, axes) return x:unsqueeze(arguments.axes(axes, x:dim() + #axes)) end

onnx.Unsqueeze = {
  inputs = 2,
  build = function(_, x, axes) return unsqueeze(x, arguments.list(axes)) end,
  before = {
    opset = 13,
    attributes = { axes = required "list" },
    build = function(attributes, x) return unsqueeze(x, attributes.axes) end,
  },
}

onnx.Transpose = {
  attributes = { perm = optional "list" },
  build = function(attributes, x)
    local reversed = list.map(x:bare_shape(), function(_, axis) return -axis end)
    return x:permute(arguments.axes(attributes.perm or reversed, x:dim()))
  end,
}

onnx.Expand = {
  inputs = 2,
  build = function(_, x, shape)
    local wanted = shapes.check("expand", arguments.shape(shape))
    return x:expand(shapes.broadcast(x:bare_shape(), wanted) or wanted)
  end,
}

onnx.Tile = {
  inputs = 2,
  build = function(_, x, repeats) return x:tile(arguments.shape(repeats)) end,
  before = {
    opset = 6,
    inputs = 3,
    build = function(_, x, count, axis)
      return x:tile(list.with(list.filled(x:dim(), 1), arguments.axis(axis:item(), x:dim()), count:item()))
    end,
  },
}

onnx.Concat = {
  optional = math.huge,
  attributes = { axis = 1 },
  build = function(attributes, ...)
    -- Exporters give an empty part any shape.
    local parts = list.filter({ ... }, function(part) return dimensions.count(part) ~= 0 end)
    parts = #parts > 0 and parts or { ... }
    return slicing.concat(parts, arguments.axis(attributes.axis, parts[1]:dim()))
  end,
}

onnx.Split = {
  optional = 1,
  outputs = math.huge,
  attributes = { axis = 0, split = optional "list", num_outputs = optional "number" },
  build = function(attributes, x, given)
    local axis = arguments.axis(attributes.axis, x:dim())
    local lengths = given and given:numel() > 0 and arguments.sizes(given) or attributes.split
    if lengths then return x:split(lengths, axis) end
    local total, each = x:bare_size(axis), shapes.pieces(x:bare_size(axis), attributes.outputs)
    local function even(done) return sizes.max(sizes.min(each, total - done * each), 0) end
    return x:split(list.map(list.range(0, attributes.outputs - 1), even), axis)
  end,
}

local function slice(x, starts, ends, axes, steps)
  axes = axes or list.range(0, #starts - 1)
  if #ends ~= #starts or #axes ~= #starts or #(steps or starts) ~= #starts then
    errors.raise "the starts, ends, axes and steps differ in number"
  end
  for index, axis in ipairs(arguments.axes(axes, x:dim())) do
    local step = steps and steps[index] or 1
    x = dimensions.slice(x, axis, { first = starts[index], stop = ends[index], step = step, keeps_first = true })
  end
  return x
end

onnx.Slice = {
  inputs = 3,
  optional = 2,
  build = function(_, x, starts, ends, axes, steps)
    return slice(x, arguments.sizes(starts), arguments.sizes(ends), arguments.list(axes), arguments.list(steps))
  end,
  before = {
    opset = 10,
    attributes = { starts = required "list", ends = required "list", axes = optional "list" },
    build = function(attributes, x) return slice(x, attributes.starts, attributes.ends, attributes.axes) end,
  },
}

local PAD_MODES = { constant = "constant", reflect = "reflect", edge = "replicate", wrap = "circular" }
local PAD_MODE = one_of("constant", "reflect", "edge", "wrap")

local function pad(x, amounts, mode, value, axes)
  local before, after = list.filled(x:dim(), 0), list.filled(x:dim(), 0)
  axes = arguments.axes(axes, x:dim())
  if #amounts ~= 2 * #axes then errors.raise("%d axes need %d pads, got %d", #axes, 2 * #axes, #amounts) end
  for index, axis in ipairs(axes) do
    before[axis], after[axis] = amounts[index], amounts[#axes + index]
  end
  return padding.pad(x, before, after, PAD_MODES[mode], value)
end

onnx.Pad = {
  inputs = 2,
  optional = 2,
  attributes = { mode = PAD_MODE },
  build = function(attributes, x, amounts, value, axes)
    return pad(
      x,
      arguments.sizes(amounts),
      attributes.mode,
      value and value:numel() > 0 and value,
      arguments.list(axes)
    )
  end,
  before = {
    opset = 11,
    attributes = { mode = PAD_MODE, pads = {}, paddings = optional "list", value = 0 },
    build = function(attributes, x)
      return pad(x, attributes.paddings or attributes.pads, attributes.mode, attributes.value)
    end,
  },
}

onnx.CenterCropPad = {
  inputs = 2,
  attributes = { axes = optional "list" },
  build = function(attributes, x, shape)
    local wanted, amounts = arguments.list(shape), {}
    for index, axis in ipairs(arguments.axes(attributes.axes, x:dim())) do
      local added = check.whole("a size", wanted[index], 0) - x:size(axis)
      amounts[index] = (added < 0 and math.ceil or math.floor)(added / 2)
      amounts[#wanted + index] = added - amounts[index]
    end
    return pad(x, amounts, "constant", 0, attributes.axes)
  end,
}

-- DCR keeps a block's places outermost among the channels, and CRD innermost.
local BLOCKS = { blocksize = required "number", mode = one_of("DCR", "CRD") }

onnx.DepthToSpace = {
  attributes = BLOCKS,
  build = function(attributes, x)
    local size = attributes.blocksize
    if attributes.mode == "CRD" then return x:pixel_shuffle(size) end
    local blocks = x:unflatten(2, { size, size, -1 }):permute { 1, 4, 5, 2, 6, 3 }
    return blocks:reshape { x:bare_size(1), blocks:size(2), x:bare_size(3) * size, x:bare_size(4) * size }
  end,
}

onnx.SpaceToDepth = {
  attributes = BLOCKS,
  build = function(attributes, x)
    local size = attributes.blocksize
    if attributes.mode == "CRD" then return x:pixel_unshuffle(size) end
    return x:unflatten(4, { -1, size }):unflatten(3, { -1, size }):permute({ 1, 4, 6, 2, 3, 5 }):flatten(2, 4)
  end,
}

return onnx
