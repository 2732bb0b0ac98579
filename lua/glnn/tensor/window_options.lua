-- Reads the options that convolutions and pools share, for tensors of batch x channels x spatial axes.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local window = lazy.require "glnn.ops.window"

local window_options = {}

---@alias glnn.Sizes integer|integer[] # one for all spatial axes, or one for each

---"same" gives ceil(size / stride) results, with an odd amount's extra place after; "same_lower" puts it before.
---@alias glnn.Padding glnn.Sizes|"valid"|"same"|"same_lower"|{ before: integer[], after: integer[] }

---@param what string
---@param given glnn.Sizes
---@param axes integer
---@param least? integer
---@return integer[]
function window_options.per_axis(what, given, axes, least)
  if type(given) ~= "table" or sizes.is_open(given) then return list.filled(axes, check.size(what, given, least)) end
  if #given ~= axes then errors.raise("%s needs one number or a list of %d, got %d", what, axes, #given) end
  return list.map(given, function(size) return check.size(what, size, least) end)
end

---@param what string
---@param padding? glnn.Padding # not a word
---@param axes integer
---@param least? integer
---@return integer[] before
---@return integer[] after
function window_options.padding(what, padding, axes, least)
  local sides = type(padding) == "table" and padding.before and padding
    or { before = padding or 0, after = padding or 0 }
  return window_options.per_axis(what .. ": padding", sides.before, axes, least),
    window_options.per_axis(what .. ": padding", sides.after, axes, least)
end

---@param what string
---@param x glnn.Tensor
---@param size integer[]
---@param options { stride: glnn.Sizes?, dilation: glnn.Sizes?, padding: glnn.Padding? }
---@return glnn.Window
function window_options.window(what, x, size, options)
  local padding = options.padding
  local result = {
    size = window_options.per_axis(what .. ": the window's size", size, #size, 1),
    stride = window_options.per_axis(what .. ": stride", options.stride or 1, #size, 1),
    dilation = window_options.per_axis(what .. ": dilation", options.dilation or 1, #size, 1),
  }
  result = sizes.replace(result, sizes.fix)
  local named = type(padding) == "string"
    and check.choice(what .. ": padding", padding, { "valid", "same", "same_lower" })
  result.before, result.after = window_options.padding(what, not named and padding or 0, #size, 0)
  for axis = 1, named and named ~= "valid" and #size or 0 do
    local extent, stride = x:bare_size(axis + 2), result.stride[axis]
    local total = sizes.max((shapes.pieces(extent, stride) - 1) * stride + window.reach(result, axis) - extent, 0)
    result.before[axis] = named == "same" and sizes.quotient(total, 2) or shapes.pieces(total, 2)
    result.after[axis] = total - result.before[axis]
  end
  for axis = 1, #size do
    shapes.check_limits(what, {
      result.before[axis] + result.after[axis] + 1.0 * result.size[axis] * result.dilation[axis] + result.stride[axis],
    })
  end
  return result
end

---Runs `body` on a batch, adding and removing that axis if `x` is one image.
---@param what string
---@param x glnn.Tensor
---@param axes integer # spatial ones
---@param body fun(batch: glnn.Tensor): glnn.Tensor, glnn.Tensor?
---@return glnn.Tensor
---@return glnn.Tensor?
function window_options.batched(what, x, axes, body)
  local shape = class.value(x, what).shape
  if axes < 1 or axes > 3 then errors.unsupported("%s over %d spatial axes: it takes 1 to 3", what, axes) end
  if #shape == axes + 2 then return body(x) end
  if #shape ~= axes + 1 then
    errors.raise("%s: expected batch x channels and %d spatial axes, got %s", what, axes, shapes.format(shape))
  end
  local values, indices = body(x:unsqueeze(1))
  if indices then return values:squeeze(1), indices:squeeze(1) end
  return values:squeeze(1)
end

return window_options
