-- Sentence embeddings, pooled and normalised as the sentence-transformers library does.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local indexes = require "glnn.text.index"
local list = require "glnn.base.list"
local long_texts = require "glnn.text.embedder.long_texts"
local modules = require "glnn.text.embedder.modules"
local reading = require "glnn.text.reading"
local settings_of = require "glnn.text.embedder.settings"
local task = require "glnn.task"
local tokens = require "glnn.tokens"

---The weight of each token, where those from `first` to `last` are pooled. Max pooling takes the tokens that have any.
---@type table<string, fun(position: integer, first: integer, last: integer): number>
local POOLINGS = {
  mean = function(_, first, last) return 1 / (last - first + 1) end,
  mean_sqrt_len_tokens = function(_, first, last) return 1 / math.sqrt(last - first + 1) end,
  weightedmean = function(position, first, last) return 2 * position / ((first + last) * (last - first + 1)) end,
  cls = function(position, first) return position == first and 1 or 0 end,
  lasttoken = function(position, _, last) return position == last and 1 or 0 end,
  max = function() return 1 end,
}

---Turns texts into vectors, which are close for texts with close meanings. Calling it is calling `embed`.
---@class glnn.Embedder: glnn.TextTask
---@field prompts table<string, string> # the folder's, by name
---@field package settings glnn.EmbedderSettings
---@field package prompt string # for a call that names none
---@field package layers? glnn.Model # those after the pooling
---@field truncate? boolean # not public; for a call that does not say
---@field has_told_of_cut? boolean # not public
local Embedder = {}

---@class glnn.EmbedOptions
---@field prompt? string # goes before each text, such as E5's "query: "
---@field prompt_name? string # or the name of one of the folder's prompts, such as "query"
---@field truncate? boolean # false reads all of a long text, in windows; true cuts it without the usual notice

local CALL_OPTIONS = { "prompt", "prompt_name", "truncate" }

---@param self glnn.Embedder
---@param hidden glnn.Tensor # texts x tokens x features
---@param batch glnn.Sequence[]
---@param first integer # the position after a prompt that is not pooled
---@return glnn.Tensor
local function pool(self, hidden, batch, first)
  local parts = list.map(self.settings.poolings, function(pooling)
    local function weight_of(sequence, position)
      return position >= first and POOLINGS[pooling](position, first, #sequence.ids) or 0
    end
    local rows = reading.rows(batch, hidden:size(2), weight_of, 0)
    local weights = glnn.tensor(rows, { context = self.model.context }):unsqueeze(3)
    if pooling == "max" then return hidden:masked_fill(weights:eq(0), -math.huge):amax(2) end
    return (hidden * weights):sum(2)
  end)
  return parts[2] and glnn.concat(parts, 2) or parts[1]
end

---@param self glnn.Embedder
---@param text string
---@return integer[]
local function encode(self, text)
  return self.tokenizer:encode(self.settings.lowers_case and tokens.lower(tokens.repair(text)) or text, reading.PLAIN)
end

---@param self glnn.Embedder
---@param prompt string
---@return integer
local function first_pooled(self, prompt)
  if self.settings.pools_prompt or prompt == "" then return 1 end
  local ids = self.tokenizer:arrange({ encode(self, prompt) }, self.max_length)
  return ids[1] and self.tokenizer:is_special(ids[#ids]) and #ids or #ids + 1
end

---@param self glnn.Embedder
---@param groups glnn.Sequence[][] # each text's
---@param first integer # as for `pool`
---@return glnn.Tensor
local function embed_groups(self, groups, first)
  local model, sequences = self.model, {}
  for _, group in ipairs(groups) do
    list.append(sequences, group)
  end
  local batches, rows = reading.run(self, sequences, function(outputs, batch)
    local hidden = (outputs.sentence_embedding or outputs.last_hidden_state or outputs[model.outputs[1].name]):float()
    return hidden:dim() == 2 and hidden or pool(self, hidden, batch, first) -- a model may pool by itself
  end)
  local embeddings =
    glnn.concat(batches, 1):index_select(1, glnn.tensor(rows, { dtype = "int32", context = model.context }))
  embeddings = long_texts.join(embeddings, groups)
  if self.layers then embeddings = self.layers(embeddings) end
  if self.settings.normalizes then embeddings = modules.normalize(embeddings) end
  local dimensions = self.settings.dimensions
  return dimensions and dimensions < embeddings:size(2) and embeddings:narrow(2, 1, dimensions) or embeddings
end

---@param self glnn.Embedder
---@param texts string[]
---@param prompt string
---@param truncate? boolean
---@return glnn.Tensor
local function embed_all(self, texts, prompt, truncate)
  local prompt_ids = encode(self, prompt)
  local function sequences_of(text)
    return long_texts.sequences(self, encode(self, prompt .. text), prompt_ids, truncate)
  end
  return embed_groups(self, list.map(texts, sequences_of), first_pooled(self, prompt))
end

---Gives a text's embedding, or a row for each of a list of texts. It reads `max_length` tokens of each, by default.
---@param texts string|string[] # a special token's name in one stays text
---@param options? glnn.EmbedOptions
---@return glnn.Tensor
function Embedder:embed(texts, options) return task.run(self, texts, options) end

---Makes an empty index, in which texts are found by their meaning.
---@param options? glnn.IndexOptions
---@return glnn.Index
function Embedder:index(options) return indexes.new(self, options) end

---Opens an index that `index:save` wrote. If another model made it, its texts are embedded again.
---@param path string
---@return glnn.Index
function Embedder:load_index(path) return indexes.load(self, path) end

---@param self glnn.Embedder
---@param what string
---@param options glnn.EmbedOptions
---@return string
local function choose_prompt(self, what, options)
  local prompt, name = options.prompt, options.prompt_name
  if prompt ~= nil and name ~= nil then errors.raise("%s: give either a prompt or a prompt_name", what) end
  if name ~= nil then prompt = self.prompts[check.choice(what .. ": prompt_name", name, list.keys(self.prompts))] end
  if prompt == nil then return self.prompt end
  check.type(what .. ": prompt", prompt, "string")
  if name and not list.equal(self.tokenizer:encode(prompt), self.tokenizer:encode(prompt, { literal = true })) then
    errors.unsupported("prompt_name %s: its prompt holds a special token", check.describe(name))
  end
  if prompt ~= "" and not self.settings.pools_prompt and reading.port(self.model.outputs, "sentence_embedding") then
    errors.unsupported "include_prompt: false, for a model that pools by itself"
  end
  return prompt
end

---@param self glnn.Embedder
---@param given any
---@param options any
---@return function
local function prepare(self, given, options)
  local texts = reading.texts("embed", given)
  if #texts == 0 then errors.raise "embed: the list of texts is empty" end
  options = check.options("embed", options, CALL_OPTIONS)
  local prompt = choose_prompt(self, "embed", options)
  local truncate = self.truncate
  if options.truncate ~= nil then truncate = check.type("embed: truncate", options.truncate, "boolean") end
  return function()
    local embeddings = embed_all(self, texts, prompt, truncate)
    return type(given) == "string" and embeddings[1] or embeddings
  end
end

---@param self glnn.Embedder
---@param source glnn.TaskSource
---@param options glnn.EmbedderOptions
local function open(self, source, options)
  local place = assert(source.folder)
  local settings = errors.loading(place, settings_of.texts, place)
  reading.open(self, source, options, { what = "embedder", head = "features", max_length = settings.max_length })
  local model_pools = reading.port(self.model.outputs, "sentence_embedding") ~= nil
  errors.loading(place, settings_of.modules, settings, place, model_pools)
  if model_pools and options.pooling then errors.raise "embedder: the model pools by itself, so it takes no pooling" end
  settings.poolings = list.map(
    options.pooling and { options.pooling } or settings.poolings,
    function(pooling) return check.choice("embedder: pooling", pooling, list.keys(POOLINGS)) end
  )
  settings.normalizes = check.flag("embedder", "normalize", options.normalize, settings.normalizes)
  if settings.layers[1] then
    local layers = glnn.nn.Sequential(settings.layers)
    self.layers = task.own(self, glnn.compile(layers, { { -1, -1 } }, { context = self.model.context }))
  end
  self.settings = settings
  self.truncate = options.truncate
  if self.truncate ~= nil then check.type("embedder: truncate", self.truncate, "boolean") end
  self.prompts = settings.prompts
  self.prompt = ""
  local has_own = options.prompt ~= nil or options.prompt_name ~= nil
  self.prompt = choose_prompt(self, "embedder", has_own and options or { prompt_name = settings.prompt_name })
end

---@param self glnn.Embedder
---@return function[]
local function samples(self)
  local alone, batch = list.unpack(reading.sample_batches(self))
  return {
    function() return embed_groups(self, { alone }, 1)[1] end,
    function() indexes.rehearse(embed_groups(self, { batch, alone }, 1)) end,
  }
end

local class = task.class(Embedder, {
  name = "glnn.Embedder",
  what = "embedder",
  options = list.join(reading.OPTIONS, CALL_OPTIONS, { "pooling", "normalize" }),
  needs_path = true,
  open = open,
  prepare = prepare,
  samples = samples,
  describe = function(self) return table.concat(self.settings.poolings, " and ") .. " pooling" end,
})

---@class glnn.EmbedderOptions: glnn.TextTaskOptions, glnn.EmbedOptions
---@field pooling? "mean"|"cls"|"max"|"lasttoken"|"weightedmean"|"mean_sqrt_len_tokens" # the folder's, or "mean"
---@field normalize? boolean # to length 1; as the folder's modules.json says, or true

---Opens a sentence embedding model.
---@param source string # a folder, a file, or "hf:owner/name"; or a tokenizer's file, with the option `model`
---@param options? glnn.EmbedderOptions
---@return glnn.Embedder
local function embedder(source, options) return task.open(class, source, options) end

return embedder
