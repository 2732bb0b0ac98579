-- Conversations.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local generation = require "glnn.text.model.generation"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local reply = require "glnn.text.model.reply"

local chat = {}

local SAVED_VERSION = 1

---A chat that is full keeps this share of its room. Its cache is then read again, so it should not fill at every turn.
local KEPT_SHARE = 0.75

---@class glnn.ChatOptions
---@field system? string # the instructions, which are never dropped
---@field messages? { role: string, content: string }[] # the conversation so far, such as another chat's `messages`
---@field variables? table # for the model's chat template, such as { enable_thinking = false }

---A conversation, with a cache of its own.
---@class glnn.Chat
---@field messages { role: string, content: string }[] # plain data, which may be edited between replies
---@field variables? table
---@field package tokenizer glnn.Tokenizer # not public
---@field package session glnn.Session # not public
local Chat = {}
local metatable = { __name = "glnn.Chat", __index = Chat }

---@param tokenizer glnn.Tokenizer
---@param options? glnn.ChatOptions
---@param open_session fun(): glnn.Session
---@return glnn.Chat
function chat.new(tokenizer, options, open_session)
  options = check.options("chat", options, { "system", "messages", "variables" })
  local messages = list.map(check.type("chat: messages", options.messages or {}, "table"), function(message)
    check.type("chat: a message", message, "table")
    check.type("chat: a message's role", message.role, "string")
    check.type("chat: a message's content", message.content, "string")
    return list.copy(message)
  end)
  if options.system then
    table.insert(messages, 1, { role = "system", content = check.type("chat: system", options.system, "string") })
  end
  if not tokenizer.chat_template then
    errors.raise("chat: the model has no chat template; use generate, or set llm.tokenizer.chat_template")
  end
  local fields = { tokenizer = tokenizer, messages = messages, variables = options.variables, session = open_session() }
  return setmetatable(fields, metatable)
end

---@param path string
---@return glnn.ChatOptions
function chat.read(path)
  local saved = json.load(path)
  if type(saved) ~= "table" or not saved.glnn_chat then errors.raise("'%s' is not a saved chat", path) end
  if saved.glnn_chat ~= SAVED_VERSION then errors.unsupported("version of the saved chat '%s'", path) end
  return { messages = saved.messages, variables = saved.variables }
end

---The messages without their oldest turn, which runs from one of the user's to the next.
---@param messages table[]
---@return table[]? # nil if only one turn is left
local function without_oldest_turn(messages)
  local first = messages[1].role == "system" and 2 or 1
  for next_turn = first + 1, #messages do
    if messages[next_turn].role == "user" then
      return list.join(list.slice(messages, 1, first - 1), list.slice(messages, next_turn))
    end
  end
end

---Drops the oldest turns until the rest leave room for a reply.
---@param self glnn.Chat
---@param messages table[]
---@param max_tokens integer
---@return table[] messages
---@return integer[] ids
local function fit(self, messages, max_tokens)
  local context_length = self.session.network.context_length
  local function encode(kept) return self.tokenizer:encode_chat(kept, { variables = self.variables }) end
  local room = context_length - math.max(math.min(max_tokens, context_length / 4), 1)
  local ids = encode(messages)
  if #ids <= room then return messages, ids end

  -- A binary search, since a restored conversation may be far too long.
  local choices = { messages }
  for fewer in function(_, last) return without_oldest_turn(last) end, nil, messages do
    choices[#choices + 1] = fewer
  end
  local low, high = 1, #choices
  while low < high do
    local middle = math.floor((low + high) / 2)
    if #encode(choices[middle]) <= KEPT_SHARE * room then
      high = middle
    else
      low = middle + 1
    end
  end
  return choices[low], encode(choices[low])
end

---Says something, and gives a reply to step. A reply that is still in progress is cancelled first.
---@param text string # it stays text, even if it spells a special token
---@param options? glnn.GenerateOptions
---@return glnn.Reply
function Chat:start(text, options)
  if getmetatable(self) ~= metatable then errors.raise("expected a chat; call its methods with a colon") end
  local session = self.session
  if session.closed then errors.raise("the chat, or its model, is closed") end
  local said = { role = "user", content = check.type("chat: the text", text, "string") }
  local checked = generation.options("chat", options)
  local draft = generation.draft(self.tokenizer, session.network.vocabulary, checked)
  if session.reply then session.reply:cancel() end
  local messages, ids = fit(self, list.join(self.messages, { said }), checked.max_tokens)
  generation.check_prompt(ids, session.network)
  return reply.start(draft, session, ids, function()
    if draft.reason == "cancelled" and draft.text == "" then return end
    self.messages = list.join(messages, { { role = "assistant", content = draft.text } })
  end)
end

---Says something, and waits for the reply.
---@param text string
---@param options? glnn.GenerateOptions
---@return string reply
---@return glnn.GenerateDetails
function Chat:ask(text, options) return Chat.start(self, text, options):result() end

---Writes the conversation as JSON, for `llm:load_chat`. The cache is not saved: the next reply reads the text again.
---@param path string
function Chat:save(path)
  local saved = { glnn_chat = SAVED_VERSION, messages = self.messages, variables = self.variables }
  files.write(check.type("save: the path", path, "string"), json.encode(saved, { indent = 2 }))
end

---Releases the cache now, rather than when the chat is collected.
function Chat:close() self.session:close() end
metatable.__close = Chat.close

function metatable.__tostring(self) return ("glnn.Chat: %d messages"):format(#self.messages) end

return chat
