-- Pools over windows of batch x channels x spatial axes.
local addressing = require "glnn.tensor.addressing"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"
local window_options = require "glnn.tensor.window_options"

local window = lazy.require "glnn.ops.window"

---@class glnn.Tensor
local Tensor = class.methods

local pooling = {}

---@class glnn.PoolOptions
---@field stride? glnn.Sizes # the window's size by default
---@field padding? glnn.Padding
---@field dilation? glnn.Sizes
---@field ceil_mode? boolean # keeps a last window that overhangs the end
---@field count_include_pad? boolean # averages only; true by default
---@field return_indices? boolean # maxima only; also gives each one's place, from 1, in its flattened image

local OPTIONS = { "stride", "padding", "dilation", "ceil_mode" }

---@param what string
---@param x glnn.Tensor
---@param size glnn.Sizes
---@param options glnn.PoolOptions
---@return glnn.Window
---@return integer[] after # the padding that was asked for, without what the ceiling adds
function pooling.window(what, x, size, options)
  size = window_options.per_axis(what .. ": the window's size", size, x:dim() - 2, 1)
  local frame = window_options.window(
    what,
    x,
    size,
    { stride = options.stride or size, padding = options.padding, dilation = options.dilation }
  )
  local asked = list.slice(frame.after)
  for axis = 1, options.ceil_mode and #size or 0 do
    local start_limit, stride = frame.before[axis] + x:bare_size(axis + 2), frame.stride[axis]
    local room = start_limit + asked[axis] - window.reach(frame, axis)
    -- The last window must start inside the image or the padding before it.
    if sizes.less(shapes.pieces(room, stride) * stride, start_limit) then
      frame.after[axis] = asked[axis] + -room % stride
    end
  end
  return frame, asked
end

local function pool(x, attributes)
  local floats = promotion.cast(x, dtypes.floating(x.dtype))
  return tracing.apply("pool", { floats:movedim(2, -1) }, attributes):movedim(-1, 2)
end

---@param axes integer # spatial ones
---@param input glnn.Tensor
---@param size glnn.Sizes
---@param options? glnn.PoolOptions
---@return glnn.Tensor values
---@return glnn.Tensor? indices
function pooling.maximum(axes, input, size, options)
  local what = ("max_pool%dd"):format(axes)
  options = check.options(what, options, list.join(OPTIONS, { "return_indices" }))
  return window_options.batched(what, input, axes, function(x)
    local frame = pooling.window(what, x, size, options)
    local values = promotion.cast(pool(x, { kind = "max", window = frame }), x.dtype)
    if not options.return_indices then return values end
    return values, pool(x, { kind = "argmax", window = frame }) + 1
  end)
end

---@param axes integer # spatial ones
---@param input glnn.Tensor
---@param size glnn.Sizes
---@param options? glnn.PoolOptions
---@return glnn.Tensor
function pooling.average(axes, input, size, options)
  local what = ("avg_pool%dd"):format(axes)
  options = check.options(what, options, list.join(OPTIONS, { "count_include_pad" }))
  return (
    window_options.batched(what, input, axes, function(x)
      local frame, asked = pooling.window(what, x, size, options)
      local none = list.filled(axes, 0)
      local counted = options.count_include_pad == false and { before = none, after = none }
        or { before = frame.before, after = asked }
      return pool(x, { kind = "average", window = frame, counted = counted })
    end)
  )
end

---Each bin's places, repeated to the length of the longest, or else their weights in its average.
---@return number[]
local function bin_entries(size, count, longest, are_weights)
  local entries = {}
  for bin = 0, count - 1 do
    local first, limit = math.floor(bin * size / count), shapes.pieces((bin + 1) * size, count)
    for place = first, first + longest - 1 do
      local weight = place < limit and 1 / (limit - first) or 0
      entries[#entries + 1] = are_weights and weight or math.min(place, limit - 1)
    end
  end
  return entries
end

---Pools one axis into `count` uneven bins, by gathering each bin's places.
local function pool_bins(x, axis, count, is_average)
  local size = x:bare_size(axis)
  local longest = shapes.pieces(size, count) + 1
  local bins =
    addressing.take(x, create.tabulated({ count, longest }, "int32", bin_entries, size, count, longest, false), axis)
  if not is_average then return bins:amax(axis + 1) end
  local shape = list.join({ count, longest }, list.filled(x:dim() - axis, 1))
  local weights = create.tabulated(shape, "float32", bin_entries, size, count, longest, true)
  return promotion.cast((bins * weights):sum(axis + 1), dtypes.floating(x.dtype))
end

---Pools a batch down to these sizes.
---@param x glnn.Tensor
---@param counts integer[]
---@param is_average boolean
---@return glnn.Tensor
function pooling.adaptive(x, counts, is_average)
  local image, pooled = list.slice(x:bare_shape(), 3), x
  local function divides(size, axis) return not sizes.any_open { size, counts } and size % counts[axis] == 0 end
  if sizes.any_open(image) and shapes.count(counts) == 1 then
    pooled = (is_average and Tensor.mean or Tensor.amax)(x, list.range(3, x:dim()), true)
  elseif list.all(image, divides) then
    local windows = list.map(image, function(size, axis) return size / counts[axis] end)
    pooled = (is_average and pooling.average or pooling.maximum)(#counts, x, windows)
  else
    for axis, count in ipairs(counts) do
      pooled = pool_bins(pooled, axis + 2, count, is_average)
    end
  end
  return tracing.saved_as(pooled, "adaptive_pool", x, { size = counts, average = is_average })
end

local function adaptive(what, axes, input, size, is_average)
  local counts = window_options.per_axis(what .. ": the output size", size, axes, 1)
  return (window_options.batched(what, input, axes, function(x) return pooling.adaptive(x, counts, is_average) end))
end

---Gives the maximum of each window of batch x channels x length.
---@param size glnn.Sizes
---@param options? glnn.PoolOptions
---@return glnn.Tensor values
---@return glnn.Tensor? indices
function Tensor:max_pool1d(size, options) return pooling.maximum(1, self, size, options) end

---Gives the average of each window of batch x channels x length.
---@param size glnn.Sizes
---@param options? glnn.PoolOptions
---@return glnn.Tensor
function Tensor:avg_pool1d(size, options) return pooling.average(1, self, size, options) end

---Gives the maximum of each window of batch x channels x height x width.
---@param size glnn.Sizes
---@param options? glnn.PoolOptions
---@return glnn.Tensor values
---@return glnn.Tensor? indices
function Tensor:max_pool2d(size, options) return pooling.maximum(2, self, size, options) end

---Gives the average of each window of batch x channels x height x width.
---@param size glnn.Sizes
---@param options? glnn.PoolOptions
---@return glnn.Tensor
function Tensor:avg_pool2d(size, options) return pooling.average(2, self, size, options) end

---Gives the maximum of each window of batch x channels x depth x height x width.
---@param size glnn.Sizes
---@param options? glnn.PoolOptions
---@return glnn.Tensor values
---@return glnn.Tensor? indices
function Tensor:max_pool3d(size, options) return pooling.maximum(3, self, size, options) end

---Gives the average of each window of batch x channels x depth x height x width.
---@param size glnn.Sizes
---@param options? glnn.PoolOptions
---@return glnn.Tensor
function Tensor:avg_pool3d(size, options) return pooling.average(3, self, size, options) end

---Averages batch x channels x length down to a given size.
---@param size glnn.Sizes
---@return glnn.Tensor
function Tensor:adaptive_avg_pool1d(size) return adaptive("adaptive_avg_pool1d", 1, self, size, true) end

---Takes maxima over batch x channels x length down to a given size.
---@param size glnn.Sizes
---@return glnn.Tensor
function Tensor:adaptive_max_pool1d(size) return adaptive("adaptive_max_pool1d", 1, self, size, false) end

---Averages batch x channels x height x width down to a given size.
---@param size glnn.Sizes
---@return glnn.Tensor
function Tensor:adaptive_avg_pool2d(size) return adaptive("adaptive_avg_pool2d", 2, self, size, true) end

---Takes maxima over batch x channels x height x width down to a given size.
---@param size glnn.Sizes
---@return glnn.Tensor
function Tensor:adaptive_max_pool2d(size) return adaptive("adaptive_max_pool2d", 2, self, size, false) end

return pooling
