-- Takes values apart, for the rules that match them. Each function gives nothing if a value is not of its form.
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"

local patterns = {}

local is, record = ops.is, ops.record

---@param value? glnn.Value
---@param name string # of its operator
---@return glnn.Value? ...
function patterns.operands(value, name)
  if value and is(value, name) then return list.unpack(value.inputs) end
end

---Splits `x op constant` where the constant has one number for each channel, or for all.
---@param value glnn.Value
---@param name "add"|"mul"
---@return glnn.Value? x
---@return glnn.Value? constant # as a list
function patterns.per_channel(value, name)
  if not is(value, name) or not dtypes.is_float(value.dtype) then return nil end
  local x, constant = list.unpack(value.inputs)
  if x.constant then
    x, constant = constant, x
  end
  local count = shapes.count(constant.shape)
  local per_channel = constant.constant and count == (constant.shape[#constant.shape] or 1)
  if not per_channel or x.dtype ~= value.dtype or not shapes.equal(x.shape, value.shape) then return nil end
  return x, record("reshape", { constant }, { shape = { count } })
end

return patterns
