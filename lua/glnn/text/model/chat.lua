-- Conversations.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local generate_options = require "glnn.text.model.options"
local history = require "glnn.text.model.history"
local list = require "glnn.base.list"
local replies = require "glnn.text.model.reply"
local task = require "glnn.task"

local chat = {}

---@class glnn.ChatOptions
---@field system? string # the instructions, which the model always reads; they replace any in `messages`
---@field messages? glnn.ChatMessage[] # the conversation so far, such as another chat's `messages`
---@field variables? table # for the model's chat template, such as { enable_thinking = false }

---@class glnn.Turn
---@field question glnn.ChatMessage
---@field reply glnn.Reply
---@field is_constrained boolean

---A conversation, with a cache of its own.
---@class glnn.Chat: glnn.Task
---@field messages glnn.ChatMessage[] # every turn, as plain data, which may be edited between replies
---@field variables? table
---@field package tokenizer glnn.Tokenizer
---@field package defaults glnn.GenerateDefaults
---@field package session glnn.Session
---@field package turn? glnn.Turn # the one that is being answered
local Chat = {}

local class = task.class(Chat, {
  name = "glnn.Chat",
  what = "chat",
  describe = function(self) return ("%d messages"):format(#self.messages) end,
})

---@param tokenizer glnn.Tokenizer
---@param defaults glnn.GenerateDefaults
---@param options? glnn.ChatOptions
---@param open_session fun(): glnn.Session
---@return glnn.Chat
function chat.new(tokenizer, defaults, options, open_session)
  options = check.options("chat", options, { "system", "messages", "variables" })
  local messages = history.check("chat", options.messages or {})
  if options.system ~= nil then
    if messages[1] and messages[1].role == "system" then table.remove(messages, 1) end
    table.insert(messages, 1, { role = "system", content = check.type("chat: system", options.system, "string") })
  end
  if options.variables ~= nil then check.type("chat: variables", options.variables, "table") end
  if not tokenizer.chat_template then
    errors.raise("chat: the model has no chat template; use generate, or set llm.tokenizer.chat_template")
  end
  local self = task.new(class)
  self.tokenizer = tokenizer
  self.defaults = defaults
  self.messages = messages
  self.variables = options.variables
  self.session = task.own(self, open_session())
  return self
end

---The messages with the answer in progress, as far as it has come. Part of a choice or of JSON is no answer, and the
---model would go on to copy it.
---@param self glnn.Chat
---@param keeps_question boolean # even if it has no answer
---@return glnn.ChatMessage[]
local function messages_so_far(self, keeps_question)
  local turn = self.turn
  local index = turn and list.find(self.messages, turn.question)
  if not (turn and index) then return self.messages end
  local reply = turn.reply
  local is_whole = reply.reason == "stop" or reply.reason == "length"
  local exchange = keeps_question and { turn.question } or {}
  if is_whole or reply.text ~= "" and not turn.is_constrained then
    exchange = { { role = "user", content = turn.question.content }, { role = "assistant", content = reply.text } }
  end
  return list.join(list.slice(self.messages, 1, index - 1), exchange, list.slice(self.messages, index + 1))
end

---Says something, and gives a reply to step. A reply that is still in progress is cancelled, unless this is refused.
---@param text string # it stays text, even if it spells a special token
---@param options? glnn.GenerateOptions
---@return glnn.Reply
function Chat:start(text, options)
  task.check(self)
  check.list("chat: messages", self.messages)
  local session, network = self.session, self.session.network
  local question = { role = "user", content = check.type("chat: the text", text, "string"), unanswered = true }
  local checked = generate_options.check("chat", options, self.defaults)
  local writer = replies.writer(self.tokenizer, network, checked)

  local wanted_room = checked.choices and 1 or math.min(checked.max_tokens, network.context_length / 4)
  local room = network.context_length - math.max(wanted_room, writer.least_room)
  local function encode(messages) return self.tokenizer:encode_chat(messages, { variables = self.variables }) end
  local prompt = history.fit(list.join(messages_so_far(self, false), { question }), room, encode)

  local function end_turn()
    self.messages = messages_so_far(self, false)
    self.turn = nil
  end
  local reply = writer:start(self, function() return session end, prompt, end_turn)
  if self.turn then self.turn.reply:cancel() end
  self.turn = { question = question, reply = reply, is_constrained = (checked.choices or checked.schema) ~= nil }
  self.messages = list.join(self.messages, { question })
  return reply
end

---Says something, and waits for the reply.
---@param text string
---@param options? glnn.GenerateOptions
---@return string reply
---@return glnn.GenerateDetails
function Chat:ask(text, options) return task.run(self, text, options) end

---Writes the whole conversation as JSON, for `llm:load_chat`. It may be called in the middle of a reply.
---@param path string
function Chat:save(path)
  if getmetatable(self) ~= class then task.check(self) end -- a closed chat still has its words
  check.list("save: the chat's messages", self.messages)
  history.save(check.type("save: the path", path, "string"), messages_so_far(self, true), self.variables)
end

return chat
