-- The memory of one text's keys and values. Each layer's lie in a buffer a token after another, so growing, following a
-- window, sharing and saving are all copies of one range of bytes.
local caches = require "glnn.nn.cache"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local storage = require "glnn.device.storage"

---@class glnn.HeldWindow
---@field declared glnn.CacheWindow
---@field dropped integer # tokens, from the start of the text
---@field counter glnn.Tensor # the same, for the device

---One layer's keys, or its values.
---@class glnn.CachePart
---@field state glnn.State
---@field window? glnn.HeldWindow
---@field places integer # that its buffer has. A state that is not partial has its whole first axis, whatever that is
---@field buffer? glnn.Buffer

---The start of a buffer, as far as it is in use.
---@class glnn.Block
---@field buffer glnn.Buffer
---@field size integer

---@class glnn.Cache
---@field version table # is replaced whenever a buffer is, and runners must then be bound again
---@field package context glnn.Context
---@field package parts glnn.CachePart[]
---@field package windows glnn.HeldWindow[]
local Cache = {}
Cache.__index = Cache

---The most tokens that one run adds. A prompt is read this many at a time, which bounds its activations.
Cache.CHUNK = 128

---Beyond a window, this many tokens are kept, so that a text can lose as many without being read again.
local MARGIN = 128

local FEWEST_PLACES = 16

---@param states glnn.State[]
---@param context glnn.Context
---@return glnn.Cache # with no room yet
function Cache.new(states, context)
  local self, held = { context = context, windows = {}, version = {} }, {}
  self.parts = list.map(states, function(state)
    local window = state.window
    if window and not held[window] then
      held[window] = { declared = window, dropped = 0 }
      held[window].counter = glnn.zeros({ 1 }, { dtype = "int32", context = context })
      table.insert(self.windows, held[window])
    end
    return { state = state, window = window and held[window], places = 0 }
  end)
  return setmetatable(self, Cache)
end

---@param window glnn.HeldWindow
---@return number # the most tokens that its caches hold
local function span_of(window)
  return window.declared.keeps_all and math.huge or window.declared.size + MARGIN + Cache.CHUNK
end

---@param part glnn.CachePart
---@return integer
local function most_places(part)
  local span = part.window and span_of(part.window) or math.huge
  return math.min(part.state.shape[1], span)
end

---@param part glnn.CachePart
---@param places integer
---@return integer
local function bytes_of(part, places)
  return storage.dense_bytes(list.with(part.state.shape, 1, places), part.state.dtype)
end

---Gives a part another buffer, which begins with what the old one had from some place on.
---@param self glnn.Cache
---@param part glnn.CachePart
---@param places integer
---@param skipped integer
local function move(self, part, places, skipped)
  local buffer = self.context:buffer(bytes_of(part, places))
  if part.buffer then
    buffer:copy(part.buffer, { from = bytes_of(part, skipped), size = bytes_of(part, part.places - skipped) })
    part.buffer:close()
  end
  part.buffer = buffer
  part.places = places
  self.version = {}
end

---Doubles each buffer until it is long enough for a text, or for a window of it.
---@param length integer
---@return boolean has_grown # if not, it has not paused either
function Cache:grow(length)
  local version, places = self.version, FEWEST_PLACES
  while places < length do
    places = 2 * places
  end
  for _, part in ipairs(self.parts) do
    local wanted = math.min(part.state.is_partial and places or math.huge, most_places(part))
    if part.places < wanted then
      move(self, part, wanted, 0)
      jobs.checkpoint()
    end
  end
  return self.version ~= version
end

---Makes room for a run.
---@param held integer # the tokens before it
---@param count integer # of its own
function Cache:reserve(held, count)
  self:grow(held + count)
  for _, window in ipairs(self.windows) do
    if held + count - window.dropped > span_of(window) then
      local dropped = held - window.declared.size - MARGIN
      local skipped = dropped - window.dropped
      window.dropped = dropped
      for _, part in ipairs(self.parts) do
        if part.window == window then move(self, part, part.places, skipped) end
      end
    end
    window.counter:write { window.dropped }
  end
end

---Whether it still has all that the token after this many would see.
---@param count integer
---@return boolean
function Cache:can_continue(count)
  return list.all(
    self.windows,
    function(window) return window.dropped == 0 or count - window.dropped >= window.declared.size - 1 end
  )
end

---@return integer[] # for each size of window, how many of the text's first tokens it no longer holds
function Cache:dropped()
  return list.map(self.windows, function(window) return window.dropped end)
end

---@param dropped? integer[] # by default, none
function Cache:set_dropped(dropped)
  for index, window in ipairs(self.windows) do
    window.dropped = dropped and dropped[index] or 0
  end
end

---@param count integer # of a text's first tokens
---@return glnn.Block[] # that hold them
function Cache:blocks(count)
  return list.map(self.parts, function(part)
    local places = part.state.is_partial and count - (part.window and part.window.dropped or 0) or part.places
    return { buffer = part.buffer, size = bytes_of(part, places) }
  end)
end

---@param runner glnn.Runner
---@param row integer # of a batch; 1 for a text on its own
function Cache:bind(runner, row)
  for _, part in ipairs(self.parts) do
    runner:bind_state(caches.in_row(part.state, row), part.buffer)
  end
  for _, window in ipairs(self.windows) do
    runner:bind_state(caches.in_row(window.declared.dropped, row), window.counter:buffer())
  end
end

---@return integer # that it takes once it has grown to the whole context
function Cache:most_bytes()
  local bytes = 0
  for _, part in ipairs(self.parts) do
    bytes = bytes + bytes_of(part, most_places(part))
  end
  return bytes
end

---Releases its buffers, and may grow again.
function Cache:clear()
  for _, part in ipairs(self.parts) do
    if part.buffer then part.buffer:close() end
    part.buffer = nil
    part.places = 0
  end
end

function Cache:close()
  self:clear()
  for _, window in ipairs(self.windows) do
    window.counter:close()
  end
end

return Cache
