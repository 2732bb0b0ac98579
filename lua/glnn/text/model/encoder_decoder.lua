-- Language models such as T5 and BART. Their encoder reads the prompt, and their session's cache holds only the reply.
local Session = require "glnn.text.model.session"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local generate_options = require "glnn.text.model.options"
local glnn = require "glnn"
local list = require "glnn.base.list"
local replies = require "glnn.text.model.reply"
local searches = require "glnn.text.model.searches"

local encoder_decoder = {}

---@class glnn.EncoderDecoderNetwork: glnn.TextNetwork
---@field encoder glnn.Model # from the prompt's ids to the keys and values that each layer of the decoder attends to
---@field rules glnn.SearchRules

---Compiles the decoder, with the inputs of any language model first, and the encoder.
---@param described glnn.NetworkDescription
---@param inputs table[] # ids, position and wanted
---@param options glnn.ModelOptions
---@return glnn.Model decoder
---@return glnn.Model encoder
function encoder_decoder.compile(described, inputs, options)
  local layer, length = described.layer, described.context_length
  local function decode(ids, position, wanted, beams, sees, ...)
    local step = { position = position, sees = sees, places = glnn.nn.places(ids, position):floor_divide(beams) }
    step.cached_places = glnn.arange(0, length, 1, { dtype = "int32" }):floor_divide(beams)
    return layer.head(wanted:embedding(layer:decode(ids, step, { ... })))
  end
  inputs = list.join(inputs, { { "beams", { 1 }, "int32" }, { "sees", { -1, -1 }, "bool" } })
  for index in ipairs(described.caches) do
    table.insert(inputs, { "attended" .. index, layer.attended_shape })
  end
  local decoder = glnn.compile(decode, inputs, options)
  local function encode(ids) return list.unpack(layer:encode(ids)) end
  return decoder, glnn.compile(encode, { { "ids", { -1 }, "int32" } }, options)
end

---@class glnn.SourceSession: glnn.Session
---@field network glnn.EncoderDecoderNetwork
---@field source integer[] # the ids that the encoder reads
---@field rules glnn.SearchRules
---@field attended glnn.Tensor[]
---@field encoded_at? integer # the context's losses when the source was read
local SourceSession = setmetatable({}, Session)
SourceSession.__index = SourceSession

---A plan serves sizes within a factor of eight.
local TYPICAL_SOURCE = 32

---@param network glnn.EncoderDecoderNetwork
---@return glnn.SourceSession
function encoder_decoder.session(network)
  local self = setmetatable(Session.new(network), SourceSession) --[[@as glnn.SourceSession]]
  self.attended = {}
  return self:attend(list.filled(math.min(TYPICAL_SOURCE, network.context_length), 0))
end

---Begins a reply to another text.
---@param source integer[]
---@param rules? glnn.SearchRules
---@return glnn.SourceSession self
function SourceSession:attend(source, rules)
  self.source = source
  self.rules = rules or self.network.rules
  self.encoded_at = nil
  self:keep(0)
  return self
end

---@param self glnn.SourceSession
local function close_attended(self)
  while self.attended[1] do
    table.remove(self.attended):close()
  end
end

---@param ids integer[]
---@param wanted integer[]
---@param sees? boolean[][] # with it, each id is of another beam, and this says which cached tokens are its own
---@return glnn.Tensor
function SourceSession:run(ids, wanted, sees)
  self.runner:cancel()
  local losses = self.context:losses()
  if self.encoded_at ~= losses then
    close_attended(self)
    self.attended = { self.network.encoder(self.source) }
    for index, tensor in ipairs(self.attended) do
      self.runner:bind("attended" .. index, tensor)
    end
    self.encoded_at = losses
  end
  self:give("beams", { sees and #ids or 1 })
  self.runner:bind("sees", sees or { { true } })
  return Session.run(self, ids, wanted)
end

---@param prompt integer[]
---@param most integer
---@param next_settings fun(): number[]
---@return glnn.Continuation
function SourceSession:continuation(prompt, most, next_settings)
  if self.rules.beams > 1 then return searches.by_beams(self, prompt, most, self.rules) end
  return searches.by_rules(Session.continuation(self, prompt, most, next_settings), self, prompt, self.rules)
end

---@return table
function SourceSession:warm()
  local statistics = Session.warm(self)
  statistics.weight_bytes = statistics.weight_bytes + self.network.encoder:stats().weight_bytes
  return statistics
end

function SourceSession:close()
  Session.close(self)
  close_attended(self)
end

---The rules of one reply, which takes its own options out of those that it is given.
---@param network glnn.EncoderDecoderNetwork
---@param given any
---@param defaults glnn.GenerateDefaults
---@return glnn.SearchRules
---@return table # the other options, checked
local function rules_of(network, given, defaults)
  local rules, others = list.copy(network.rules), list.copy(check.type("generate: the options", given or {}, "table"))
  local beams, min_tokens = others.beams, others.min_tokens
  others.beams = nil
  others.min_tokens = nil
  local options = generate_options.check("generate", others, defaults)
  local is_constrained = options.choices or options.schema
  if options.temperature > 0 or is_constrained then
    if beams and beams ~= 1 then errors.raise "generate: beams need a temperature of 0, and no choices or schema" end
    rules.beams = 1
  end
  rules.beams = searches.check_beams("generate: beams", beams or rules.beams)
  if min_tokens then rules.min_length = #rules.opening + check.whole("generate: min_tokens", min_tokens, 0) end
  rules.repeat_penalty = options.repeat_penalty
  if is_constrained then return rules, options end

  -- As in transformers, the limits count the tokens that the model is made to write at each end.
  local ending = rules.forces_end and 1 or 0
  local fitting = math.floor(network.context_length / rules.beams)
  options.max_tokens = math.max(options.max_tokens - (#rules.opening - 1) - ending, 0)
  options.max_length = math.min((options.max_length or math.huge) - ending, fitting)
  return rules, options
end

---Starts a reply to a text.
---@param model glnn.LanguageModel
---@param network glnn.EncoderDecoderNetwork
---@param get_session fun(): glnn.SourceSession
---@param source integer[]
---@param given any # the options
---@param defaults glnn.GenerateDefaults
---@return glnn.Reply
function encoder_decoder.start(model, network, get_session, source, given, defaults)
  replies.check_prompt(source, network, 0)
  local rules, options = rules_of(network, given, defaults)
  rules.stop_ids = model.tokenizer.stop_ids
  local writer = replies.writer(model.tokenizer, network, options)
  return writer:start(model, function() return get_session():attend(source, rules) end, rules.opening)
end

return encoder_decoder
