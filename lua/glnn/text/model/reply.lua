-- A text that is written a step at a time, between a game's frames.
local jobs = require "glnn.base.jobs"

local reply = {}

---A reply in progress.
---@class glnn.Reply
---@field text string # so far; always whole UTF-8
---@field ids integer[] # so far
---@field reason? "stop"|"length"|"cancelled" # nil until it ends
---@field package draft glnn.Draft # not public
---@field package job glnn.Job # not public
---@field package on_end? fun(draft: glnn.Draft) # not public
local Reply = {}

local DRAFT_FIELDS = { text = true, ids = true, reason = true }

local metatable = {}

function metatable.__index(self, key)
  if DRAFT_FIELDS[key] then return self.draft[key] end
  return Reply[key]
end

function metatable.__tostring(self) return self.text end

---@param draft glnn.Draft
---@param session glnn.Session
---@param prompt integer[]
---@param on_end? fun(draft: glnn.Draft) # called once, when it ends or is cancelled
---@return glnn.Reply
function reply.start(draft, session, prompt, on_end)
  if session.reply then session.reply:cancel() end
  session.reply =
    setmetatable({ draft = draft, job = jobs.new(draft.write, draft, session, prompt), on_end = on_end }, metatable)
  return session.reply
end

---@param self glnn.Reply
local function conclude(self)
  local on_end = self.on_end
  self.on_end = nil
  if on_end then on_end(self.draft) end
end

---Does about this much of the work, whether that is reading the prompt or writing.
---@param seconds number
---@return boolean done
function Reply:step(seconds)
  if self.reason then return true end
  local succeeded, result = pcall(self.job.step, self.job, seconds)
  if not succeeded and not self.reason then error(result, 0) end
  if self.reason then conclude(self) end
  return self.reason ~= nil
end

---Does the rest of the work, and gives what `generate` does. In a job, it shares that job's steps.
---@return string text
---@return glnn.GenerateDetails
function Reply:result()
  jobs.finish(self)
  return self.text, { ids = self.ids, reason = self.reason }
end

---Ends the reply where it is. A chat keeps the text so far.
function Reply:cancel()
  if self.reason then return end
  self.draft.reason = "cancelled"
  self.job:cancel()
  self.job = nil -- so that what it was making can be collected
  conclude(self)
end

return reply
