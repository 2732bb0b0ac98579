-- Operators that combine or rank the elements along axes.
local addressing = require "glnn.tensor.addressing"
local ascii = require "glnn.base.ascii"
local common = require "glnn.import.tflite.common"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local padding = require "glnn.tensor.methods.padding"
local shapes = require "glnn.base.shapes"

---@type table<string, glnn.TfliteEntry>
local entries = {}

---@param reduce fun(x: glnn.Tensor, axes: integer[], keep: boolean): glnn.Tensor
---@return glnn.TfliteEntry
local function reducer(reduce)
  return {
    inputs = 2,
    attributes = { keep_dims = false },
    build = function(options, x, axes)
      axes = x:dim() > 0 and common.axes(axes, x:dim()) or {}
      return #axes > 0 and reduce(x, axes, options.keep_dims) or x
    end,
  }
end

local METHODS = {
  SUM = "sum",
  REDUCE_ALL = "all",
  REDUCE_ANY = "any",
  REDUCE_MAX = "amax",
  REDUCE_MIN = "amin",
  REDUCE_PROD = "prod",
}

for name, method in pairs(METHODS) do
  entries[name] = reducer(function(x, axes, keep) return x[method](x, axes, keep) end)
end

entries.MEAN = reducer(function(x, axes, keep)
  if dtypes.is_float(x.dtype) then return x:mean(axes, keep) end
  return x:sum(axes, keep):div(shapes.count(list.pick(x:bare_shape(), axes)), { rounding_mode = "trunc" })
end)

for _, kind in ipairs { "max", "min" } do
  entries["ARG_" .. ascii.upper(kind)] = {
    inputs = 2,
    attributes = { output_type = "int32" },
    build = function(_, x, along)
      local axis = common.axis_of(x, along)
      return addressing.extreme(x, kind, axis):squeeze(axis)
    end,
  }
end

entries.TOPK_V2 = {
  inputs = 2,
  moves = 1,
  build = function(_, x, count)
    local values, places = x:topk(common.integer(count, "k"))
    return values, places - 1
  end,
}

entries.CUMSUM = {
  inputs = 2,
  attributes = { exclusive = false, reverse = false },
  build = function(options, x, along)
    local axis = common.axis_of(x, along)
    local none = list.filled(x:dim(), 0)
    if options.reverse then x = x:flip(axis) end
    if options.exclusive and x:bare_size(axis) ~= 0 then
      x = padding.pad(x, list.with(none, axis, 1), list.with(none, axis, -1))
    end
    x = x:cumsum(axis)
    return options.reverse and x:flip(axis) or x
  end,
}

return entries
