-- T5's bias of attention's scores, by the distance from a query to a key. Far distances share buckets.
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"

local MOST_DISTANCE = 2 ^ 16

---Half of the buckets hold one distance each, and the others grow by a constant ratio.
---@param distance integer
---@param buckets integer
---@param farthest integer
---@return integer
local function bucket_of(distance, buckets, farthest)
  local exact = math.floor(buckets / 2)
  if distance < exact then return distance end
  local steps = math.log(distance / exact) / math.log(farthest / exact) * (buckets - exact)
  return math.min(exact + math.floor(steps + 1e-9), buckets - 1) -- a bucket's first distance must not round down
end

local RelativeBias = glnn.nn.Module "RelativeBias" --[[@as any]]

---@param weights glnn.Weights
---@param heads integer
---@param buckets integer
---@param farthest integer # all beyond this distance are alike
---@param sees_ahead boolean # half of the buckets are for keys after the query
function RelativeBias:init(weights, heads, buckets, farthest, sees_ahead)
  self.weight = weights:tensor("weight", { buckets, heads })
  local each_way = sees_ahead and math.floor(buckets / 2) or buckets
  if each_way < 2 or farthest <= each_way / 2 or farthest > MOST_DISTANCE then
    errors.unsupported("relative attention: %d buckets for distances up to %d", buckets, farthest)
  end
  self.farthest = farthest
  self._buckets = list.map(list.range(-farthest, farthest), function(ahead)
    if ahead <= 0 then return bucket_of(-ahead, each_way, farthest) end
    return sees_ahead and each_way + bucket_of(ahead, each_way, farthest) or 0
  end)
end

---@param queries glnn.Tensor # their places
---@param keys glnn.Tensor
---@return glnn.Tensor # heads x queries x keys
function RelativeBias:forward(queries, keys)
  local by_distance = glnn.tensor(self._buckets, { dtype = "int32" }):embedding(self.weight)
  local ahead = (keys:unsqueeze(1) - queries:unsqueeze(2)):clamp(-self.farthest, self.farthest)
  return (ahead + self.farthest):embedding(by_distance):permute(3, 1, 2)
end

return RelativeBias
