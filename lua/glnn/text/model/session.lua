-- One text in a model's cache: it reads tokens, and draws the next one.
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

---What the sessions of a model share.
---@class glnn.TextNetwork
---@field transformer glnn.Model # ids, the first one's position, and the rows whose logits are wanted, all to logits
---@field sampler glnn.Model
---@field caches glnn.State[]
---@field vocabulary integer
---@field context_length integer

---@class glnn.Session
---@field network glnn.TextNetwork
---@field context glnn.Context
---@field runner glnn.Runner
---@field sampler glnn.Runner
---@field inputs table<string, glnn.Tensor>
---@field caches glnn.Tensor[]
---@field ids integer[] # those that the cache holds
---@field losses integer # of the context, when they were read
---@field seen_count integer # of the ids that are marked for the repeat penalty
---@field mask? string # the one on the device
local Session = {}
Session.__index = Session

---A prompt is read this many tokens at a time, which bounds its activations.
Session.CHUNK = 128

---A plan serves sizes within a factor of eight, so the one for this many tokens serves every chunk.
local TYPICAL_PROMPT = 16

---Compiles the draw of a token: a penalty on those seen before, then a mask of bits, then the draw itself.
---@param vocabulary integer
---@param context glnn.Context
---@return glnn.Model
function Session.compile_sampler(vocabulary, context)
  local words = math.ceil(vocabulary / 32)
  local function draw(logits, seen, allowed, settings)
    local temperature, top_k, top_p, min_p, seed, penalty = list.unpack(settings:split(1))
    local penalised = glnn.where(logits:gt(0), logits / penalty, logits * penalty):where(seen:gt(0), logits)
    local bits = allowed:unsqueeze(2):bitwise_right_shift(glnn.arange(0, 32, 1, { dtype = "int32" })):bitwise_and(1)
    local kept = penalised:where(bits:flatten():narrow(1, 1, vocabulary):eq(1), -math.huge)
    return kept:sample { temperature = temperature, top_k = top_k, top_p = top_p, min_p = min_p, seed = seed }
  end
  local inputs = {
    { "logits", { 1, vocabulary } },
    { "seen", { vocabulary } },
    { "allowed", { words }, "int32" },
    { "settings", { 6 } },
  }
  return glnn.compile(draw, inputs, { context = context })
end

---@param network glnn.TextNetwork
---@return glnn.Session
function Session.new(network)
  local context = network.transformer.context
  local self =
    { network = network, context = context, ids = {}, inputs = {}, seen_count = 0, losses = context:losses() }
  self.runner = network.transformer:runner()
  self.sampler = network.sampler:runner()
  -- Asking for a cache allocates it, which would otherwise hold up a reply's first step.
  self.caches = list.map(network.caches, function(cache)
    jobs.checkpoint()
    return self.runner:state(cache)
  end)
  for _, port in ipairs(network.sampler.inputs) do
    self.inputs[port.name] = glnn.zeros(port.shape, { dtype = port.dtype, context = context })
    self.sampler:bind(port.name, self.inputs[port.name])
  end
  return setmetatable(self, Session)
end

---@param name string
---@param numbers integer[]
function Session:give(name, numbers)
  local old = self.inputs[name]
  if old and #old == #numbers then
    old:write(numbers)
    return
  end
  self.inputs[name] = glnn.tensor(numbers, { dtype = "int32", context = self.context })
  self.runner:bind(name, self.inputs[name])
  if old then old:close() end
end

---Adds at most a chunk of tokens to the cache.
---@param ids integer[]
---@param wanted integer[] # the tokens whose logits to give, from 0
---@return glnn.Tensor # which the next call overwrites
function Session:run(ids, wanted)
  self:give("ids", ids)
  self:give("position", { #self.ids + 1 })
  self:give("wanted", wanted)
  self.runner:execute()
  list.append(self.ids, ids)
  return self.runner:output()
end

---Forgets all but the first tokens.
---@param count integer
function Session:keep(count) self.ids = list.slice(self.ids, 1, count) end

---Makes the cache hold a text, reading only what differs from the one before.
---@param ids integer[]
---@param rows? integer # at most a chunk; 1 by default
---@return glnn.Tensor # the logits of the token after each of that many last ones, which the next call overwrites
function Session:read(ids, rows)
  rows = rows or 1
  local shared = 0
  while shared < #ids - rows and self.ids[shared + 1] == ids[shared + 1] do
    shared = shared + 1
  end
  self:keep(shared)
  while #ids - #self.ids > Session.CHUNK do
    self:run(list.slice(ids, #self.ids + 1, math.min(#self.ids + Session.CHUNK, #ids - rows)), { 0 })
  end
  local last = list.slice(ids, #self.ids + 1)
  return self:run(last, list.range(#last - rows, #last - 1))
end

local FLOAT_ONE = "\0\0\128\63"

---Starts a new text, for the repeat penalty.
function Session:forget_seen()
  self.inputs.seen:buffer():fill()
  self.seen_count = 0
end

---@param ids integer[]
---@param settings number[]
---@param mask? string
---@return integer id
function Session:draw(ids, settings, mask)
  self.sampler:bind("logits", self:read(ids))
  local seen, allowed = self.inputs.seen:buffer(), self.inputs.allowed:buffer()
  local penalty = settings[#settings]
  if penalty ~= 1 then
    for index = self.seen_count + 1, #ids do
      seen:write(FLOAT_ONE, 4 * ids[index])
      self.seen_count = index
    end
  end
  mask = mask or ("\255"):rep(allowed:size())
  if mask ~= self.mask then allowed:write(mask) end
  self.mask = mask
  self.inputs.settings:write(settings)
  self.sampler:execute()
  return jobs.read(self.sampler:output())[1]
end

---Calls `body(self, ...)`. A reset of the device takes the cache with it, and the call is then made again.
---@param body function # it reads all the text that it needs
---@param ... any
---@return any
function Session:despite_losses(body, ...)
  while true do
    if self.losses ~= self.context:losses() then
      self.losses = self.context:losses()
      self.mask = nil
      self:keep(0)
      self:forget_seen()
    end
    local succeeded, result = pcall(body, self, ...)
    if self.losses == self.context:losses() then
      if not succeeded then error(result, 0) end
      return result
    end
  end
end

---Draws the token after a text.
---@param ids integer[]
---@param settings number[] # temperature, top k, top p, min p, seed and repeat penalty
---@param mask? string # a bit for each token; by default all are allowed
---@return integer id
function Session:next_token(ids, settings, mask) return self:despite_losses(self.draw, ids, settings, mask) end

---Makes the plans for a prompt and for a token now, so that no reply waits for them.
---@return table # the statistics of a token
function Session:warm()
  self:run(list.filled(math.min(TYPICAL_PROMPT, self.network.context_length - 1), 0), { 0 })
  self:run({ 0 }, { 0 })
  local token = self.runner:stats()
  self:keep(0)
  local statistics = { weight_bytes = token.weight_bytes, cache_bytes = 0 }
  statistics.dispatches = token.dispatches + self.sampler:stats().dispatches
  for _, cache in ipairs(self.caches) do
    statistics.cache_bytes = statistics.cache_bytes + cache:buffer():size()
  end
  return statistics
end

function Session:close()
  self.runner:close()
  self.sampler:close()
  for _, input in pairs(self.inputs) do
    input:close()
  end
  for _, cache in ipairs(self.caches) do
    cache:close()
  end
end

return Session
