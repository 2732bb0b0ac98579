-- Language models.
local Session = require "glnn.text.model.session"
local chat = require "glnn.text.model.chat"
local check = require "glnn.base.check"
local choices = require "glnn.text.model.choices"
local encoder_decoder = require "glnn.text.model.encoder_decoder"
local errors = require "glnn.base.errors"
local generate_options = require "glnn.text.model.options"
local glnn = require "glnn"
local history = require "glnn.text.model.history"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local network = require "glnn.text.model.network"
local replies = require "glnn.text.model.reply"
local task = require "glnn.task"
local tokenizers = require "glnn.text.tokenizer"

local model = {}

---A language model, with its weights on the device.
---@class glnn.LanguageModel: glnn.Task
---@field tokenizer glnn.Tokenizer
---@field architecture string
---@field context_length integer # tokens, of a prompt and its reply together
---@field package network glnn.TextNetwork
---@field package defaults glnn.GenerateDefaults
---@field package session? glnn.Session
---@field package chats table<glnn.Chat, boolean> # weak
---@field package statistics table
---@field package tokenizer_source? string|glnn.Checkpoint
local LanguageModel = {}

---Of a rehearsal's prompt.
local SAMPLE_TOKENS = 5

---The session for texts that belong to no chat.
---@param self glnn.LanguageModel
---@return glnn.Session
local function own_session(self)
  self.session = self.session or (self.network.encoder and encoder_decoder.session or Session.new)(self.network)
  return self.session
end

---@param session glnn.Session
---@param ids integer[]
---@return glnn.Tensor
local function all_logits(session, ids)
  local parts = {}
  session:keep(0)
  for first = 1, #ids, Session.CHUNK do
    local last = math.min(first + Session.CHUNK - 1, #ids)
    parts[#parts + 1] = session:read(list.slice(ids, 1, last), last - first + 1, #ids):clone()
  end
  if #parts == 1 then return parts[1] end
  local whole = glnn.concat(parts, 1)
  for _, part in ipairs(parts) do
    part:close()
  end
  return whole
end

---Gives the logits of the token after each of these, from an empty cache.
---@param ids integer[] # from 0
---@param source? integer[] # for T5 and BART, the ids that the encoder reads
---@return glnn.Tensor # float32, #ids x vocabulary
function LanguageModel:logits(ids, source)
  task.check(self)
  replies.check_prompt(check.type("logits: the ids", ids, "table"), self.network, 0)
  if self.network.encoder then
    replies.check_prompt(check.type("logits: the source", source --[[@as table]], "table"), self.network, 0)
  elseif source ~= nil then
    errors.raise "logits: the model has no encoder to read a source"
  end
  local function work()
    local session = own_session(self) --[[@as glnn.SourceSession]]
    return (source and session:attend(source) or session):despite_losses(all_logits, ids)
  end
  return task.finish(self, task.start(self, work))
end

---Gives the chat template's text for a conversation, ready for a reply.
---@param messages { role: string, content: string }[]
---@param options? table # those of `tokenizer:format`
---@return string
function LanguageModel:format(messages, options)
  task.check(self)
  return self.tokenizer:format(messages, options)
end

---Starts to continue a text, and gives a reply to step. It waits for any that is in progress.
---@param prompt string|integer[] # a text, in which special tokens count as such, or ids
---@param options? glnn.GenerateOptions
---@return glnn.Reply
function LanguageModel:start(prompt, options)
  task.check(self)
  local tokenizer = self.tokenizer
  local function get_session() return own_session(self) end
  local ids = type(prompt) == "table" and list.slice(prompt)
    or tokenizer:encode(check.type("generate: the prompt", prompt, "string") --[[@as string]])
  if self.network.encoder then
    return encoder_decoder.start(self, self.network --[[@as any]], get_session, ids, options, self.defaults)
  end
  -- A template's text already begins with the token that encoding adds.
  if type(prompt) == "string" and ids[2] and ids[1] == tokenizer.bos_id and ids[2] == ids[1] then
    table.remove(ids, 1)
  end
  if prompt == "" and #ids == 0 then ids = { tokenizer.bos_id } end
  local writer =
    replies.writer(tokenizer, self.network, generate_options.check("generate", options, self.defaults), ids)
  return writer:start(self, get_session, ids)
end

---Continues a text, and gives only what is new. T5 and BART read it, and write another.
---@param prompt string|integer[]
---@param options? glnn.GenerateOptions
---@return string
---@return glnn.GenerateDetails
function LanguageModel:generate(prompt, options) return task.run(self, prompt, options) end

---Starts a conversation. All chats share the weights, and each has its own cache.
---@param options? glnn.ChatOptions
---@return glnn.Chat
function LanguageModel:chat(options)
  task.check(self)
  if self.network.encoder then errors.raise("chat: %s answers one text at a time; use generate", self.architecture) end
  local function open_session()
    -- An idle cache is handed over, so that a program that only chats never has two.
    if not task.is_idle(self) then return Session.new(self.network) end
    local session = self.session
    self.session = nil
    return session or Session.new(self.network)
  end
  local opened = chat.new(self.tokenizer, self.defaults, options, open_session)
  self.chats[opened] = true
  return opened
end

---Goes on with a conversation that `chat:save` wrote.
---@param path string
---@param options? glnn.ChatOptions # those that a file cannot hold, such as tools; any others replace the file's
---@return glnn.Chat
function LanguageModel:load_chat(path, options)
  task.check(self)
  local saved = history.load(check.type("load_chat: the path", path, "string"))
  for name, value in pairs(check.options("load_chat", options, chat.OPTIONS)) do
    saved[name] = value
  end
  return chat.restore_cache(self:chat(saved), path)
end

---Gives the bytes of the weights and of one cache on the device, and the dispatches for one token.
---@return { weight_bytes: integer, cache_bytes: integer, dispatches: integer }
function LanguageModel:stats()
  task.check(self)
  return list.copy(self.statistics)
end

---@param self glnn.LanguageModel
local function close_caches(self)
  for opened in pairs(self.chats) do
    opened:close()
  end
  if self.session then self.session:close() end
  self.session = nil
end

---@param self glnn.LanguageModel
---@return glnn.Tokenizer
local function load_tokenizer(self)
  self.tokenizer = tokenizers.load(assert(self.tokenizer_source))
  self.tokenizer_source = nil
  return self.tokenizer
end

---@param self glnn.LanguageModel
---@param source glnn.TaskSource
---@param own table
local function open(self, source, own)
  local options = task.model_options(self) --[[@as glnn.LanguageModelOptions]]
  options.weights = own.weights
  options.context_length = own.context_length
  local described = network.describe(assert(source.path), options)
  self.architecture = described.architecture
  self.context_length = described.context_length
  self.defaults = described.defaults
  self.tokenizer_source = described.tokenizer_source
  if described.has_tokenizer then load_tokenizer(self) end

  self.network = jobs.part(0.05, 0.9, network.compile, described, task.model_options(self))
  self.chats = setmetatable({}, { __mode = "k" })
  task.own(self, self.network.transformer)
  if self.network.encoder then task.own(self, self.network.encoder) end
  task.own(self, self.network.sampler.draw)
  task.own(self, self.network.sampler.mark)
  task.own(self, self.network.chooser.look_up)
  task.own(self, self.network.chooser.draw)
  if self.network.batch then task.own(self, self.network.batch) end
  task.own(self, { close = function() close_caches(self) end })
  self.statistics = own_session(self):warm()
  if described.eyes then
    local eyes = task.own(self, require("glnn.text.model.eyes").compile(described.eyes, task.model_options(self)))
    self.network.eyes = eyes
    self.statistics.weight_bytes = self.statistics.weight_bytes + eyes.model:stats().weight_bytes
  end
end

---Opening has made the plans for a prompt and for a token. A tool's call is written as a schema is.
---@param self glnn.LanguageModel
---@return function[]
local function samples(self)
  local function generating(options)
    return function()
      self:generate(list.filled(SAMPLE_TOKENS, 0), options)
      own_session(self):keep(0)
    end
  end
  local write = generating { max_tokens = 3, repeat_penalty = 1.1 }
  local constrain = generating { schema = { type = "boolean" } }
  local function choose() choices.rehearse(own_session(self), self.tokenizer.stop_ids) end
  local function converse()
    if self.tokenizer.chat_template then self.tokenizer:encode_chat { { role = "user", content = "Hello" } } end
  end
  return list.join({ write, choose, constrain, converse }, self.network.eyes and self.network.eyes:samples() or {})
end

---@param self glnn.LanguageModel
---@return string
local function describe(self)
  local text = "%s, %.0f MB of weights, a context of %d tokens"
  return text:format(self.architecture, self.statistics.weight_bytes / 1e6, self.context_length)
end

local class = task.class(LanguageModel, {
  name = "glnn.LanguageModel",
  what = "language model",
  options = { "context_length" },
  is_family = true,
  open = open,
  samples = samples,
  describe = describe,
})

---A model with no tokenizer still gives logits, so it is refused only when text is needed.
function class.__index(self, key)
  if key == "tokenizer" then return load_tokenizer(self) end
  return LanguageModel[key]
end

---@class glnn.LanguageModelOptions: glnn.ModelOptions
---@field weights? "stored"|"q8"|"q4" # as the file has them, by default, or quantized to 8 or 4 bits
---@field context_length? integer # in tokens; by default the model's own, up to 2048

---Loads a language model. Inside a job, it does so a step at a time.
---@param path string # a Hugging Face folder, or a GGUF file
---@param options? glnn.LanguageModelOptions
---@return glnn.LanguageModel
function model.load(path, options) return task.open(class, path, options) end

return model
