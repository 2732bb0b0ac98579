-- Language models.
local Session = require "glnn.text.model.session"
local chat = require "glnn.text.model.chat"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local generation = require "glnn.text.model.generation"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local network = require "glnn.text.model.network"
local reply = require "glnn.text.model.reply"
local tokenizers = require "glnn.text.tokenizer"

local model = {}

---A language model, with its weights on the device.
---@class glnn.LanguageModel
---@field tokenizer glnn.Tokenizer
---@field architecture string
---@field context_length integer # tokens, of a prompt and its reply together
---@field package network? glnn.TextNetwork # not public
---@field package session? glnn.Session # not public
---@field package sessions table<glnn.Session, boolean> # not public
---@field package statistics table # not public
---@field package tokenizer_source string|glnn.Checkpoint # not public
local LanguageModel = {}
local metatable = { __name = "glnn.LanguageModel" }

---A model with no tokenizer still gives logits, so it is refused only when text is needed.
function metatable.__index(self, key)
  if key ~= "tokenizer" then return LanguageModel[key] end
  self.tokenizer = tokenizers.load(self.tokenizer_source)
  self.tokenizer_source = nil
  return self.tokenizer
end

---@param self any
---@return glnn.TextNetwork
local function network_of(self)
  if getmetatable(self) ~= metatable then errors.raise("expected a language model; call its methods with a colon") end
  return self.network or errors.raise("the language model is closed")
end

---The session for texts that belong to no chat.
---@param self glnn.LanguageModel
---@return glnn.Session
local function own_session(self)
  self.session = self.session or Session.new(network_of(self))
  self.sessions[self.session] = true
  return self.session
end

---Gives the logits of the token after each of these, from an empty cache.
---@param ids integer[] # from 0
---@return glnn.Tensor # float32, #ids x vocabulary
function LanguageModel:logits(ids)
  generation.check_prompt(check.type("logits: the ids", ids, "table"), network_of(self), 0)
  local session, parts = own_session(self), {}
  if session.reply then session.reply:cancel() end
  session:keep(0)
  for first = 1, #ids, Session.CHUNK do
    local chunk = list.slice(ids, first, math.min(first + Session.CHUNK - 1, #ids))
    parts[#parts + 1] = session:run(chunk, list.range(0, #chunk - 1)):clone()
  end
  if #parts == 1 then return parts[1] end
  local whole = glnn.concat(parts, 1)
  for _, part in ipairs(parts) do
    part:close()
  end
  return whole
end

---Gives the chat template's text for a conversation, ready for a reply.
---@param messages { role: string, content: string }[]
---@param options? table # those of `tokenizer:format`
---@return string
function LanguageModel:format(messages, options) return self.tokenizer:format(messages, options) end

---Starts to continue a text, and gives a reply to step. An earlier one that is still in progress is cancelled.
---@param prompt string|integer[] # a text, in which special tokens count as such, or ids
---@param options? glnn.GenerateOptions
---@return glnn.Reply
function LanguageModel:start(prompt, options)
  local shared, checked = network_of(self), generation.options("generate", options)
  local tokenizer = self.tokenizer
  local ids = type(prompt) == "table" and list.slice(prompt)
    or tokenizer:encode(check.type("generate: the prompt", prompt, "string") --[[@as string]])
  -- A template's text already begins with the token that encoding adds.
  if type(prompt) == "string" and ids[2] and ids[1] == tokenizer.bos_id and ids[2] == ids[1] then
    table.remove(ids, 1)
  end
  if prompt == "" and #ids == 0 then ids = { tokenizer.bos_id } end
  generation.check_prompt(ids, shared)
  return reply.start(generation.draft(tokenizer, shared.vocabulary, checked, ids), own_session(self), ids)
end

---Continues a text, and gives only what is new.
---@param prompt string|integer[]
---@param options? glnn.GenerateOptions
---@return string
---@return glnn.GenerateDetails
function LanguageModel:generate(prompt, options) return LanguageModel.start(self, prompt, options):result() end

---Starts a conversation. All chats share the weights, and each has its own cache.
---@param options? glnn.ChatOptions
---@return glnn.Chat
function LanguageModel:chat(options)
  network_of(self)
  return chat.new(self.tokenizer, options, function()
    -- An idle cache is handed over, so that a program that only chats never has two.
    local session = own_session(self)
    if not session.reply or session.reply.reason then
      self.session = nil
      return session
    end
    session = Session.new(self.network)
    self.sessions[session] = true
    return session
  end)
end

---Goes on with a conversation that `chat:save` wrote.
---@param path string
---@return glnn.Chat
function LanguageModel:load_chat(path)
  check.type("load_chat: the path", path, "string")
  return self:chat(chat.read(path))
end

---Gives the bytes of the weights and of one cache on the device, and the dispatches for one token.
---@return { weight_bytes: integer, cache_bytes: integer, dispatches: integer }
function LanguageModel:stats() return list.copy(self.statistics) end

---Releases the weights, and the caches of all its chats, now.
function LanguageModel:close()
  for session in pairs(self.sessions) do
    session:close()
  end
  if self.network then
    self.network.transformer:close()
    self.network.sampler:close()
  end
  self.network = nil
  self.session = nil
end
metatable.__close = LanguageModel.close

function metatable.__tostring(self)
  local text = "glnn.LanguageModel: %s, %.0f MB of weights, a context of %d tokens"
  return text:format(self.architecture, self.statistics.weight_bytes / 1e6, self.context_length)
end

---@class glnn.LanguageModelOptions: glnn.ModelOptions
---@field weights? "stored"|"q8"|"q4" # as the file has them, by default, or quantized to 8 or 4 bits
---@field context_length? integer # in tokens; by default the model's own, up to 2048

---Loads a language model. Inside a job, it does so a step at a time.
---@param path string # a Hugging Face folder, or a GGUF file
---@param options? glnn.LanguageModelOptions
---@return glnn.LanguageModel
function model.load(path, options)
  local described = network.describe(check.type("load: the path", path, "string"), options)
  local self =
    setmetatable({ architecture = described.architecture, tokenizer_source = described.tokenizer_source }, metatable)
  self.context_length = described.context_length
  self.sessions = setmetatable({}, { __mode = "k" })
  if described.has_tokenizer then metatable.__index(self, "tokenizer") end
  self.network = jobs.part(0.05, 0.9, network.compile, described)
  self.statistics = own_session(self):warm()
  return self
end

return model
