-- A quantized model computes in floats, and snaps each result to a grid of steps. Here are the rules that make and
-- merge those snaps, and the test for a result that fits in a byte.
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local ops = require "glnn.ops"

local is, record = ops.is, ops.record

local grids = {}

---Within these scales, neither a step nor its reciprocal leaves the normal floats.
local SMALLEST_SCALE, LARGEST_SCALE = 1e-30, 1e30

---Beyond this step, floats are too coarse for the way that shaders/storage/grid.glsl packs bytes.
local FARTHEST_BYTE = 512

---A quotient this close to a half might round one way on the host and the other on the device.
local NEAR_TIE = 0.1

---@class glnn.StepGrid
---@field scale number
---@field lowest integer # step
---@field highest integer

---@param value glnn.Value
---@return glnn.StepGrid? # if it is a snap with one grid for all its elements
local function grid_of(value)
  if not is(value, "snap") then return nil end
  local inputs = value.inputs
  local scale, lowest, highest = ops.number_of(inputs[2]), ops.number_of(inputs[3]), ops.number_of(inputs[4])
  if not (scale and lowest and highest) then return nil end
  local is_usual = scale >= SMALLEST_SCALE and scale <= LARGEST_SCALE and lowest % 1 == 0 and highest % 1 == 0
  return is_usual and { scale = scale, lowest = lowest, highest = highest } or nil
end

---@param value glnn.Value
---@return glnn.StepGrid? # if it is on a grid of at most 256 steps, near zero
function grids.of_bytes(value)
  local grid = grid_of(value)
  local is_near_zero = grid and math.max(-grid.lowest, grid.highest) <= FARTHEST_BYTE
  return grid and is_near_zero and grid.highest - grid.lowest <= 255 and grid or nil
end

local function are_same_constant(a, b) return a.constant and b.constant and ops.key(a) == ops.key(b) end

---Integers that are only dequantized again need not exist.
---@type glnn.Rule
function grids.skip_integers(value)
  local quantized, scale, zero_point = list.unpack(value.inputs)
  if not (is(value, "dequantize") and is(quantized, "quantize")) then return nil end
  local facts = dtypes.facts[quantized.dtype]
  local same = are_same_constant(scale, quantized.inputs[2]) and are_same_constant(zero_point, quantized.inputs[3])
  if not same or not facts.low then return nil end
  local function step(bound) return record("sub", { ops.scalar(bound, "int32"), zero_point }, { dtype = "float32" }) end
  local inputs = { quantized.inputs[1], scale, step(facts.low), step(facts.high) }
  return record("snap", inputs, { dtype = value.dtype, ties = quantized.attributes.ties })
end

---@param grid glnn.StepGrid
---@param number? number
---@return glnn.Value? # the step that the number is snapped to, unless that is in doubt
local function step_of(grid, number)
  if not number or number ~= number then return nil end
  local quotient = math.min(math.max(number / grid.scale, grid.lowest), grid.highest)
  if math.abs(quotient % 1 - 0.5) < NEAR_TIE then return nil end
  return ops.scalar(math.floor(quotient + 0.5), "float32")
end

---Snapping limits a value anyway, so a ReLU or a clamp before it only moves those limits. NaN snaps to the
---lowest step, so that one has to stay.
---@type glnn.Rule
function grids.absorb_limits(value, is_used_once)
  local grid, limited = grid_of(value), value.inputs[1]
  if not (grid and (is(limited, "relu") or is(limited, "clamp")) and is_used_once(limited)) then return nil end
  local x = limited.inputs[1]
  local low = is(limited, "relu") and 0 or ops.number_of(limited.inputs[2])
  local high = is(limited, "relu") and math.huge or ops.number_of(limited.inputs[3])
  local lowest, highest = step_of(grid, low), step_of(grid, high)
  if not (lowest and highest and low <= high and list.equal(x.shape, limited.shape)) then return nil end
  if not ops.is_number(lowest, grid.lowest) then return nil end
  return record("snap", { x, value.inputs[2], lowest, highest }, value.attributes)
end

---Whether each element of the value is an element of its first input.
---@param value glnn.Value
---@return boolean
local function only_selects(value)
  if not value.operator or value.constant then return false end
  return value.operator.restride ~= nil or is(value, "gather") or is(value, "pool") and value.attributes.kind == "max"
end

---What was snapped to a grid is still on it after being moved about, or padded with zeros.
---@type glnn.Rule
function grids.skip_second_snap(value)
  local grid, origin = grid_of(value), value.inputs[1]
  if not grid then return nil end
  local has_zero = grid.lowest <= 0 and grid.highest >= 0
  while only_selects(origin) or has_zero and is(origin, "pad") and ops.is_number(origin.inputs[2], 0) do
    origin = origin.inputs[1]
  end
  local first = grid_of(origin)
  local is_within = first
    and first.scale == grid.scale
    and first.lowest >= grid.lowest
    and first.highest <= grid.highest
  return is_within and list.equal(value.inputs[1].shape, value.shape) and value.inputs[1] or nil
end

return grids
