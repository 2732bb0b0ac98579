-- Layers of language models that remember earlier tokens in a state of fixed size, where attention has a cache.
local glnn = require "glnn"
local nn = glnn.nn

local memory = {}

---Reads a recurrent state, which holds zeros at the start of a text.
---@param state glnn.State
---@param position glnn.Tensor|integer # of the first new token, from 1
---@return glnn.Tensor
function memory.recall(state, position)
  if type(position) == "number" then return position == 1 and glnn.zeros(state.shape) or state:read() end
  return state:read():where(glnn.ne(position --[[@as glnn.Tensor]], 1), 0)
end

local Convolution = nn.Module "CausalConvolution" --[[@as any]]

function Convolution:init(weights, channels, taps, has_bias)
  self.taps = taps
  self.weight = weights:tensor("weight", weights.format == "gguf" and { channels, taps } or { channels, 1, taps })
  self.bias = has_bias and weights:tensor("bias", { channels }) or nil
  self._past = taps > 1 and weights:recurrent_state { taps - 1, channels } or nil
end

function Convolution:forward(x, position)
  local tokens, by_tap = x:bare_size(1), self.weight:reshape({ -1, self.taps }):t()
  local sum = x * by_tap:select(1, self.taps)
  local past = self._past --[[@as glnn.State?]]
  if past then
    local joined = glnn.concat({ memory.recall(past, position), x }, 1)
    for tap = 1, self.taps - 1 do
      sum = sum + joined:narrow(1, tap, tokens) * by_tap:select(1, tap)
    end
    past:write(joined:narrow(1, tokens + 1, self.taps - 1))
  end
  return self.bias and sum + self.bias or sum
end

---Filters each channel over its last few tokens. `layer(x, position)` takes tokens x channels.
---@type fun(weights: glnn.Weights, channels: integer, taps: integer, has_bias?: boolean): glnn.Module
memory.Convolution = Convolution

return memory
