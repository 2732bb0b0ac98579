-- Operators that read images at coordinates which are data.
local addressing = require "glnn.tensor.addressing"
local arguments = require "glnn.import.onnx.arguments"
local create = require "glnn.tensor.create"
local dimensions = require "glnn.import.dimensions"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local sampling = require "glnn.tensor.methods.sampling"
local schema = require "glnn.import.onnx.schema"
local shapes = require "glnn.base.shapes"
local window_options = require "glnn.tensor.window_options"

local Tensor = require("glnn.tensor").methods
local cast, one_of, required = promotion.cast, schema.one_of, schema.required

---@type table<string, glnn.OnnxEntry>
local onnx = {}

local GRID_MODES = { linear = "bilinear", cubic = "bicubic" }

onnx.GridSample = {
  inputs = 2,
  attributes = {
    align_corners = 0,
    mode = one_of("linear", "nearest", "cubic", "bilinear", "bicubic"),
    padding_mode = one_of("zeros", "border", "reflection"),
  },
  build = function(attributes, x, grid)
    return x:grid_sample(grid, {
      mode = GRID_MODES[attributes.mode] or attributes.mode,
      padding_mode = attributes.padding_mode,
      align_corners = attributes.align_corners ~= 0,
    })
  end,
}

onnx.AffineGrid = {
  inputs = 2,
  attributes = { align_corners = 0 },
  build = function(attributes, theta, size)
    local sizes = shapes.check("AffineGrid", list.slice(arguments.list(size), 3))
    local function column(index) return theta:select(3, index):unsqueeze(list.range(2, #sizes + 1)) end
    local grid = column(#sizes + 1)
    for axis, count in ipairs(sizes) do
      local reach = attributes.align_corners ~= 0 and 1 or 1 - 1 / count
      local shares = create.linspace(-reach, reach, count):reshape(list.with(list.filled(#sizes + 1, 1), axis, count))
      grid = grid + column(#sizes + 1 - axis) * shares
    end
    return cast(grid, theta.dtype)
  end,
}

---0, 1, 2, ... along one axis of regions x rows x columns x samples.
local MOST_ACROSS = 2 ^ 12

local function counting(count, axis)
  shapes.check_count("bins or samples across a region", count, MOST_ACROSS)
  return addressing.positions(list.filled(4, count), axis)
end

local function per_region(numbers) return numbers:reshape { dimensions.count(numbers), 1, 1, 1 } end

---The most samples that any bin needs. It depends on the regions, so it is read back.
local function largest(counts)
  local most = dimensions.count(counts) ~= 0 and counts:amax():item() or 1
  shapes.check_count("samples across a bin", most, MOST_ACROSS)
  return most > 1 and math.floor(most) or 1
end

---How the regions divide into bins along one axis: 2 for rows and 3 for columns.
local function aligned_bins(attributes, regions, axis, count)
  local centred = (attributes.coordinate_transformation_mode or attributes.opset >= 16 and "half_pixel") == "half_pixel"
  local function edge(index)
    return per_region(regions:select(2, index)) * attributes.spatial_scale - (centred and 0.5 or 0)
  end
  local start = edge(4 - axis)
  local length = centred and edge(6 - axis) - start or (edge(6 - axis) - start):maximum(1)
  local width, fixed = length / count, attributes.sampling_ratio > 0 and attributes.sampling_ratio
  local samples = fixed and create.full({}, fixed) or width:ceil()
  return {
    starts = start + counting(count, axis) * width,
    width = width,
    samples = samples,
    most = fixed or largest(samples),
  }
end

---Samples within a pixel of the image read its edge; those further out, and those that a region lacks, read zero.
local function aligned_taps(bins, sample, size)
  local places = bins.starts + (sample + 0.5) * bins.width / bins.samples:maximum(1)
  local counted = places:ge(-1):logical_and(places:le(size)):logical_and(bins.samples:gt(sample))
  return sampling.taps(places:clamp(0, size - 1):where(counted, -2), "bilinear")
end

onnx.RoiAlign = {
  inputs = 3,
  attributes = {
    coordinate_transformation_mode = schema.optional("string", { "half_pixel", "output_half_pixel" }),
    mode = one_of("avg", "max"),
    output_height = 1,
    output_width = 1,
    sampling_ratio = 0,
    spatial_scale = 1,
  },
  build = function(attributes, x, regions, images)
    local rows = aligned_bins(attributes, cast(regions, "float32"), 2, attributes.output_height)
    local columns = aligned_bins(attributes, cast(regions, "float32"), 3, attributes.output_width)
    local is_average, result = attributes.mode == "avg", nil
    local combine = is_average and Tensor.add or Tensor.maximum
    shapes.check_limits("RoiAlign", { rows.most, columns.most, rows.most })
    -- A sample that a region lacks repeats its last one, which leaves a maximum as it is.
    local function limited(sample, bins)
      if is_average then return sample end
      return (bins.samples - 1):minimum(sample):maximum(0)
    end
    local across = aligned_taps(columns, limited(counting(columns.most, 4), columns), x:size(4))
    for row = 0, rows.most - 1 do
      local taps = { aligned_taps(rows, limited(row, rows), x:size(3)), across }
      local samples = sampling.read(x, per_region(images), taps, combine)
      samples = is_average and samples:sum(4) or samples:amax(4)
      result = result and combine(result, samples) or samples
    end
    if is_average then result = result / (rows.samples:maximum(1) * columns.samples:maximum(1)) end
    return cast(assert(result):movedim(4, 2), x.dtype)
  end,
}

---The first pixel of each bin along an axis, and the one past its last.
local function pooled_bins(attributes, x, regions, axis)
  local function edge(index)
    local place = per_region(regions:select(2, index)) * attributes.spatial_scale
    return place:sign() * (place:abs() + 0.5):floor()
  end
  local start, count = edge(5 - axis), attributes.pooled_shape[axis - 1]
  local width, bin = (edge(7 - axis) - start + 1):maximum(1) / count, counting(count, axis)
  local function inside(offset) return (start + offset):clamp(0, x:size(axis + 1)) end
  return inside((bin * width):floor()), inside(((bin + 1) * width):ceil())
end

onnx.MaxRoiPool = {
  inputs = 2,
  attributes = { pooled_shape = required "list", spatial_scale = 1 },
  build = function(attributes, x, regions)
    local top, bottom = pooled_bins(attributes, x, regions, 2)
    local left, right = pooled_bins(attributes, x, regions, 3)
    local function tap(places, limit) return { place = places:minimum(limit - 1), weight = 1 } end
    local down = list.map(list.range(0, largest(bottom - top) - 1), function(row) return tap(top + row, bottom) end)
    local taps = { down, { tap(left + counting(largest(right - left), 4), right) } }
    local maxima = sampling.read(x, per_region(regions:select(2, 1)), taps, Tensor.maximum):amax(4)
    return cast(maxima:where(bottom:gt(top):logical_and(right:gt(left)), 0):movedim(4, 2), x.dtype)
  end,
}

---The taps of a deformable convolution, whose offsets are images x the kernel's axes x coordinates x the result's axes.
local function deformed_taps(frame, offsets)
  local axes = #frame.size
  return list.map(frame.size, function(_, axis)
    local moved = offsets:select(axes + 2, axis)
    local regular = addressing.positions(moved.shape, 1 + axis, frame.dilation[axis])
      + addressing.positions(moved.shape, 1 + axes + axis, frame.stride[axis])
    return sampling.taps(moved + (regular - frame.before[axis]), "bilinear")
  end)
end

onnx.DeformConv = {
  inputs = 3,
  optional = 2,
  attributes = { dilations = {}, group = 1, kernel_shape = {}, offset_group = 1, pads = {}, strides = {} },
  build = function(attributes, x, weight, offsets, bias, mask)
    local frame = window_options.window("DeformConv", x, list.slice(weight.shape, 3), arguments.window(attributes))
    local batch, sizes, kernel = x:size(1), list.slice(offsets.shape, 3), shapes.count(frame.size)
    local images = x:reshape(list.join({ batch * attributes.offset_group, -1 }, list.slice(x.shape, 3)))
    local moves = cast(offsets, "float32"):reshape(list.join({ images:size(1) }, frame.size, { #sizes }, sizes))
    local image = addressing.positions(list.filled(2 * #sizes + 1, images:size(1)), 1)
    local columns = sampling.read(images, image, deformed_taps(frame, moves)):movedim(-1, 2)
    columns = columns:reshape { images:size(1), images:size(2), kernel, -1 }
    if mask then columns = columns * mask:reshape { images:size(1), 1, kernel, -1 } end
    local matrices = weight:flatten(2, -1):unflatten(1, { attributes.group, weight:size(1) / attributes.group })
    local y = matrices:matmul(columns:reshape { batch, attributes.group, -1, shapes.count(sizes) })
    y = y:reshape(list.join({ batch, -1 }, sizes))
    return cast(bias and y + arguments.along(bias, 2, y:dim()) or y, x.dtype)
  end,
}

return onnx
