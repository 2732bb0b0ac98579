-- A sound, or its spectra, a block at a time, so that a recording of any length takes the same memory.
local capacity = require "glnn.device.capacity"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"

local streams = {}

---Gives the next block, of channels x frames, and nil after the last. There is at least one, which may be empty.
---@alias glnn.Stream fun(): glnn.Tensor?

---Gives `count` frames from the frame `first`, counted from 0, or fewer at the end. No call starts before the last did.
---@alias glnn.StreamReader fun(first: integer, count: integer): glnn.Tensor

---@param blocks glnn.Tensor[]
---@return glnn.Tensor
local function joined(blocks) return blocks[2] and glnn.concat(blocks, 2) or blocks[1] end

---@param blocks glnn.Tensor[]
---@return glnn.Stream
function streams.of(blocks)
  local index = 0
  return function()
    index = index + 1
    return blocks[index]
  end
end

---@param stream glnn.Stream
---@return glnn.StreamReader
function streams.reader(stream)
  local held, held_first, held_end, has_ended = nil, 0, 0, false

  ---@return glnn.Tensor
  local function part(from, to)
    from = math.min(from, held_end)
    local block = assert(held)
    local is_whole = from == held_first and to >= held_end
    return is_whole and block or block:narrow(2, from - held_first + 1, math.min(to, held_end) - from)
  end

  local function read_on(first, wanted_end)
    local blocks = { held and part(first, held_end) }
    held_first = math.min(first, held_end)
    repeat
      jobs.checkpoint()
      local block = stream()
      has_ended = block == nil
      blocks[#blocks + 1] = block
      held_end = held_end + (block and block:size(2) or 0)
    until has_ended or held_end >= wanted_end
    held = joined(blocks)
  end

  return function(first, count)
    if not has_ended and held_end < first + count then read_on(first, first + count) end
    return part(first, first + count)
  end
end

---Joins all the blocks, and stops as soon as they are too many for a tensor.
---@param what string
---@param stream glnn.Stream
---@return glnn.Tensor
function streams.collect(what, stream)
  local blocks, frames = {}, 0
  local block = stream()
  while block do
    frames = frames + block:size(2)
    capacity.check(what, { #block, frames }, "float32", block.context)
    blocks[#blocks + 1] = block
    jobs.checkpoint()
    block = stream()
  end
  return joined(blocks)
end

return streams
