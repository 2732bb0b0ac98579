-- Tokenizers: text to ids and back, as Hugging Face's tokenizers library does it.
local added = require "glnn.text.tokenizer.added"
local check = require "glnn.base.check"
local decoders = require "glnn.text.tokenizer.decoders"
local encoder = require "glnn.text.tokenizer.encoder"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local markers = require "glnn.text.tokenizer.markers"
local models = require "glnn.text.tokenizer.models"
local normalizers = require "glnn.text.tokenizer.normalizers"
local parts = require "glnn.text.tokenizer.parts"
local post_processors = require "glnn.text.tokenizer.post_processors"
local pre_tokenizers = require "glnn.text.tokenizer.pre_tokenizers"
local sources = require "glnn.text.tokenizer.sources"
local spans = require "glnn.text.tokenizer.spans"
local tokens = require "glnn.tokens"

local tokenizer = {}

local ROLES = { "bos", "eos", "unk", "pad" }

---A model's vocabulary, and its rules for text.
---@class glnn.Tokenizer
---@field size integer # ids go from 0 to one less than this
---@field bos_id? integer
---@field eos_id? integer
---@field unk_id? integer
---@field pad_id? integer
---@field stop_ids integer[] # those that end a reply
---@field chat_template? string # in Jinja; may be replaced
---@field continuing_mark? string # not public; it begins each token that goes on with a word
---@field tokens (string|false)[] # not public
---@field ids table<string, integer> # not public
---@field package special table<integer, boolean> # not public
---@field package parsed table<string, table> # not public
---@field package layouts glnn.TokenLayouts # not public
---@field package named table<string, string> # not public; tokens by keys such as sep_token
---@field package own_template? string # not public; the model's, whatever chat_template has become
---@field package tool_template? string # not public
---@field package encoder_for fun(template: string): glnn.TextEncoder # not public
---@field package start_decoding fun(raw?: boolean): fun(token: string?): string # not public
local Tokenizer = {}

local metatable = { __index = Tokenizer }

function metatable.__tostring(self) return ("glnn.Tokenizer: %d tokens"):format(self.size) end

---The markers depend on the chat template, which may have been replaced.
---@param self glnn.Tokenizer
---@return glnn.TextEncoder
local function encoder_of(self) return self.encoder_for(self.chat_template or "") end

---@class glnn.EncodeOptions
---@field special? boolean # false leaves out the tokens that the model wants around a text, such as [CLS]
---@field literal? boolean # special tokens and turn markers in the text stay text, as a player's words should be
---@field pair? string # a second text, for a model that compares two
---@field max_length? integer # the text is cut so that the ids, special ones included, are at most this many

---@param self glnn.Tokenizer
---@param what string
---@param text any
---@param options any
---@param encode fun(text: string, allows?: glnn.TokenFilter, in_pair?: boolean): any[]
---@return any[]
---@return integer[]? type_ids
local function encode_texts(self, what, text, options, encode)
  options = check.options(what, options, { "special", "literal", "pair", "max_length" })
  local allows = check.flag(what, "literal", options.literal, false) and encoder.nowhere or nil
  local with_special = check.flag(what, "special", options.special, true)
  local max_length = options.max_length and check.whole(what .. ": max_length", options.max_length, 0)
  local texts = { encode(check.type(what .. ": the text", text, "string"), allows) }
  if options.pair then texts[2] = encode(check.type(what .. ": the text", options.pair, "string"), allows, true) end
  local ids, type_ids = post_processors.apply(self.layouts, texts, with_special, max_length)
  if options.pair then return ids, type_ids end
  return ids
end

---Gives a text's ids, which count from 0. Bytes that are not UTF-8 are read as U+FFFD.
---@param text string
---@param options? glnn.EncodeOptions
---@return integer[] ids
---@return integer[]? type_ids # only for a pair: the text that each id belongs to, as the model numbers them
function Tokenizer:encode(text, options)
  local function encode(one, allows) return encoder_of(self).ids(tokens.repair(one), allows) end
  return encode_texts(self, "encode", text, options, encode)
end

---Gives where each id of `encode` lies in the text.
---@param text string
---@param options? glnn.EncodeOptions
---@return glnn.TokenSpan[]
function Tokenizer:spans(text, options)
  local function locate(one, allows, in_pair)
    local found = encoder_of(self).spans(one, allows)
    local trimming = self.layouts.trimming
    if trimming then spans.trim(found, one, trimming.add_prefix_space ~= false, self.ids["Ġ"]) end
    for _, span in ipairs(found) do
      span.in_pair = in_pair
    end
    return found
  end
  local function as_span(item) return type(item) == "table" and item or { id = item, start = 1, stop = 0 } end
  return list.map((encode_texts(self, "spans", text, options, locate)), as_span)
end

---Puts the model's special tokens around the ids of one text or two; not public.
---@param texts integer[][]
---@param max_length? integer
---@return integer[] ids
---@return integer[] type_ids
---@return integer[] starts # the position of each text
function Tokenizer:arrange(texts, max_length)
  return post_processors.apply(self.layouts, list.slice(texts), true, max_length)
end

---@class glnn.ChatMessage
---@field role string # "system", "user", "assistant" or "tool"
---@field content string
---@field unanswered? boolean # a question whose reply has not ended
---@field forgotten? boolean # `on_forget` has had it
---@field tool_calls? table[] # an assistant's
---@field pictures? glnn.ChatPicture[] # in a chat with a model that sees
---@field words? string # in a character's question, the player's own, without what was recalled

---@class glnn.FormatOptions
---@field reply? boolean # false leaves out the start of the assistant's next turn
---@field variables? table<string, any> # more for the template, such as `tools` or `enable_thinking`

---A model may have a second template, for conversations with tools. One that the caller has set replaces both.
---@param self glnn.Tokenizer
---@param tools any
---@return string
local function template_for(self, tools)
  local uses_tools = tools ~= nil and tools ~= json.null and self.chat_template == self.own_template
  return uses_tools and self.tool_template
    or self.chat_template
    or errors.raise("the model has no chat template; set its tokenizer's chat_template")
end

---@param self glnn.Tokenizer
---@param messages glnn.ChatMessage[]
---@param options? glnn.FormatOptions
---@return string
---@return glnn.TokenFilter
local function render(self, messages, options)
  local template = require "glnn.text.template"
  options = check.options("format", options, { "reply", "variables" })
  local variables = check.type("format: the variables", options.variables or {}, "table")
  local source = template_for(self, variables.tools)
  if not self.parsed[source] then self.parsed = { [source] = template.parse(source) } end

  local own = list.copy(self.named)
  for _, role in ipairs(ROLES) do
    local id = self[role .. "_id"]
    local key = role .. "_token"
    if self.ids[own[key]] ~= id or not id then own[key] = id and self:token(id) end -- it has been replaced
  end
  local reply = check.flag("format", "reply", options.reply, true)
  return template.render(self.parsed[source], own, messages, variables, reply)
end

---Gives a conversation's text, as the model's chat template lays it out, ready for a reply.
---@param messages glnn.ChatMessage[]
---@param options? glnn.FormatOptions
---@return string
function Tokenizer:format(messages, options) return (render(self, messages, options)) end

---Gives the ids of that text. Special tokens and turn markers come only from the template, never from a message.
---@param messages glnn.ChatMessage[]
---@param options? glnn.FormatOptions
---@return integer[]
function Tokenizer:encode_chat(messages, options) return encoder_of(self).ids(render(self, messages, options)) end

---Decodes a reply as it arrives.
---@class glnn.TokenStream
---@field package tokenizer glnn.Tokenizer # not public
---@field package keeps_special boolean # not public
---@field package decode fun(token: string?): string # not public
local Stream = {}

local stream_metatable = { __index = Stream }

---Gives the text that one more id adds. It is whole UTF-8, and empty while a character is unfinished.
---@param id integer
---@return string
function Stream:push(id)
  local token = self.tokenizer:token(id)
  local is_skipped = not token or self.tokenizer.special[id] and not self.keeps_special
  return is_skipped and "" or self.decode(token)
end

---Gives the text that was held back. Call it once, after the last id.
---@return string
function Stream:finish() return self.decode(nil) end

---Starts decoding ids one at a time. The pieces add up to what `decode` gives.
---@param options? { special: boolean?, after: integer[]? } # `after`: the prompt, whose text the pieces then continue
---@return glnn.TokenStream
function Tokenizer:stream(options)
  options = check.options("stream", options, { "special", "after" })
  local stream = { tokenizer = self, decode = self.start_decoding() }
  stream.keeps_special = check.flag("stream", "special", options.special, false)
  -- All that matters of a prompt is that it has text: a decoder drops only the first token's leading space.
  local function is_text(id) return not self.special[id] end
  if #list.filter(check.type("stream: after", options.after or {}, "table"), is_text) > 0 then stream.decode("a") end
  return setmetatable(stream, stream_metatable)
end

---Gives the text of a list of ids. An id that is not in the vocabulary adds nothing.
---@param ids integer[]
---@param options? { special: boolean? } # true keeps special tokens
---@return string
function Tokenizer:decode(ids, options)
  local stream = self:stream { special = check.flag("decode", "special", options, false) }
  local pieces = list.map(check.type("decode: the ids", ids, "table"), function(id) return stream:push(id) end)
  return table.concat(pieces) .. stream:finish()
end

---Gives the id of a token, spelt as in the vocabulary.
---@param token string
---@return integer?
function Tokenizer:id(token) return self.ids[check.type("id: the token", token, "string")] end

---Gives a token as the vocabulary spells it.
---@param id integer
---@return string?
function Tokenizer:token(id) return self.tokens[check.whole("a token's id", id, 0) + 1] or nil end

---Says whether an id is that of a special token, which controls the model and is no part of the text.
---@param id integer
---@return boolean
function Tokenizer:is_special(id) return self.special[id] == true end

---Gives the bytes that each id adds in the middle of a text, by id + 1: none for a special token.
---@return string[]
function Tokenizer:pieces()
  local decode = self.start_decoding(true)
  decode("a")
  local pieces = {}
  for index, token in ipairs(self.tokens) do
    jobs.checkpoint()
    pieces[index] = token and not self.special[index - 1] and decode(token) or ""
  end
  return pieces
end

---@param self glnn.Tokenizer
---@param entries glnn.AddedToken[]
---@param normalize fun(text: string): string
local function add_tokens(self, entries, normalize)
  for _, entry in ipairs(entries) do
    for hole = #self.tokens + 1, entry.id do
      self.tokens[hole] = false
    end
    self.tokens[entry.id + 1] = entry.normalized and normalize(entry.content) or entry.content
    self.ids[entry.content] = entry.id
    self.special[entry.id] = entry.special == true
  end
  self.size = #self.tokens
  -- A GGUF file's tokens are any bytes.
  for index, token in ipairs(self.tokens) do
    jobs.checkpoint()
    if token and token:find("[\128-\255]") then self.tokens[index] = tokens.repair(token) end
  end
end

---@param self glnn.Tokenizer
---@param source glnn.TokenizerSource
local function assign_roles(self, source)
  local function known_id(token)
    return self.ids[token] or type(token) == "number" and self.tokens[token + 1] and token or nil
  end
  for key, token in pairs(source.named) do
    local id = known_id(token)
    self.named[key] = id and (self.ids[token] and token or self.tokens[id + 1]) --[[@as string]]
  end
  for _, role in ipairs(ROLES) do
    self[role .. "_id"] = known_id(source.named[role .. "_token"])
  end
  self.stop_ids = { self.eos_id }
  for _, id in ipairs(source.stop_ids) do
    if not list.find(self.stop_ids, id) then self.stop_ids[#self.stop_ids + 1] = known_id(id) end
  end
end

---@param source glnn.TokenizerSource
---@return glnn.Tokenizer
function tokenizer.build(source)
  local description = source.description
  local model = models.build(parts.setting(description, "model", "table"))
  local entries = added.check(parts.setting(description, "added_tokens", "table", {}), model)
  local normalizer = normalizers.build(description.normalizer)
  local word_splitter = pre_tokenizers.build(description.pre_tokenizer)
  local tool_template = source.tool_template

  local encode, encoded_for
  local function encoder_for(template)
    if template ~= encoded_for then
      local templates = check.type("a chat template", template, "string") .. (tool_template or "")
      encode = encoder.build(normalizer, word_splitter, entries, model, markers.among(entries, templates))
      encoded_for = template
    end
    return encode
  end
  encoder_for(source.chat_template or "")

  local self = {
    tokens = model.tokens,
    ids = model.ids,
    continuing_mark = model.spelling.prefix ~= "" and model.spelling.prefix or nil,
    special = {},
    named = {},
    parsed = {},
    encoder_for = encoder_for,
    layouts = post_processors.build(description.post_processor, description.truncation),
    start_decoding = decoders.build(description.decoder, description.cleans_up),
    chat_template = source.chat_template,
    own_template = source.chat_template,
    tool_template = tool_template,
  }
  add_tokens(self, entries, normalizer.apply)
  assign_roles(self, source)
  return setmetatable(self, metatable)
end

---Loads a tokenizer.
---@param source string|glnn.Checkpoint # a tokenizer.json, BERT's vocab.txt, a folder with either, or a GGUF file
---@return glnn.Tokenizer
function tokenizer.load(source) return errors.loading(tostring(source), tokenizer.build, sources.read(source)) end

return tokenizer
