-- Reductions along axes, and running sums.
local addressing = require "glnn.tensor.addressing"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

---@class glnn.Tensor
local Tensor = class.methods

---@alias glnn.Keepdim boolean|{ keepdim: boolean } # whether the axes stay, with size one

---Runs `formula`, which keeps the axes, and then drops them unless they are to stay.
---@param what string
---@param x glnn.Tensor
---@param axes? integer|integer[]
---@param keepdim? glnn.Keepdim
---@param formula fun(axes: integer[], count: integer): glnn.Tensor
---@return glnn.Tensor
local function over(what, x, axes, keepdim, formula)
  local shape = class.value(x, what).shape
  local chosen = shapes.axes(what, axes or list.range(1, #shape), #shape)
  local result = formula(chosen, shapes.count(list.pick(shape, chosen)))
  return check.flag(what, "keepdim", keepdim, false) and result or result:squeeze(chosen)
end

local function reduce(kind, x, axes) return tracing.apply("reduce", { x }, { kind = kind, axes = axes }) end

---The ReLU changes no value, but makes the gradient at zero 0, as in PyTorch, where the root's own is infinite.
local function root(squares) return squares:relu():sqrt() end

local function plain(what, kind, x, axes, keepdim)
  return over(what, x, axes, keepdim, function(chosen) return reduce(kind, x, chosen) end)
end

---Narrow integers are summed and multiplied as int32.
local function widened(x)
  local dtype = class.value(x).dtype
  return promotion.cast(x, dtypes.facts[dtype].low and "int32" or dtype)
end

local function in_float32(what, tensor, axes, keepdim, formula)
  return over(what, tensor, axes, keepdim, function(chosen, count)
    return promotion.in_float32(tensor, function(x) return formula(x, chosen, count) end)
  end)
end

---Adds up the elements along axes.
---@param axes? integer|integer[] # by default, all
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:sum(axes, keepdim) return plain("sum", "sum", widened(self), axes, keepdim) end

---Multiplies the elements along axes.
---@param axes? integer|integer[] # by default, all
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:prod(axes, keepdim) return plain("prod", "prod", widened(self), axes, keepdim) end

---Gives the largest element along axes.
---@param axes? integer|integer[] # by default, all
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:amax(axes, keepdim) return plain("amax", "max", self, axes, keepdim) end

---Gives the smallest element along axes.
---@param axes? integer|integer[] # by default, all
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:amin(axes, keepdim) return plain("amin", "min", self, axes, keepdim) end

---Tells whether any element along axes is true.
---@param axes? integer|integer[] # by default, all
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:any(axes, keepdim) return plain("any", "sum", Tensor.ne(self, 0):int(), axes, keepdim):gt(0) end

---Tells whether all elements along axes are true.
---@param axes? integer|integer[] # by default, all
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:all(axes, keepdim) return Tensor.logical_not(self):any(axes, keepdim):logical_not() end

---Gives the mean along axes.
---@param axes? integer|integer[] # by default, all
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:mean(axes, keepdim)
  return in_float32("mean", self, axes, keepdim, function(x, chosen, count) return reduce("sum", x, chosen) / count end)
end

---Gives log(sum(exp(x))) along axes, without overflow.
---@param axes? integer|integer[] # by default, all
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:logsumexp(axes, keepdim)
  return in_float32("logsumexp", self, axes, keepdim, function(x, chosen)
    local largest = reduce("max", x, chosen):clamp(-3e38, 3e38)
    return reduce("sum", (x - largest):exp(), chosen):log() + largest
  end)
end

---Gives the p-norm along axes.
---@param p? number # 2 by default
---@param axes? integer|integer[] # by default, all
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:norm(p, axes, keepdim)
  p = check.type("norm: p", p or 2, "number")
  return in_float32("norm", self, axes, keepdim, function(x, chosen)
    if p == 2 then return root(reduce("sum", x:square(), chosen)) end
    if p == 0 then return reduce("sum", x:ne(0):to(x.dtype), chosen) end
    if p == 1 then return reduce("sum", x:abs(), chosen) end
    if math.abs(p) == math.huge then return reduce(p > 0 and "max" or "min", x:abs(), chosen) end
    return reduce("sum", x:abs():relu() ^ p, chosen):relu() ^ (1 / p)
  end)
end

---Gives the variance along axes.
---@param axes? integer|integer[] # by default, all
---@param options? { keepdim: boolean?, correction: number? } # divides by count - correction (1 by default)
---@return glnn.Tensor
function Tensor:var(axes, options)
  options = check.options("var", options, { "keepdim", "correction" })
  return in_float32(
    "var",
    self,
    axes,
    options.keepdim,
    function(x, chosen, count)
      return reduce("sum", (x - x:mean(chosen, true)):square(), chosen)
        / sizes.max(count - (options.correction or 1), 0)
    end
  )
end

---Gives the standard deviation along axes.
---@param axes? integer|integer[] # by default, all
---@param options? { keepdim: boolean?, correction: number? } # as for var
---@return glnn.Tensor
function Tensor:std(axes, options) return root(Tensor.var(self, axes, options)) end

local function place_of(kind, x, axis, keepdim)
  if not axis then return place_of(kind, Tensor.flatten(x), 1, keepdim) end
  axis = check.whole("arg" .. kind .. ": the axis", axis)
  return over("arg" .. kind, x, axis, keepdim, function(chosen) return addressing.extreme(x, kind, chosen[1]) + 1 end)
end

---Gives the index of the first largest element along an axis or, without one, of the flattened tensor.
---@param axis? integer
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:argmax(axis, keepdim) return place_of("max", self, axis, keepdim) end

---Gives the index of the first smallest element along an axis or, without one, of the flattened tensor.
---@param axis? integer
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor
function Tensor:argmin(axis, keepdim) return place_of("min", self, axis, keepdim) end

local function extreme(kind, x, axis, keepdim)
  if class.unwrap(axis) then return Tensor[kind .. "imum"](x, axis) end
  local values = plain(kind, kind, x, axis, keepdim)
  if type(axis) ~= "number" then return values end
  return values, place_of(kind, x, axis, keepdim)
end

---Gives the largest element or, along one axis, the largest elements and their indices.
---@param axis? integer|integer[]
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor values
---@return glnn.Tensor? indices
function Tensor:max(axis, keepdim) return extreme("max", self, axis, keepdim) end

---Gives the smallest element or, along one axis, the smallest elements and their indices.
---@param axis? integer|integer[]
---@param keepdim? glnn.Keepdim
---@return glnn.Tensor values
---@return glnn.Tensor? indices
function Tensor:min(axis, keepdim) return extreme("min", self, axis, keepdim) end

---@param name "cumsum"|"cumprod"
---@param tensor glnn.Tensor
---@param axis? integer
---@return glnn.Tensor
local function running(name, tensor, axis)
  local x = widened(tensor)
  local attributes = { axis = shapes.axis(name, axis or -1, x:dim()) }
  local computed = dtypes.facts[x.dtype].size < 4 and dtypes.computed(x.dtype) or x.dtype
  return promotion.cast(tracing.apply(name, { promotion.cast(x, computed) }, attributes), x.dtype)
end

---Gives the running sum along an axis.
---@param axis? integer # the last by default
---@return glnn.Tensor
function Tensor:cumsum(axis) return running("cumsum", self, axis) end

---Gives the running product along an axis.
---@param axis? integer # the last by default
---@return glnn.Tensor
function Tensor:cumprod(axis) return running("cumprod", self, axis) end

---Tells whether two tensors have the same shape and elements.
---@param other glnn.Tensor
---@return boolean
function Tensor:equal(other)
  return shapes.equal(class.value(self, "equal").shape, class.value(other, "equal").shape)
    and self:eq(other):all():item()
end

---Tells whether every element is within atol + rtol * |other| of the other's.
---@param other glnn.Operand
---@param options? { rtol: number?, atol: number? } # 1e-5 and 1e-8 by default
---@return boolean
function Tensor:allclose(other, options)
  options = check.options("allclose", options, { "rtol", "atol" })
  local distance = (Tensor.float(self) - other):abs()
  local near = distance:le(Tensor.abs(other --[[@as glnn.Tensor]]) * (options.rtol or 1e-5) + (options.atol or 1e-8))
  return near:logical_and(distance:lt(math.huge)):logical_or(self:eq(other)):all():item()
end
