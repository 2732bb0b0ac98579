-- Reductions along axes, and running sums.
local addressing = require "glnn.tensor.addressing"
local arguments = require "glnn.import.onnx.arguments"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local padding = require "glnn.tensor.methods.padding"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"

local Tensor = require("glnn.tensor").methods
local cast = promotion.cast

---@type table<string, glnn.OnnxEntry>
local onnx = {}

local function mean(x, axes, keep)
  local count = shapes.count(list.pick(x:bare_shape(), axes))
  if count == 0 then return x:sum(axes, keep) end -- as ONNX Runtime has it; ONNX leaves it undefined
  if dtypes.is_float(x.dtype) then return x:mean(axes, keep) end
  return x:sum(axes, keep):div(count, { rounding_mode = "trunc" })
end

local FORMULAS = {
  ReduceL1 = function(x, ...) return x:abs():sum(...) end,
  ReduceL2 = function(x, ...) return x:norm(2, ...) end,
  ReduceLogSum = function(x, ...) return x:sum(...):log() end,
  ReduceLogSumExp = Tensor.logsumexp,
  ReduceMax = Tensor.amax,
  ReduceMean = mean,
  ReduceMin = Tensor.amin,
  ReduceProd = Tensor.prod,
  ReduceSum = Tensor.sum,
  ReduceSumSquare = function(x, ...) return x:square():sum(...) end,
}
for name, formula in pairs(FORMULAS) do
  onnx[name] = {
    optional = 1,
    attributes = { axes = {}, keepdims = 1, noop_with_empty_axes = 0 },
    build = function(attributes, x, given)
      local axes = arguments.list(given) or attributes.axes
      local chosen = arguments.axes((#axes > 0 or attributes.noop_with_empty_axes ~= 0) and axes or nil, x:dim())
      chosen = list.filter(list.range(1, x:dim()), function(axis) return list.find(chosen, axis) end) -- each once
      return cast(formula(x, chosen, attributes.keepdims ~= 0), x.dtype)
    end,
  }
end

for name, kind in pairs { ArgMax = "max", ArgMin = "min" } do
  onnx[name] = {
    attributes = { axis = 0, keepdims = 1, select_last_index = 0 },
    build = function(attributes, x)
      local axis = arguments.axis(attributes.axis, x:dim())
      local places = cast(addressing.extreme(x, kind, axis, attributes.select_last_index ~= 0), "int64")
      return attributes.keepdims ~= 0 and places or places:squeeze(axis)
    end,
  }
end

local function running(method, identity)
  return {
    inputs = 2,
    attributes = { exclusive = 0, reverse = 0 },
    build = function(attributes, input, given)
      local axis, none = arguments.axis(given:item(), input:dim()), list.filled(input:dim(), 0)
      local function directed(x) return attributes.reverse ~= 0 and x:flip(axis) or x end
      local x = directed(input)
      if attributes.exclusive ~= 0 and x:bare_size(axis) ~= 0 then
        x = padding.pad(x, list.with(none, axis, 1), list.with(none, axis, -1), "constant", identity)
      end
      return cast(directed(method(x, axis)), input.dtype)
    end,
  }
end

onnx.CumSum = running(Tensor.cumsum, 0)
onnx.CumProd = running(Tensor.cumprod, 1)

return onnx
