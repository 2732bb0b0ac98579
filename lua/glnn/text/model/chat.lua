-- Conversations.
local Turn = require "glnn.text.model.turn"
local cache_file = require "glnn.text.model.cache_file"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local forms = require "glnn.text.tools.form"
local generate_options = require "glnn.text.model.options"
local history = require "glnn.text.model.history"
local list = require "glnn.base.list"
local parts = require "glnn.text.model.parts"
local pictures = require "glnn.text.model.pictures"
local replies = require "glnn.text.model.reply"
local task = require "glnn.task"
local tools = require "glnn.text.tools"

local chat = {}

---@class glnn.ChatOptions
---@field system? string # the instructions, which the model always reads; they replace any in `messages`
---@field messages? glnn.ChatMessage[] # the conversation so far, such as another chat's `messages`
---@field variables? table # for the model's chat template, such as { enable_thinking = false }
---@field tools? table<string, glnn.Tool> # by name
---@field on_forget? fun(messages: glnn.ChatMessage[]) # is given old turns, once, when they leave the context

chat.OPTIONS = { "system", "messages", "variables", "tools", "on_forget" }

---@class glnn.AskOptions: glnn.GenerateOptions
---@field tool? string # a tool's name to have it called once, or "auto" (the default), "any" or "none"
---@field max_calls? integer # in this reply; 4 by default
---@field pictures? glnn.PictureSource[] # for a model that sees; they come before the text
---@field tiles? boolean # cuts each picture into tiles, which shows its detail and takes many times as long
---@field remember? boolean # false leaves the question and its answer out of the conversation
---@field on_thinking? fun(piece: string) # called with each new piece of what the model thinks

local ASK_OPTIONS = { "tool", "max_calls", "remember", "on_thinking", "pictures", "tiles" }

local USUAL_CALLS = 4

---A conversation, with a cache of its own.
---@class glnn.Chat: glnn.Task
---@field messages glnn.ChatMessage[] # every turn, as plain data, which may be edited between replies
---@field variables? table
---@field package tokenizer glnn.Tokenizer
---@field package defaults glnn.GenerateDefaults
---@field package session glnn.Session
---@field package tools glnn.CheckedTool[]
---@field package on_forget? fun(messages: glnn.ChatMessage[])
---@field package forms table<string, glnn.ToolForm> # by template
---@field package question? glnn.ChatMessage # the one that is being answered
---@field package turn? glnn.Turn # and its answer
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
  options = check.options("chat", options, chat.OPTIONS)
  local messages = history.check("chat", options.messages or {})
  if options.system ~= nil then
    if messages[1] and messages[1].role == "system" then table.remove(messages, 1) end
    table.insert(messages, 1, { role = "system", content = check.type("chat: system", options.system, "string") })
  end
  if options.variables ~= nil then check.type("chat: variables", options.variables, "table") end
  if options.on_forget ~= nil then check.type("chat: on_forget", options.on_forget, "function") end
  if options.tools and (options.variables or {}).tools then
    errors.raise "chat: give either tools or variables.tools"
  end
  if not tokenizer.chat_template then
    errors.raise("chat: the model has no chat template; use generate, or set llm.tokenizer.chat_template")
  end
  local self = task.new(class)
  self.tokenizer = tokenizer
  self.defaults = defaults
  self.messages = messages
  self.variables = options.variables
  self.tools = tools.check(options.tools or {})
  self.on_forget = options.on_forget
  self.forms = {}
  self.session = task.own(self, open_session())
  pictures.take_all(messages, self.session.network.eyes)
  return self
end

---The messages with the answer in progress, as far as it has come.
---@param self glnn.Chat
---@param keeps_question boolean # even if it has no answer
---@return glnn.ChatMessage[]
local function messages_so_far(self, keeps_question)
  local index = self.turn and list.find(self.messages, self.question)
  if not index then return self.messages end
  local answer, question = self.turn:messages(), list.copy(self.question)
  if answer[1] then question.unanswered = nil end
  local exchange = (answer[1] or keeps_question) and list.join({ question }, answer) or {}
  return list.join(list.slice(self.messages, 1, index - 1), exchange, list.slice(self.messages, index + 1))
end
chat.messages_so_far = messages_so_far

---@param self glnn.Chat
---@return glnn.ToolForm
local function tool_form(self)
  local template = self.tokenizer.chat_template or ""
  self.forms = { [template] = self.forms[template] or forms.of(self.tokenizer, self.variables) }
  return self.forms[template]
end

local function has_calls(message) return type(message) == "table" and message.tool_calls end

---@param self glnn.Chat
---@param messages glnn.ChatMessage[]
---@return integer[]
local function encode(self, messages)
  local variables = self.variables
  if self.tools[1] or list.any(messages, has_calls) and not (variables or {}).tools then
    messages, variables = tool_form(self):present(messages, variables, list.map(self.tools, tools.describe))
  end
  local eyes, options = self.session.network.eyes, { variables = variables }
  return eyes and eyes:encode_chat(self.tokenizer, messages, options) or self.tokenizer:encode_chat(messages, options)
end

---The most tokens that a call takes before its arguments, with the end of any thought that the template begins.
---@param self glnn.Chat
---@return integer
local function room_for_call(self)
  local most = 0
  for _, tool in ipairs(self.tools) do
    local notation = tool_form(self).notation
    local opening = "\n" .. parts.END_THINK .. "\n\n" .. notation.opening .. tool.name .. notation.after_name
    most = math.max(most, #self.tokenizer:encode(opening, { special = false }))
  end
  return most
end

---@param self glnn.Chat
---@param writer glnn.Writer
---@return number # the tokens that a prompt may take, and leave room for a reply
local function room_for_prompt(self, writer)
  local context_length = writer.network.context_length
  local wanted_room = writer.choices and not self.tools[1] and 1
    or math.min(writer.options.max_tokens, context_length / 4)
  return context_length - math.max(wanted_room, writer.least_room) - room_for_call(self)
end

---The ids that the model reads of a conversation, which leave room for a reply.
---@param self glnn.Chat
---@param messages glnn.ChatMessage[]
---@param writer glnn.Writer
---@return integer[] ids
---@return glnn.ChatMessage[] unread
local function fit(self, messages, writer)
  return history.fit(messages, room_for_prompt(self, writer), function(part) return encode(self, part) end)
end

---Hands over the messages that the model no longer reads. They are marked, so a restored chat does not repeat them.
---@param self glnn.Chat
---@param unread glnn.ChatMessage[]
local function forget(self, unread)
  local new = list.filter(unread, function(message) return not message.forgotten end)
  if not (self.on_forget and new[1]) then return end
  self.on_forget(list.slice(new))
  for _, message in ipairs(new) do
    message.forgotten = true
  end
end

---@param self glnn.Chat
---@param options? glnn.AskOptions
---@return glnn.Writer
local function new_writer(self, options)
  local checked = generate_options.check("chat", options, self.defaults, ASK_OPTIONS)
  local names = list.map(self.tools, function(tool) return tool.name end)
  local mode = check.choice("chat: tool", checked.tool or "auto", list.join(tools.MODES, names))
  if mode == "any" and not names[1] then errors.raise 'chat: tool is "any", but the chat has no tools' end
  checked.tool = names[1] and mode or "none"
  checked.max_calls = check.whole("chat: max_calls", checked.max_calls or USUAL_CALLS, 1)
  checked.remember = check.flag("chat", "remember", checked.remember, true)
  if checked.on_thinking ~= nil then check.type("chat: on_thinking", checked.on_thinking, "function") end
  return replies.writer(self.tokenizer, self.session.network, checked)
end

---Checks a question's options now, for one whose text will be known later.
---@param self glnn.Chat
---@param options glnn.AskOptions
---@return fun(text: string): boolean # whether that would leave room for the reply
function chat.fitting(self, options)
  task.check(self)
  local writer = new_writer(self, options)
  return function(text)
    local system = list.filter({ self.messages[1] }, function(message) return message.role == "system" end)
    return #encode(self, list.join(system, { { role = "user", content = text } })) <= room_for_prompt(self, writer)
  end
end

---Says something, and gives a reply to step. A reply that is still in progress is cancelled, unless this is refused.
---@param text string # it stays text, even if it spells a special token
---@param options? glnn.AskOptions
---@return glnn.Reply
function Chat:start(text, options)
  task.check(self)
  check.list("chat: messages", self.messages)
  local question = { role = "user", content = check.type("chat: the text", text, "string"), unanswered = true }
  local writer = new_writer(self, options)
  local remembers = writer.options.remember
  question.pictures = writer.options.pictures
  pictures.take_all(self.messages, writer.network.eyes)
  pictures.take_all({ question }, writer.network.eyes, check.flag("chat", "tiles", writer.options.tiles, false))
  local conversation = list.join(messages_so_far(self, false), { question })
  local prompt, unread = fit(self, conversation, writer)

  local turn = Turn.new {
    tokenizer = self.tokenizer,
    writer = writer,
    tools = self.tools,
    notation = self.tools[1] and tool_form(self).notation,
    size = writer.network.vocabulary,
    earlier_calls = #list.filter(conversation, has_calls),
    prompt_with = function(exchange)
      prompt, unread = fit(self, list.join(conversation, exchange), writer)
      return prompt
    end,
    on_round = function() forget(self, remembers and unread or {}) end,
    on_end = function()
      self.messages = messages_so_far(self, false)
      self.turn = nil
    end,
  }
  local reply = writer:start(self, function() return self.session end, prompt, turn)
  reply.calls = self.tools[1] and {}
  if self.turn then
    self.turn.writer.reply:cancel()
    -- The same again, since `forget` must mark the chat's own messages. Nothing may pause here: if this is a callback
    -- of the reply that was just cancelled, it would never go on.
    local first = list.find(conversation, unread[1]) or 1
    conversation = list.join(self.messages, { question })
    unread = list.slice(conversation, first, first + #unread - 1)
  end
  self.turn = turn
  self.question = question
  if remembers then self.messages = list.join(self.messages, { question }) end
  return reply
end

---Says something, and waits for the reply.
---@param text string
---@param options? glnn.AskOptions
---@return string reply
---@return glnn.GenerateDetails
function Chat:ask(text, options) return task.run(self, text, options) end

---@param self glnn.Chat
---@param options? glnn.AskOptions
local function read_ahead(self, options)
  local writer = new_writer(self, options)
  local function prompt_for(text)
    return (fit(self, list.join(self.messages, { { role = "user", content = text } }), writer))
  end
  local ids, other = prompt_for "A", prompt_for "?"
  replies.check_prompt(ids, writer.network, 0)
  local shared = 0
  while shared < #ids and ids[shared + 1] == other[shared + 1] do
    shared = shared + 1
  end
  if shared > 0 then self.session:despite_losses(self.session.read, list.slice(ids, 1, shared)) end
  for _, tool in ipairs(self.tools) do
    tools.arguments_part(
      { tokenizer = self.tokenizer, size = writer.network.vocabulary, notation = tool_form(self).notation },
      tool
    )
  end
end

---Reads the conversation now, so that the next reply has only its question to read. Inside a job, it does so a step at
---a time. It waits for any reply that is in progress.
---@param options? glnn.AskOptions # those that the next question will have, whose schema is then made ready too
function Chat:prefill(options)
  task.check(self)
  check.list("chat: messages", self.messages)
  pictures.take_all(self.messages, self.session.network.eyes)
  task.finish(self, task.start(self, read_ahead, self, options))
end

---Writes the whole conversation as JSON, for `llm:load_chat`. It may be called in the middle of a reply.
---@param path string
---@param options? { cache: boolean? } # also writes what the model has read of it, to the path with ".cache" added
function Chat:save(path, options)
  if getmetatable(self) ~= class then task.check(self) end -- a closed chat still has its words
  check.list("save: the chat's messages", self.messages)
  local saves_cache = check.flag("save", "cache", check.options("save", options, { "cache" }).cache, false)
  history.save(check.type("save: the path", path, "string"), messages_so_far(self, true), self.variables)
  if saves_cache then cache_file.save(self.session, path) end
end

---Gives a chat that has just been loaded the cache that was saved with it, if that still serves.
---@param loaded glnn.Chat
---@param path string # of the conversation
---@return glnn.Chat loaded
function chat.restore_cache(loaded, path)
  cache_file.restore(loaded.session, path)
  return loaded
end

return chat
