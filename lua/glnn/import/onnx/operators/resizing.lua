-- Resize, and Upsample before it.
local arguments = require "glnn.import.onnx.arguments"
local array = require "glnn.array"
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local resizing = require "glnn.tensor.methods.resizing"
local schema = require "glnn.import.onnx.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

local one_of, optional = schema.one_of, schema.optional

---@type table<string, glnn.OnnxEntry>
local onnx = {}

---One axis of a resize. The scale is the ratio `to / from`, kept apart so that whole sizes give exact ties.
---@class glnn.OnnxResize
---@field size integer
---@field count integer
---@field from number
---@field to number
---@field is_scaled? boolean # the ratio is a float32 from the file, and so is itself rounded
---@field first? number # the region, as shares of the axis
---@field last? number

---Runtimes divide by a scale in float32, where 6 over 1.2 reaches 5. That decides which pixel is the nearest.
local function unscaled(place, axis)
  return axis.is_scaled and array.to_float32(place / axis.to) or place * axis.from / axis.to
end

local function half_pixel(place, axis) return unscaled(place + 0.5, axis) - 0.5 end

---The result's size before it is rounded.
local function exact_count(axis) return axis.size * axis.to / axis.from end

---@type table<string, fun(place: integer, axis: glnn.OnnxResize): number>
local SOURCES = {
  half_pixel = half_pixel,
  pytorch_half_pixel = function(place, axis) return axis.count > 1 and half_pixel(place, axis) or 0 end,
  tf_half_pixel_for_nn = function(place, axis) return half_pixel(place, axis) + 0.5 end,
  asymmetric = unscaled,
  half_pixel_symmetric = function(place, axis)
    return half_pixel(place, axis) + axis.size / 2 * (1 - axis.count / exact_count(axis))
  end,
  align_corners = function(place, axis) return axis.count > 1 and place * (axis.size - 1) / (axis.count - 1) or 0 end,
  tf_crop_and_resize = function(place, axis)
    local share = axis.count > 1 and place / (axis.count - 1) or 0.5
    return (axis.first + share * (axis.last - axis.first)) * (axis.size - 1)
  end,
}

local ROUNDINGS = {
  round_prefer_floor = function(place) return math.ceil(place - 0.5) end,
  round_prefer_ceil = function(place) return math.floor(place + 0.5) end,
  floor = math.floor,
  ceil = math.ceil,
}

---The product is a float32, in which 10 times 0.7 reaches 7.
local function scaled(size, scale) return array.to_float32(size * scale) end

---@return glnn.OnnxResize
local function by_scale(size, scale)
  if scale ~= scale or scale <= 0 then errors.raise("a scale must be above 0") end
  shapes.check_limits("resize", { sizes.present(size) * scale })
  local is_whole = sizes.is_open(size) and scale % 1 == 0
  local count = is_whole and size * math.floor(scale) or sizes.floor(sizes.apply(scaled, size, scale))
  return { size = size, count = sizes.for_shape(count), from = 1, to = scale, is_scaled = true }
end

---@return glnn.OnnxResize[]
local function by_sizes(extents, counts, policy)
  if policy ~= "stretch" then
    extents, counts = list.map(extents, sizes.fix), list.map(counts, sizes.fix)
  end
  local steps = list.map(extents, function(size, index)
    local count = check.size("a size", counts[index], 0)
    return { size = size, count = count, from = size, to = count }
  end)
  if policy == "stretch" then return steps end
  table.sort(steps, function(a, b) return a.to * b.from < b.to * a.from end)
  local chosen = steps[policy == "not_larger" and 1 or #steps]
  return list.map(
    extents,
    function(size)
      return {
        size = size,
        count = math.floor(size * chosen.to / chosen.from + 0.5),
        from = chosen.from,
        to = chosen.to,
      }
    end
  )
end

---@param step glnn.OnnxResize
---@return glnn.OnnxResize # with plain numbers
local function fixed(step) return sizes.replace(step, sizes.fix) end

---@param attributes table
---@param step glnn.OnnxResize
---@return glnn.Filter
local function filter_of(attributes, step)
  local source = SOURCES[attributes.coordinate_transformation_mode]
  local round = attributes.mode == "nearest"
    and ROUNDINGS[attributes.nearest_mode or step.to < step.from and "ceil" or "floor"]
  local is_open, present = sizes.any_open(step), list.copy(step)
  local function coordinate(place, size, count)
    if is_open then
      present.size, present.count = size, count
      present.from, present.to = step.is_scaled and 1 or size, step.is_scaled and step.to or count
    end
    return round and round(source(place, present)) or source(place, present)
  end
  return {
    kind = attributes.mode == "bilinear" and "linear" or attributes.mode,
    source = coordinate,
    spread = attributes.antialias == 1 and math.max(step.from / step.to, 1) or nil,
    cubic_a = attributes.cubic_coeff_a,
    exclude_outside = attributes.exclude_outside == 1,
  }
end

---Which places of a cropped axis come from within the input.
local function is_inside(step, axis, rank)
  local inside = list.map(
    list.range(0, step.count - 1),
    function(place)
      return math.abs(SOURCES.tf_crop_and_resize(place, step) - (step.size - 1) / 2) <= (step.size - 1) / 2 + 1e-9
    end
  )
  return arguments.along(create.numbers(inside, "bool"), axis, rank)
end

---@param attributes table
---@param input glnn.Tensor
---@param axes integer[]
---@param steps glnn.OnnxResize[]
local function resize(attributes, input, axes, steps)
  local resizes, cropped = {}, {}
  for index = #axes, 1, -1 do
    local step = steps[index]
    local is_cropped = step.first and (step.first ~= 0 or step.last ~= 1)
    if is_cropped or attributes.antialias == 1 then step = fixed(step) end
    if is_cropped or not sizes.equal(step.from, step.to) then
      table.insert(resizes, { axis = axes[index], count = step.count, filter = filter_of(attributes, step) })
    end
    if is_cropped then table.insert(cropped, { step = step, axis = axes[index] }) end
  end
  local x = resizing.axes(input, resizes)
  for _, crop in ipairs(cropped) do
    x = x:where(is_inside(crop.step, crop.axis, x:dim()), attributes.extrapolation_value)
  end
  return promotion.cast(dtypes.is_float(input.dtype) and x or x:round(), input.dtype)
end

local function by_scales(extents, scales)
  if #scales ~= #extents then errors.raise("%d axes need as many scales, got %d", #extents, #scales) end
  return list.map(extents, function(size, index) return by_scale(size, scales[index]) end)
end

local function upsample(attributes, x, scales)
  local meaning = { mode = attributes.mode, coordinate_transformation_mode = "asymmetric" }
  return resize(meaning, x, list.range(1, x:dim()), by_scales(x:bare_shape(), scales))
end

local UPSAMPLE = { mode = one_of("nearest", "linear", "bilinear") }

onnx.Upsample = {
  inputs = 2,
  attributes = UPSAMPLE,
  build = function(attributes, x, scales) return upsample(attributes, x, arguments.list(scales)) end,
  before = {
    opset = 9,
    attributes = schema.extend(UPSAMPLE, { scales = optional "list", height_scale = 1, width_scale = 1 }),
    build = function(attributes, x)
      return upsample(attributes, x, attributes.scales or { 1, 1, attributes.height_scale, attributes.width_scale })
    end,
  },
}

onnx.Resize = {
  optional = 3,
  attributes = {
    antialias = 0,
    axes = optional "list",
    coordinate_transformation_mode = one_of("half_pixel", list.unpack(list.keys(SOURCES))),
    cubic_coeff_a = -0.75,
    exclude_outside = 0,
    extrapolation_value = 0,
    keep_aspect_ratio_policy = one_of("stretch", "not_larger", "not_smaller"),
    mode = one_of("nearest", "linear", "cubic"),
    nearest_mode = one_of("round_prefer_floor", list.unpack(list.keys(ROUNDINGS))),
  },
  build = function(attributes, x, region, scales, wanted)
    local axes = arguments.axes(attributes.axes, x:dim())
    local extents, counts = list.pick(x:bare_shape(), axes), wanted and wanted:numel() > 0 and arguments.shape(wanted)
    local steps = counts and by_sizes(extents, counts, attributes.keep_aspect_ratio_policy)
      or by_scales(extents, arguments.list(scales) or {})
    if attributes.coordinate_transformation_mode == "align_corners" and not counts then
      local function is_exact(step)
        return step.to % 1 == 0 or math.abs(exact_count(fixed(step)) - fixed(step).count) < 1e-4
      end
      local is_whole = tracing.is_constant(scales) or list.all(steps, is_exact)
      arguments.refuse_if_ambiguous(scales, attributes.opset < 19 and not is_whole, "scale with align_corners")
    end
    if attributes.coordinate_transformation_mode == "tf_crop_and_resize" then
      local bounds = arguments.list(region) or {}
      for index, step in ipairs(steps) do
        step.first, step.last = bounds[index] or 0, bounds[#steps + index] or 1
      end
    end
    return resize(attributes, x, axes, steps)
  end,
  before = { opset = 11, inputs = 2, attributes = UPSAMPLE, build = onnx.Upsample.build },
}

return onnx
