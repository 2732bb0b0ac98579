-- Resizing, one axis at a time. Coordinates and weights are worked out on the host, so a tie between two pixels falls
-- the same way on every GPU.
local addressing = require "glnn.tensor.addressing"
local array = require "glnn.array"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"
local window_options = require "glnn.tensor.window_options"

---@class glnn.Tensor
local Tensor = class.methods

local resizing = {}

local MOST_TAPS = 60000
local MOST_WEIGHTS = 2 ^ 22
local LONG_AXIS = 2 ^ 16

---With such an axis, a result may have no more elements than a model's output.
local LARGEST_LONG_RESULT = 2 ^ 27

---@class glnn.Filter
---@field kind "nearest"|"linear"|"cubic"|"lanczos"
---@field source fun(place: integer, size: integer, count: integer): number # the coordinate that a place of the result
---comes from, both from 0, when an axis of `size` becomes one of `count`; for "nearest" it is already whole
---@field spread? number # how much wider than usual the filter is, to antialias
---@field cubic_a? number # -0.75 by default
---@field exclude_outside? boolean # drops the taps past an edge, which otherwise repeat it
---@field round? fun(weight: number, largest: number): number # replaces each weight, given the largest of them all

---How many places each kind of filter reaches on either side.
local REACH = { linear = 1, cubic = 2, lanczos = 3 }

local function cubic(distance, a)
  if distance <= 1 then return ((a + 2) * distance - (a + 3)) * distance * distance + 1 end
  return distance < 2 and a * (((distance - 5) * distance + 8) * distance - 4) or 0
end

local function sinc(x) return x == 0 and 1 or math.sin(math.pi * x) / (math.pi * x) end

local function weight_at(filter, distance)
  if filter.kind == "linear" then return math.max(1 - distance, 0) end
  if filter.kind == "cubic" then return cubic(distance, filter.cubic_a or -0.75) end
  return distance < REACH.lanczos and sinc(distance) * sinc(distance / REACH.lanczos) or 0
end

---Appends one place's pairs of index and weight.
local function add_taps(entries, filter, centre, size, taps)
  local first, start, total = math.floor(centre) - taps / 2 + 1, #entries, 0
  for place = first, first + taps - 1 do
    local distance = math.abs(place - centre) / (filter.spread or 1)
    local weight = weight_at(filter, distance)
    local clamped = math.min(math.max(place, 0), size - 1)
    if filter.exclude_outside and clamped ~= place then weight = 0 end
    entries[#entries + 1] = clamped
    entries[#entries + 1] = weight
    total = total + weight
  end
  for index = start + 2, total ~= 0 and #entries or 0, 2 do
    entries[index] = entries[index] / total
  end
end

local function round_weights(entries, round)
  local largest = 0
  for index = 2, #entries, 2 do
    largest = math.max(largest, entries[index])
  end
  for index = 2, #entries, 2 do
    entries[index] = round(entries[index], largest)
  end
end

---The table of a resize: the nearest place, or the taps, for each place of the result.
---@return number[]
local function table_entries(filter, size, count, taps)
  local entries = {}
  for place = 0, count - 1 do
    local centre = filter.source(place, size, count)
    if filter.kind == "nearest" then
      entries[place + 1] = math.min(math.max(centre, 0), size - 1)
    else
      add_taps(entries, filter, centre, size, taps)
    end
  end
  if filter.round then round_weights(entries, filter.round) end
  return entries
end

---How one axis is resized.
---@class glnn.AxisResize
---@field axis integer
---@field count glnn.Size # of the result's places
---@field filter glnn.Filter

---@param filter glnn.Filter
---@return integer
local function count_taps(filter)
  if filter.kind == "nearest" then return 1 end
  return 2 * math.ceil(REACH[filter.kind] * (filter.spread or 1))
end

---@param x glnn.Tensor
---@param resize glnn.AxisResize
---@return glnn.Tensor
local function resize_axis(x, resize)
  local axis, count, filter = resize.axis, resize.count, resize.filter
  local size, taps = x:bare_size(axis), count_taps(filter)
  if filter.kind == "nearest" then
    return addressing.take(x, create.tabulated({ count }, "int32", table_entries, filter, size, count), axis)
  end
  local entries = create.tabulated({ count, taps, 2 }, "float32", table_entries, filter, size, count, taps)
  local inputs = { promotion.cast(x, dtypes.floating(x.dtype)), entries }
  return tracing.apply("resample", inputs, { axis = axis })
end

---Resizes axes in turn. Only "nearest" keeps an integer dtype. All are checked before any has its table, which takes
---long to make.
---@param x glnn.Tensor
---@param resizes glnn.AxisResize[]
---@return glnn.Tensor
function resizing.axes(x, resizes)
  local shape = list.slice(x:bare_shape())
  for _, resize in ipairs(resizes) do
    local size, count, taps = shape[resize.axis], resize.count, count_taps(resize.filter)
    if taps > MOST_TAPS or sizes.less(MOST_WEIGHTS, taps * count) or size == 0 and count ~= 0 then
      errors.unsupported("size: a resize of an axis from %d to %d", size, count)
    end
    shape[resize.axis] = count
    shapes.check_limits("resize", shape)
  end
  -- A large picture may yet be computed in bands, so the device is asked only ahead of a long table.
  if list.any(resizes, function(resize) return sizes.present(resize.count) > LONG_AXIS end) then
    create.check_room("resize", sizes.resolve(shape), x.dtype, x.context)
    shapes.check_count("elements in a resize along a long axis", shapes.count(shape), LARGEST_LONG_RESULT)
  end
  for _, resize in ipairs(resizes) do
    x = resize_axis(x, resize)
  end
  return x
end

local KINDS = {
  nearest = "nearest",
  ["nearest-exact"] = "nearest",
  linear = "linear",
  bilinear = "linear",
  trilinear = "linear",
  bicubic = "cubic",
}

---How many source places PyTorch steps for one of the result, as a fraction.
---@return number from
---@return number to
local function torch_step(options, axes, factor, size, count)
  local mode = options.mode or "nearest"
  -- Where the size stays, or a picture's doubles, PyTorch ignores the factor that led to it.
  local ignores_factor = count == size and (KINDS[mode] == "linear" or options.antialias)
    or mode == "nearest" and axes == 2 and (count == size or count == 2 * size)
  if ignores_factor or not factor then return size, count end
  return 1, factor
end

---@return glnn.Filter
local function torch_filter(options, axes, factor, old_size, new_size)
  local mode = check.choice("interpolate: mode", options.mode or "nearest", list.keys(KINDS))
  if options.antialias and options.align_corners then
    errors.unsupported("antialias with align_corners in interpolate")
  end
  local function source(place, size, count)
    local from, to = torch_step(options, axes, factor, size, count)
    if KINDS[mode] == "nearest" then
      -- PyTorch multiplies in float32, where 33 steps of 1 / 1.1 reach 30. That decides which pixel is the nearest.
      local centre = mode == "nearest" and place or place + 0.5
      return math.floor(array.to_float32(centre * array.to_float32(from / to)))
    end
    if options.align_corners then return place * (size - 1) / math.max(count - 1, 1) end
    return (place + 0.5) * from / to - 0.5
  end
  if not options.antialias then return { kind = KINDS[mode], source = source } end
  -- The number of taps follows the ratio of the sizes.
  local from, to = torch_step(options, axes, factor, sizes.fix(old_size), sizes.fix(new_size))
  local spread = math.max(from / to, 1)
  return { kind = KINDS[mode], source = source, spread = spread, cubic_a = -0.5, exclude_outside = true }
end

---@class glnn.InterpolateOptions
---@field size? glnn.Sizes
---@field scale_factor? number|number[]
---@field mode? "nearest"|"nearest-exact"|"linear"|"bilinear"|"trilinear"|"bicubic"
---@field align_corners? boolean
---@field antialias? boolean

---Resizes the spatial axes of batch x channels x ..., to a size or by a factor.
---@param options glnn.InterpolateOptions
---@return glnn.Tensor
function Tensor:interpolate(options)
  options = check.options("interpolate", options, { "size", "scale_factor", "mode", "align_corners", "antialias" })
  local shape, factors = class.value(self, "interpolate").shape, options.scale_factor
  if #shape < 3 then
    errors.raise("interpolate: expected batch x channels x spatial axes, got %s", shapes.format(shape))
  end
  if (options.size == nil) == (factors == nil) then errors.raise("interpolate: give either size or scale_factor") end
  local counts = options.size and window_options.per_axis("interpolate: size", options.size, #shape - 2, 1)
  local resizes = {}
  for axis = #shape, 3, -1 do
    local factor = factors
      and check.type("interpolate: scale_factor", type(factors) == "table" and factors[axis - 2] or factors, "number")
    local size = shape[axis]
    local count = counts and counts[axis - 2]
      or check.size("interpolate: the scaled size", sizes.floor(size * factor), 1)
    local filter = torch_filter(list.copy(options), #shape - 2, factor, size, count)
    table.insert(resizes, { axis = axis, count = count, filter = filter })
  end
  local call = list.copy(options)
  call.size = counts
  call.scale_factor = type(factors) == "table" and list.slice(factors) or factors
  return tracing.saved_as(resizing.axes(self, resizes), "interpolate", self, call)
end

---Resizes the spatial axes of batch x channels x ... to a size; short for interpolate.
---@param size glnn.Sizes|glnn.InterpolateOptions
---@param options? glnn.InterpolateOptions
---@return glnn.Tensor
function Tensor:resize(size, options)
  if type(size) == "table" and #size == 0 and not sizes.is_open(size) then return Tensor.interpolate(self, size) end
  local given = check.options("resize", options, { "mode", "align_corners", "antialias" })
  return Tensor.interpolate(
    self,
    { size = size, mode = given.mode, align_corners = given.align_corners, antialias = given.antialias }
  )
end

return resizing
