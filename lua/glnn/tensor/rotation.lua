-- Rotary embedding, for layers and for imported operators alike.
local create = require "glnn.tensor.create"
local slicing = require "glnn.tensor.methods.slicing"

---Makes a function that turns each pair of the first features of the last axis by its own angle. There are as many
---pairs as angles, and the features after them stay as they are.
---@param angles { cosines: glnn.Tensor, sines: glnn.Tensor } # ... x pairs, to broadcast against what is turned
---@param is_interleaved? boolean # a pair is two neighbours, and not one feature from each half
---@return fun(x: glnn.Tensor): glnn.Tensor
return function(angles, is_interleaved)
  local count, axis = angles.cosines:size(-1), is_interleaved and -1 or -2
  -- A pair (a, b) becomes (a cos - b sin, b cos + a sin). With a minus on a's sine, both are the same formula.
  local signs = create.numbers({ -1, 1 }, angles.sines.dtype, is_interleaved and { 2 } or { 2, 1 })
  local cosines, sines = angles.cosines:unsqueeze(axis), angles.sines:unsqueeze(axis) * signs
  local function turn(x)
    local paired = x:unflatten(-1, is_interleaved and { count, 2 } or { 2, count })
    return (paired * cosines + paired:flip(axis) * sines):flatten(-2)
  end
  return function(x)
    local still = x:size(-1) - 2 * count
    if still == 0 then return turn(x) end
    local parts = x:split({ 2 * count, still }, -1)
    return slicing.concat({ turn(parts[1]), parts[2] }, -1)
  end
end
