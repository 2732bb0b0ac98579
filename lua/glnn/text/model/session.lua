-- One text in a model's cache: it reads tokens, and gives the logits of the next one.
local Cache = require "glnn.text.model.cache"
local Continuation = require "glnn.text.model.continuation"
local Recurrence = require "glnn.text.model.recurrence"
local Sampler = require "glnn.text.model.sampler"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local sharing = require "glnn.text.model.sharing"

---What the sessions of a model share.
---@class glnn.TextNetwork
---@field transformer glnn.Model # ids, the first one's position, and the rows whose logits are wanted, all to logits
---@field encoder? glnn.Model # of T5 or BART
---@field eyes? glnn.Eyes # of a model that sees
---@field sampler glnn.SamplerModels
---@field chooser glnn.Chooser
---@field caches glnn.State[]
---@field recurrent_states glnn.State[]
---@field long_rope? glnn.LongRope
---@field sessions table<glnn.Session, boolean> # weak; those that may copy from each other
---@field batch? glnn.Batch # if their tokens can be read together
---@field identity string # changes with whatever a cache's contents depend on, besides the text
---@field vocabulary integer
---@field context_length integer

---@class glnn.Session
---@field network glnn.TextNetwork
---@field context glnn.Context
---@field runner glnn.Runner
---@field sampler glnn.Sampler
---@field inputs table<string, glnn.Tensor>
---@field cache glnn.Cache
---@field bound? table # the version of the cache that the runner has
---@field recurrence? glnn.Recurrence # of a model that has recurrent states
---@field ids integer[] # those that the cache holds
---@field is_long? boolean # they were read with LongRoPE's long factors
---@field losses integer # of the context, when they were read
---@field runs_ahead boolean # the device works beside the host, so it pays to queue tokens that may go unused
---@field fed_position? integer # of the latest token that was read from the sampler, since any from the host
---@field prompt? { ids: integer[], job: glnn.Job? } # that it is in the middle of; weak, as a job may be dropped
---@field logits? glnn.Tensor # its row of a batch's
---@field is_closed? boolean
---@field was_batched? boolean # since it last read from the host
---@field stays_alone? boolean # it joins no batch until its next continuation
local Session = {}
Session.__index = Session

Session.CHUNK = Cache.CHUNK

---A plan serves sizes within a factor of eight, so the one for this many tokens serves every chunk.
local TYPICAL_PROMPT = 16

---Recurrent states are copied this many tokens before a prompt ends, since a template may write the start of a reply
---differently once that is in the history.
local REPLY_OPENING = 8

---@param network glnn.TextNetwork
---@return glnn.Session
function Session.new(network)
  local context = network.transformer.context
  local self = { network = network, context = context, ids = {}, inputs = {}, losses = context:losses() }
  self.runs_ahead = not context:info().software
  -- A run only appends to the cache, so one that is cancelled has nothing to put back.
  self.runner = network.transformer:runner { isolated = false }
  self.sampler = Sampler.new(network.sampler)
  -- Asking for a state allocates it, which would otherwise hold up a reply's first step.
  local function allocate(state)
    jobs.checkpoint()
    return self.runner:state(state)
  end
  self.cache = Cache.new(network.caches, context)
  if network.recurrent_states[1] then
    self.recurrence = Recurrence.new(list.map(network.recurrent_states, allocate), context)
  end
  if not network.encoder then network.sessions[self] = true end -- a decoder's cache also depends on its source
  return setmetatable(self, Session)
end

---@param name string
---@param numbers integer[]
function Session:give(name, numbers)
  local old = self.inputs[name]
  if old and #old == #numbers then
    old:write(numbers)
  else
    self.inputs[name] = glnn.tensor(numbers, { dtype = "int32", context = self.context })
    if old then old:close() end
  end
  self.runner:bind(name, self.inputs[name])
end

---Notes how many tokens any recurrent states have read.
---@param self glnn.Session
---@param length? integer # nil while a run is changing them
local function note_progress(self, length)
  if self.recurrence then self.recurrence.length = length end
end

---Abandons any run that is still writing to the cache: that of a token past the end of the last text.
---@param self glnn.Session
local function interrupt(self)
  self.runner:cancel()
  if self.network.batch then self.network.batch:withdraw(self) end
  self.fed_position = nil
end

---@param self glnn.Session
---@param held integer # the tokens before a run
---@param count integer # of its own
local function make_room(self, held, count)
  self.cache:reserve(held, count)
  if self.bound ~= self.cache.version then self.cache:bind(self.runner, 1) end
  self.bound = self.cache.version
end

---Adds at most a chunk of tokens to the cache.
---@param ids integer[]
---@param wanted integer[] # the tokens whose logits to give, from 0
---@return glnn.Tensor # which the next call overwrites
function Session:run(ids, wanted)
  interrupt(self)
  self.was_batched = false
  make_room(self, #self.ids, #ids)
  self:give("ids", self.network.eyes and self.network.eyes:show(self.runner, ids) or ids)
  self:give("position", { #self.ids + 1 })
  self:give("wanted", wanted)
  note_progress(self, nil)
  self.runner:execute()
  list.append(self.ids, ids)
  note_progress(self, #self.ids)
  return self.runner:output()
end

---Forgets all but the first tokens, and those too if a window has moved past them.
---@param count integer
function Session:keep(count)
  interrupt(self)
  self.ids = self.cache:can_continue(count) and list.slice(self.ids, 1, count) or {}
  if #self.ids == 0 then self.cache:set_dropped() end
  if self.recurrence then self.recurrence:keep(#self.ids) end
end

---How many of its first tokens, up to a count, a text could go on from without reading them again.
---@param count integer
---@return integer
function Session:reusable(count)
  if self.recurrence then count = self.recurrence:latest_within(count) end
  return self.losses == self.context:losses() and self.cache:can_continue(count) and count or 0
end

---What a session has read, apart from the bytes on the device.
---@class glnn.Reading
---@field ids integer[]
---@field dropped integer[] # as Cache:dropped gives them
---@field recurrence? glnn.RecurrenceLengths
---@field is_long? boolean

---@param self glnn.Session
---@param count integer
---@return glnn.Block[]
local function blocks_of(self, count)
  if count == 0 then return {} end
  return list.join(self.cache:blocks(count), self.recurrence and self.recurrence:blocks() or {})
end

---Gives all that another session needs to hold its first tokens too.
---@param count integer
---@return glnn.Reading
---@return glnn.Block[]
function Session:describe(count)
  local reading = { ids = list.slice(self.ids, 1, count), dropped = self.cache:dropped(), is_long = self.is_long }
  reading.recurrence = self.recurrence and self.recurrence:lengths()
  return reading, blocks_of(self, count)
end

---Replaces its text by one that `describe` gave.
---@param reading glnn.Reading
---@param fill fun(block: glnn.Block, index: integer)
function Session:adopt(reading, fill)
  self:keep(0)
  self.cache:grow(#reading.ids)
  self.cache:set_dropped(reading.dropped)
  for index, block in ipairs(blocks_of(self, #reading.ids)) do
    fill(block, index)
  end
  self.ids = reading.ids
  self.is_long = reading.is_long
  if self.recurrence then self.recurrence:set_lengths(assert(reading.recurrence)) end
  self:keep(#self.ids)
end

---Reads on to a place, unless it is past that, and keeps a copy of the recurrent states there.
---@param self glnn.Session
---@param ids integer[]
---@param place integer
---@param is_opening? boolean
local function remember_at(self, ids, place, is_opening)
  if place <= #self.ids then return end
  while #self.ids < place do
    self:run(list.slice(ids, #self.ids + 1, math.min(#self.ids + Session.CHUNK, place)), { 0 })
  end
  self.recurrence:remember(is_opening)
end

---Takes recurrent states back to within the text that was kept, and reads all but the end of a prompt.
---@param self glnn.Session
---@param ids integer[]
---@param most integer # tokens
local function resume_recurrence(self, ids, most)
  self:keep(self.recurrence:rewind())
  remember_at(self, ids, sharing.longest_in_common(self, ids, most) - REPLY_OPENING, true)
  remember_at(self, ids, most - REPLY_OPENING)
end

---Whether a text of this length needs LongRoPE's other factors, and so must be read from its start.
---@param length integer
---@return boolean
function Session:changes_factors(length)
  local long_rope = self.network.long_rope
  return long_rope ~= nil and (length > long_rope.trained_length) ~= (self.is_long == true)
end

---@param self glnn.Session
---@param length integer
local function choose_factors(self, length)
  if self:changes_factors(length) then
    self:keep(0)
    self.is_long = not self.is_long or nil
  end
  self.runner:state(self.network.long_rope.is_long):write(self.is_long and 1 or 0)
end

---Makes the cache hold a text, reading only what differs from the one before.
---@param ids integer[]
---@param rows? integer # at most a chunk; 1 by default
---@param whole_length? integer # of the text, if these are only its start
---@return glnn.Tensor # the logits of the token after each of that many last ones, which the next call overwrites
function Session:read(ids, rows, whole_length)
  rows = rows or 1
  self.prompt = nil
  self:keep(sharing.common_start(self.ids, ids, #ids - rows))
  if self.network.long_rope then choose_factors(self, whole_length or #ids) end
  sharing.catch_up(self, ids, #ids - rows)
  self.prompt = setmetatable({ ids = ids, job = jobs.current() }, { __mode = "v" })
  if self.recurrence then resume_recurrence(self, ids, #ids - rows) end
  while #ids - #self.ids > Session.CHUNK do
    self:run(list.slice(ids, #self.ids + 1, math.min(#self.ids + Session.CHUNK, #ids - rows)), { 0 })
  end
  local last = list.slice(ids, #self.ids + 1)
  local logits = self:run(last, list.range(#last - rows, #last - 1))
  self.prompt = nil
  return logits
end

---Spends the rest of the job's step on reading the token that the sampler drew last.
---@param position integer # of that token
---@return glnn.Tensor? logits # of the token after it, once the whole run is queued
function Session:step_token(position)
  if not self.fed_position then
    self.runner:bind("ids", self.sampler.token)
    self:give("wanted", { 0 })
  end
  if position ~= self.fed_position then
    make_room(self, position - 1, 1)
    self.inputs.position:write { position }
  end
  self.fed_position = position
  if self.network.batch and not self.stays_alone then
    local is_batched, logits = self.network.batch:step_token(self, position)
    if is_batched then return logits end
  end
  note_progress(self, nil)
  if not self.runner:step() then return nil end
  note_progress(self, position)
  return self.runner:output()
end

---The tokens that follow a prompt, as Continuation.new takes it.
---@param prompt integer[]
---@param most integer
---@param settings fun(): number[]
---@return glnn.Continuation
function Session:continuation(prompt, most, settings) return Continuation.new(self, prompt, most, settings) end

---Notes that the cache holds a text, whose last tokens it had from the sampler.
---@param ids integer[]
function Session:confirm(ids)
  for position = #self.ids + 1, #ids do
    self.ids[position] = ids[position]
  end
end

---Empties the cache, in which a run that met a fault has left wrong numbers.
function Session:forget()
  self:keep(0)
  self.cache:clear()
  self.runner:reset()
end

---Calls `body(self, ...)`. A reset of the device takes the cache with it, and the call is then made again.
---@param body function # it reads all the text that it needs
---@param ... any
---@return any
function Session:despite_losses(body, ...)
  while true do
    if self.losses ~= self.context:losses() then
      self.losses = self.context:losses()
      self:keep(0)
      -- Asking for a state has the runner notice now, rather than reset those that are copied before its next run.
      if self.recurrence then self.runner:state(self.network.recurrent_states[1]) end
    end
    local succeeded, result = pcall(body, self, ...)
    if self.losses == self.context:losses() then
      if succeeded then return result end
      pcall(self.forget, self) -- the first error is the one to tell
      errors.rethrow(result)
    end
  end
end

---Makes the plans for a prompt and for a token now, so that no reply waits for them.
---@return table # the statistics of a token
function Session:warm()
  self:run(list.filled(math.min(TYPICAL_PROMPT, self.network.context_length - 1), 0), { 0 })
  self:run({ 0 }, { 0 })
  local token = self.runner:stats()
  self:keep(0)
  local statistics = { weight_bytes = token.weight_bytes, cache_bytes = self.cache:most_bytes() }
  statistics.dispatches = token.dispatches + self.sampler:dispatches()
  return statistics
end

function Session:close()
  self.is_closed = true
  self.network.sessions[self] = nil
  if self.network.batch then self.network.batch:withdraw(self) end
  self.runner:close()
  self.cache:close()
  if self.logits then self.logits:close() end
  self.sampler:close()
  if self.recurrence then self.recurrence:close() end
  for _, input in pairs(self.inputs) do
    input:close()
  end
end

return Session
