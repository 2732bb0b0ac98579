-- The tokens that follow a prompt. Each is fed back on the device, so later ones are queued while the host has yet to
-- see it. Those past the end of the text are dropped, and the text is the same however many were in flight.
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

---@class glnn.Continuation
---@field package session glnn.Session
---@field package ids integer[] # the prompt, and the tokens that were handed out
---@field package longest integer # that those may become
---@field package next_settings fun(): number[]
---@field package settings number[][] # by the length of the text that each draw follows, in case it is made again
---@field package in_flight glnn.Readback[] # the oldest first
---@field package losses? integer # of the context, when the prompt was read
local Continuation = {}
Continuation.__index = Continuation

---A step's results are first seen in the next one, whereas a caller that blocks needs only to keep the device busy.
local MOST_IN_STEPS, MOST_BLOCKING = 8, 2

---@param session glnn.Session
---@param prompt integer[]
---@param most integer # tokens; nothing is run for any past these
---@param next_settings fun(): number[] # for each draw in turn, as Sampler:draw takes them
---@return glnn.Continuation
function Continuation.new(session, prompt, most, next_settings)
  local self = { session = session, ids = list.slice(prompt), longest = #prompt + most, next_settings = next_settings }
  self.settings = {}
  self.in_flight = {}
  session.stays_alone = false
  return setmetatable(self, Continuation)
end

---@return integer # of the text, with the tokens in flight
function Continuation:length() return #self.ids + #self.in_flight end

---@return number[] # for the next draw
function Continuation:upcoming_settings()
  local length = self:length()
  self.settings[length] = self.settings[length] or self.next_settings()
  return self.settings[length]
end

---@param logits glnn.Tensor
---@param mask? string
function Continuation:draw(logits, mask)
  table.insert(self.in_flight, self.session.sampler:draw(logits, self:upcoming_settings(), mask))
end

---Reads the text so far from the host: at the start, and whenever the cache is lost or no longer serves.
---@param mask? string
function Continuation:begin(mask)
  self.in_flight = {}
  local settings, session = self:upcoming_settings(), self.session
  local has_penalty = settings[#settings] ~= 1
  local penalised, eyes = has_penalty and self.ids or {}, session.network.eyes
  session.sampler:begin(eyes and eyes:plain(penalised) or penalised)
  self:draw(session:read(self.ids), mask)
  self.losses = session.losses
end

---Works on the token after those in flight, until it is queued or the step ends.
---@param mask? string
function Continuation:advance(mask)
  local logits = self.session:step_token(self:length())
  if logits then return self:draw(logits, mask) end
  jobs.end_step()
end

---@return boolean
function Continuation:may_run_ahead()
  local most = jobs.has_budget() and MOST_IN_STEPS or MOST_BLOCKING
  return self.session.runs_ahead and #self.in_flight < most and self:length() < self.longest
end

---@param session glnn.Session
---@param self glnn.Continuation
---@param mask? string
---@return integer id
local function take(session, self, mask)
  if self.losses ~= session.losses or session:changes_factors(#self.ids) then self:begin(mask) end
  while not self.in_flight[1] do
    self:advance(mask)
  end
  -- A mask depends on the token before it.
  while not mask and self:may_run_ahead() and not self.in_flight[1]:ready() do
    self:advance()
  end
  return jobs.await_readback(self.in_flight[1])[1]
end

---Gives the next token.
---@param mask? string # a bit for each token that is allowed; give one for every token or for none
---@return integer id
function Continuation:next(mask)
  local session = self.session
  local succeeded, id = pcall(session.despite_losses, session, take, self, mask)
  if not succeeded then
    if not session.was_batched then errors.rethrow(id) end
    -- The fault may be another row's.
    session.stays_alone = true
    self.losses = nil
    id = session:despite_losses(take, self, mask)
  end
  table.remove(self.in_flight, 1)
  session:confirm(self.ids)
  self.ids[#self.ids + 1] = id
  return id
end

return Continuation
