-- Rotary embedding, for layers and for imported operators alike. Each pair of the first features of the last axis turns
-- by its own angle, and any features after those stay as they are. An interleaved pair is two neighbours, and any other
-- is one feature from each half.
local create = require "glnn.tensor.create"
local slicing = require "glnn.tensor.methods.slicing"

local rotation = {}

---@alias glnn.Rotation fun(x: glnn.Tensor): glnn.Tensor

---A pair (a, b) becomes (a cos - b sin, b cos + a sin). With a minus on a's sine, both are the same formula.
---@param numbers glnn.Tensor # ... x pairs
---@param axis integer # along a pair
---@return glnn.Tensor
local function signed(numbers, axis)
  return numbers:unsqueeze(axis) * create.numbers({ -1, 1 }, numbers.dtype, axis == -1 and { 2 } or { 2, 1 })
end

---@param cosines glnn.Tensor
---@param sines glnn.Tensor # signed
---@param axis integer
---@return glnn.Rotation
local function rotating(cosines, sines, axis)
  local pair_shape = { sines:size(-2), sines:size(-1) }
  local turned = pair_shape[1] * pair_shape[2]
  local function turn(x)
    local paired = x:unflatten(-1, pair_shape)
    return (paired * cosines + paired:flip(axis) * sines):flatten(-2)
  end
  return function(x)
    if x:size(-1) == turned then return turn(x) end
    local parts = x:split({ turned, x:size(-1) - turned }, -1)
    return slicing.concat({ turn(parts[1]), parts[2] }, -1)
  end
end

---@param cosines glnn.Tensor # ... x pairs, to broadcast against what is turned
---@param sines glnn.Tensor
---@param is_interleaved? boolean
---@return glnn.Rotation
function rotation.by_tables(cosines, sines, is_interleaved)
  local axis = is_interleaved and -1 or -2
  return rotating(cosines:unsqueeze(axis), signed(sines, axis), axis)
end

---@param places glnn.Tensor # floats, to broadcast against all but the last axis of what is turned
---@param frequencies glnn.Tensor # of each pair
---@param options { interleaved: boolean?, gain: number? }
---@return glnn.Rotation
function rotation.by_places(places, frequencies, options)
  local axis, gain = options.interleaved and -1 or -2, options.gain
  local angles = places:unsqueeze(-1):unsqueeze(-1) * signed(frequencies, axis)
  local cosines, sines = angles:cos(), angles:sin()
  return rotating(gain and cosines * gain or cosines, gain and sines * gain or sines, axis)
end

return rotation
