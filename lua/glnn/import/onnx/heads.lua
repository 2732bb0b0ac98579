-- What the attention operators of both domains share. Tensors are batch x heads x sequence x features.
local addressing = require "glnn.tensor.addressing"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local promotion = require "glnn.tensor.promotion"
local rotation = require "glnn.tensor.rotation"
local slicing = require "glnn.tensor.methods.slicing"

local heads = {}

---Splits batch x sequence x all the heads' features. A tensor of rank 4 is split already.
---@param x glnn.Tensor
---@param count? integer
---@return glnn.Tensor
function heads.split(x, count)
  if x:dim() == 4 then return x end
  if not count then errors.raise "an input of rank 3 needs the number of its heads" end
  return x:unflatten(3, { count, x:size(3) / count }):transpose(2, 3)
end

---@param x glnn.Tensor
---@return glnn.Tensor # batch x sequence x all the heads' features
function heads.merge(x) return x:transpose(2, 3):flatten(3, 4) end

---Appends to a cache, if there is one.
---@param past? glnn.Tensor
---@param x glnn.Tensor
---@return glnn.Tensor
function heads.after(past, x) return past and slicing.concat({ past, x }, 3) or x end

---One mask that hides what either does. A mask is booleans that allow, or floats to add.
---@param a? glnn.Tensor
---@param b? glnn.Tensor
---@return glnn.Tensor?
function heads.both(a, b)
  if not a or not b then return a or b end
  if a.dtype == "bool" then return b.dtype == "bool" and a:logical_and(b) or b:where(a, -math.huge) end
  return b.dtype == "bool" and a:where(b, -math.huge) or a + b
end

---A number for each sequence of a batch, shaped to broadcast against scores.
---@param numbers glnn.Tensor
---@return glnn.Tensor
function heads.per_sequence(numbers) return numbers:reshape { -1, 1, 1, 1 } end

---0, 1, 2, ... for the keys, shaped to broadcast against scores.
---@param keys glnn.Tensor
---@return glnn.Tensor
function heads.key_places(keys) return addressing.positions({ 1, 1, 1, keys:bare_size(3) }, 4) end

---How far each key is ahead of each query.
---@param queries glnn.Tensor
---@param keys glnn.Tensor
---@param start glnn.Size|glnn.Tensor # the first query's place among the keys, from 0
---@return glnn.Tensor
function heads.ahead(queries, keys, start)
  return heads.key_places(keys) - addressing.positions({ 1, 1, queries:bare_size(3), 1 }, 3) - start
end

---Rotates pairs of each head's first features, as many as there are angles.
---@param x glnn.Tensor
---@param cosines glnn.Tensor # batch or 1 x sequence x pairs
---@param sines glnn.Tensor
---@param is_interleaved boolean # a pair is two neighbours, and not one feature from each half
---@return glnn.Tensor
function heads.rotate(x, cosines, sines, is_interleaved)
  local rotate = rotation.by_tables(cosines:unsqueeze(2), sines:unsqueeze(2), is_interleaved)
  return promotion.cast(rotate(x), x.dtype)
end

---ONNX lets a mask be of any numbers.
---@param mask? glnn.Tensor
---@return glnn.Tensor?
function heads.as_mask(mask)
  if not mask or mask.dtype == "bool" or dtypes.is_float(mask.dtype) then return mask end
  return promotion.cast(mask, "float32")
end

return heads
