-- One answer of a character's: a reply that is said while it is written.
local chats = require "glnn.text.model.chat"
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
---@field package tool? string # as it was asked for
---@field package fits fun(text: string): boolean
---@field package earlier integer # messages in the chat

---Has an answer end with a line of the game's, in place of what the model would write. All of it is said.
---@param self glnn.Answer
---@param line string
function answers.end_with(self, line)
  self.speech.max_sentences = nil
  self.speech:push("\n" .. line)
  assert(self.reply):cancel()
end

---@param character glnn.Character
---@param tool? string
---@return table
local function reply_options(character, tool)
  local options = list.copy(character.writing)
  if tool ~= nil then options.tool = tool end
  return options
end

---@param self glnn.Answer
---@param character glnn.Character
local function start_reply(self, character)
  local memory, question, tool = character.memory, self.question, self.tool
  if memory then
    memory:catch_up(character.chat.messages)
    local words = assert(question.words)
    question.content = memory:with_notes(words, self.fits)
    tool = tool or memory:cued_tool(words)
  end
  local options = reply_options(character, tool)
  function options.on_text(piece) self.speech:push(piece) end
  self.reply = character.chat:start(question.content, options)
end

---The voice goes first, since the player is waiting for it, and the model writes whenever that has nothing to do.
---@param self glnn.Answer
---@param character glnn.Character
local function write_and_say(self, character)
  start_reply(self, character)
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
  kept = list.map(kept, list.copy)
  for _, message in ipairs(kept) do
    if message.tool_calls then message.content = "" end
  end
  return kept
end

---The conversation, with what has been said in place of what was written. A question without an answer joins the next.
---@param self glnn.Answer
---@param chat glnn.Chat
---@return glnn.ChatMessage[]
function answers.messages_so_far(self, chat)
  local written, said = chats.messages_so_far(chat, true), self.speech:said()
  local exchange = calls_among(list.slice(written, self.earlier + 1))
  if said ~= "" or exchange[1] then table.insert(exchange, { role = "assistant", content = said }) end
  self.question.unanswered = not exchange[1] or nil
  return list.join(list.slice(written, 1, self.earlier), { self.question }, exchange)
end

---@param self glnn.Answer
---@param chat glnn.Chat
---@return string said
---@return glnn.ToolCall[]
local function conclude(self, chat)
  if self.reply then self.reply:cancel() end
  local said = self.speech:interrupt()
  chat.messages = answers.messages_so_far(self, chat)
  return said, self.reply and self.reply.calls or {}
end

---Interrupts any earlier answer, unless this one is refused.
---@param character glnn.Character
---@param words string
---@param tool? string
---@return glnn.Answer
function answers.start(character, words, tool)
  local chat, speech = character.chat, character.voice:stream(character.speaking)
  local fits = chats.fitting(chat, reply_options(character, tool))
  character:interrupt()
  local self ---@type glnn.Answer
  local function work()
    local succeeded, problem = pcall(write_and_say, self, character)
    if self.status == "cancelled" then return end -- by one of its own tools, and so concluded already
    local said, calls = conclude(self, chat)
    if succeeded then return said, calls end
    -- Kept, a question that is too long to read would spoil all that follow.
    if self.question.unanswered then table.remove(chat.messages) end
    errors.rethrow(problem)
  end
  self = task.start(character, work) --[[@as glnn.Answer]]
  self.speech = speech
  self.tool = tool
  self.fits = fits
  self.question = { role = "user", content = words, words = words }
  self.earlier = #chat.messages
  jobs.on_cancel(self, function() return conclude(self, chat) end)
  return self
end

return answers
