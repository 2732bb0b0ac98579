-- What the families of entries share: fused activations, and reading the inputs that decide shapes.
local array = require "glnn.array"
local check = require "glnn.base.check"
local dimensions = require "glnn.import.dimensions"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local common = {}

---@type table<string, fun(x: glnn.Tensor): glnn.Tensor>
common.ACTIVATIONS = {
  NONE = function(x) return x end,
  RELU = function(x) return x:relu() end,
  RELU_N1_TO_1 = function(x) return x:clamp(-1, 1) end,
  RELU6 = function(x) return x:relu6() end,
  TANH = function(x) return x:tanh() end,
}

---Gives an entry a fused activation. Only clamps are taken: TFLite's own kernels disagree on the others.
---@param entry glnn.TfliteEntry
---@return glnn.TfliteEntry
function common.activated(entry)
  local build = entry.build
  entry.attributes, entry.choices = entry.attributes or {}, entry.choices or {}
  entry.attributes.fused_activation_function = "NONE"
  entry.choices.fused_activation_function = { "NONE", "RELU", "RELU_N1_TO_1", "RELU6" }
  function entry.build(options, ...)
    local activate = common.ACTIVATIONS[options.fused_activation_function]
    return activate(build(options, ...))
  end
  return entry
end

---@param tensor glnn.Tensor
---@param what string
---@param count? integer
local function check_count(tensor, what, count)
  if tensor:numel() > dimensions.MOST_NUMBERS or count and tensor:numel() ~= count then
    errors.raise("%s needs %s numbers, got %d", what, count or "a few", tensor:numel())
  end
end

---The elements of a small tensor, such as a shape or a list of axes.
---@param tensor glnn.Tensor
---@param what string
---@param count? integer # how many there must be
---@return any[]
function common.numbers(tensor, what, count)
  check_count(tensor, what, count)
  return array.to_list(tracing.read(tensor, what))
end

---The same for sizes, which stay open unless they are 1 or less.
---@param tensor glnn.Tensor
---@param what string
---@param count? integer
---@param least? integer
---@return glnn.Size[]
function common.sizes(tensor, what, count, least)
  check_count(tensor, what, count)
  return list.map(dimensions.read_shape(tensor, what), function(size) return check.size(what, size, least) end)
end

---@param tensor glnn.Tensor
---@param what string
---@param count? integer
---@param least? integer
---@return integer[]
function common.integers(tensor, what, count, least)
  return list.map(common.numbers(tensor, what, count), function(number) return check.whole(what, number, least) end)
end

---@param tensor glnn.Tensor
---@param what string
---@param least? integer
---@return integer
function common.integer(tensor, what, least) return common.integers(tensor, what, 1, least)[1] end

---An axis from 1, given one of the file's, which count from 0 or from the end.
---@param axis integer
---@param rank integer
---@return integer
function common.axis(axis, rank)
  if check.whole("the axis", axis) < -rank or axis >= rank then
    errors.raise("there is no axis %d in a tensor of rank %d", axis, rank)
  end
  return axis % rank + 1
end

---The axis of `x`, from 1, that a tensor holds.
---@param x glnn.Tensor
---@param given glnn.Tensor
---@return integer
function common.axis_of(x, given) return common.axis(common.integer(given, "the axis"), x:dim()) end

---The distinct axes, from 1, that a tensor lists.
---@param axes glnn.Tensor
---@param rank integer
---@return integer[]
function common.axes(axes, rank)
  local chosen = {}
  for _, axis in ipairs(common.integers(axes, "the axes")) do
    chosen[common.axis(axis, rank)] = true
  end
  return list.keys(chosen)
end

---@param x glnn.Tensor
---@param rank integer
---@param what? string
---@return glnn.Tensor x
function common.ranked(x, rank, what)
  if x:dim() ~= rank then
    errors.raise("%s needs %d axes, got %s", what or "the input", rank, shapes.format(x.shape))
  end
  return x
end

---A batch of images in the tensor API's layout. The compiler cancels this move and the one back.
---@param x glnn.Tensor
---@param rank? integer # 4 by default
---@return glnn.Tensor
function common.channels_first(x, rank) return common.ranked(x, rank or 4):movedim(-1, 2) end

return common
