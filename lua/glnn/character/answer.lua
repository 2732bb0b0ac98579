-- One answer of a character's: a reply that is said while it is written.
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local task = require "glnn.task"

local answers = {}

---The job that answers. Its results are the text that was really said and the tools' calls, also if it is cancelled.
---@class glnn.Answer: glnn.Job
---@field speech glnn.Speech # whose `said` and `phoneme` give subtitles and move lips
---@field package reply? glnn.Reply
---@field package question glnn.ChatMessage
---@field package earlier integer # messages in the chat

---Has an answer end with a line of the game's, in place of what the model would write.
---@param self glnn.Answer
---@param line string
function answers.end_with(self, line)
  self.speech:push("\n" .. line)
  assert(self.reply):cancel()
end

---@param self glnn.Answer
---@param character glnn.Character
---@param tool? string
local function start_reply(self, character, tool)
  local memory, question = character.memory, self.question
  if memory then
    memory:catch_up(character.chat.messages)
    local words = assert(question.words)
    question.content = memory:with_notes(words)
    tool = tool or memory:cued_tool(words)
  end
  local options = list.copy(character.writing)
  options.tool = tool or options.tool
  function options.on_text(piece) self.speech:push(piece) end
  self.reply = character.chat:start(question.content, options)
end

---The voice goes first, since the player is waiting for it, and the model writes whenever that has nothing to do.
---@param self glnn.Answer
---@param character glnn.Character
---@param tool? string
local function write_and_say(self, character, tool)
  start_reply(self, character, tool)
  local speech, reply = self.speech, assert(self.reply)
  while true do
    local was_busy = speech.is_busy
    if jobs.share_step(speech) then return end
    if speech.is_full then reply:cancel() end
    if not (was_busy or speech.is_busy) and jobs.share_step(reply) then speech:finish() end
    jobs.end_step()
  end
end

---The calls of a reply stay whatever was said, since the game has acted on them.
---@param written glnn.ChatMessage[]
---@return glnn.ChatMessage[]
local function calls_among(written)
  local kept = list.filter(written, function(message) return message.tool_calls or message.role == "tool" end)
  for _, message in ipairs(kept) do
    if message.tool_calls then message.content = "" end
  end
  return kept
end

---Stops it, and puts what was said in place of what was written. A question that got no answer joins the next.
---@param self glnn.Answer
---@param chat glnn.Chat
---@return string said
---@return glnn.ToolCall[]
local function conclude(self, chat)
  if self.reply then self.reply:cancel() end
  local said, calls = self.speech:interrupt(), calls_among(list.slice(chat.messages, self.earlier + 1))
  local is_answered = said ~= "" or calls[1] ~= nil
  self.question.unanswered = not is_answered or nil
  chat.messages = list.join(list.slice(chat.messages, 1, self.earlier), { self.question }, calls)
  if is_answered then table.insert(chat.messages, { role = "assistant", content = said }) end
  return said, self.reply and self.reply.calls or {}
end

---@param character glnn.Character
---@param words string
---@param tool? string
---@return glnn.Answer
function answers.start(character, words, tool)
  local chat, speech = character.chat, character.voice:stream(character.speaking)
  local self ---@type glnn.Answer
  local function work()
    local succeeded, problem = pcall(write_and_say, self, character, tool)
    if self.status == "cancelled" then return end -- by one of its own tools, and so concluded already
    local said, calls = conclude(self, chat)
    if succeeded then return said, calls end
    -- Kept, a question that is too long to read would spoil all that follow.
    if self.question.unanswered then table.remove(chat.messages) end
    errors.rethrow(problem)
  end
  self = task.start(character, work) --[[@as glnn.Answer]]
  self.speech = speech
  self.question = { role = "user", content = words, words = words }
  self.earlier = #chat.messages
  jobs.on_cancel(self, function() return conclude(self, chat) end)
  return self
end

return answers
