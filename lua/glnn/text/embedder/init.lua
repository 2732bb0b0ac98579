-- Sentence embeddings, pooled and normalised as the sentence-transformers library does.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local read_settings = require "glnn.text.embedder.settings"
local sources = require "glnn.task.source"
local task = require "glnn.task"
local tokenizers = require "glnn.text.tokenizer"
local tokens = require "glnn.tokens"

local BATCH_TOKENS = 1024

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

-- What each input that a model may have holds for a token.
local INPUTS = {
  input_ids = function(_, id) return id end,
  attention_mask = function() return 1 end,
  token_type_ids = function() return 0 end,
  position_ids = function(position) return position - 1 end,
}

---Turns texts into vectors, which are close for texts with close meanings. Calling it is calling `embed`.
---@class glnn.Embedder: glnn.Task
---@field model glnn.Model
---@field tokenizer glnn.Tokenizer
---@field max_length integer # tokens; the rest of a text is left out, as the model was trained
---@field package settings glnn.EmbedderSettings
---@field package first_pooled integer # the position after a prompt that is not pooled
local Embedder = {}

local function named(ports, name)
  return list.filter(ports, function(port) return port.name == name end)[1]
end

---A row for each text, padded to `width`.
local function rows_of(batch, width, value_of, padding)
  return list.map(batch, function(ids)
    local row = list.filled(width, padding)
    for position, id in ipairs(ids) do
      row[position] = value_of(position, id, #ids)
    end
    return row
  end)
end

---@param self glnn.Embedder
---@param batch integer[][] # longest first
---@return glnn.Tensor
local function embed_batch(self, batch)
  local model, inputs = self.model, {}
  local width = math.max((named(model.inputs, "input_ids").shape or {})[2] or -1, #batch[1])
  for _, port in ipairs(model.inputs) do
    local padding = port.name == "input_ids" and self.tokenizer.pad_id or 0
    local rows = rows_of(batch, width, INPUTS[port.name], padding)
    inputs[port.name] = glnn.tensor(rows, { dtype = port.dtype or "int64", context = model.context })
  end
  local outputs = model:run(inputs)
  local hidden = (outputs.sentence_embedding or outputs.last_hidden_state or outputs[model.outputs[1].name]):float()
  if #hidden.shape == 2 then return hidden end -- the model pools

  local pooling, first = self.settings.pooling, self.first_pooled
  local function weight_of(position, _, last)
    if position < first then return 0 end
    return POOLINGS[pooling](position, first, last)
  end
  local weights = glnn.tensor(rows_of(batch, width, weight_of, 0), { context = model.context }):unsqueeze(3)
  if pooling == "max" then return hidden:masked_fill(weights:eq(0), -math.huge):amax(2) end
  return (hidden * weights):sum(2)
end

---@param self glnn.Embedder
---@param text string
---@return integer[]
local function encode(self, text)
  local whole = self.settings.prompt .. text
  if self.settings.lowers_case then whole = tokens.lower(tokens.repair(whole)) end
  return self.tokenizer:encode(whole, { max_length = self.max_length, literal = true })
end

---Texts of like length run together, where the model can ignore padding.
---@param self glnn.Embedder
---@param texts string[]
---@return glnn.Tensor
local function embed_all(self, texts)
  local encoded = list.map(texts, function(text)
    jobs.checkpoint()
    local ids = encode(self, text)
    return #ids > 0 and ids or errors.raise("embed: a text has no tokens")
  end)
  local order = list.range(1, #texts)
  table.sort(order, function(a, b) return #encoded[a] > #encoded[b] or #encoded[a] == #encoded[b] and a < b end)
  local is_batch_open = (named(self.model.inputs, "input_ids").shape or { -1 })[1] == -1
  local takes_batches = is_batch_open and named(self.model.inputs, "attention_mask")

  local results, row_of, first = {}, {}, 1
  while first <= #order do
    local size = takes_batches and math.ceil(BATCH_TOKENS / #encoded[order[first]]) or 1
    local last = math.min(first + size - 1, #order)
    local batch = list.pick(encoded, list.slice(order, first, last))
    results[#results + 1] = jobs.part((first - 1) / #order, last / #order, embed_batch, self, batch)
    first = last + 1
  end
  for row, index in ipairs(order) do
    row_of[index] = row
  end
  local rows = glnn.tensor(row_of, { dtype = "int32", context = self.model.context })
  local embeddings = glnn.concat(results, 1):index_select(1, rows)
  if self.settings.normalizes then embeddings = embeddings:normalize(2, 2) end
  local dimensions = self.settings.dimensions
  return dimensions and dimensions < embeddings:size(2) and embeddings:narrow(2, 1, dimensions) or embeddings
end

---Gives a text's embedding, or a row for each of a list of texts.
---@param texts string|string[] # a special token's name in one stays text
---@return glnn.Tensor
function Embedder:embed(texts) return task.run(self, texts) end

---@param self glnn.Embedder
---@param given any
---@return function
local function prepare(self, given)
  if type(given) == "string" then
    return function() return embed_all(self, { given })[1] end
  end
  if type(given) ~= "table" then
    errors.raise("embed: expected a text or a list of them, got %s", check.describe(given))
  end
  if #check.list("embed: the texts", given) == 0 then errors.raise("embed: the list of texts is empty") end
  local texts = list.map(given, function(text) return check.type("embed: a text", text, "string") end)
  return function() return embed_all(self, texts) end
end

---@param self glnn.Embedder
---@return integer
local function first_pooled(self)
  if self.settings.pools_prompt or self.settings.prompt == "" then return 1 end
  local ids = encode(self, "")
  return self.tokenizer:is_special(ids[#ids]) and #ids or #ids + 1
end

---@param model glnn.Model
local function check_inputs(model)
  for _, port in ipairs(model.inputs) do
    if not INPUTS[port.name] then errors.unsupported("embedder: the model has the input '%s'", port.name) end
  end
  if not named(model.inputs, "input_ids") then errors.raise("embedder: the model has no input 'input_ids'") end
end

---@param self glnn.Embedder
---@param source glnn.TaskSource
---@param options glnn.EmbedderOptions
local function open(self, source, options)
  local path, place = assert(source.path), assert(source.folder)
  local is_model_file = path:find "%.onnx$" or path:find "%.glnn$" or path:find "%.tflite$"
  local model_source = sources.resolve("embedder: model", options.model or is_model_file and path or place)
  self.tokenizer = tokenizers.load(is_model_file and place or path)
  self.model = task.model(self, model_source)
  check_inputs(self.model)

  local model_pools = named(self.model.outputs, "sentence_embedding") ~= nil
  local settings = errors.loading(place, read_settings, place, model_pools)
  if model_pools and options.pooling then
    errors.raise("embedder: the model pools by itself, so it takes no pooling")
  end
  settings.pooling =
    check.choice("embedder: pooling", options.pooling or settings.pooling or "mean", list.keys(POOLINGS))
  settings.normalizes = check.flag("embedder", "normalize", options.normalize, settings.normalizes)
  local fixed = (named(self.model.inputs, "input_ids").shape or {})[2] or -1
  local max_length = options.max_length or math.min(settings.max_length, fixed > 0 and fixed or math.huge)
  self.max_length = check.whole("embedder: max_length", max_length, 1)
  local prompt_ids = self.tokenizer:encode(settings.prompt)
  if not list.equal(prompt_ids, self.tokenizer:encode(settings.prompt, { literal = true })) then
    errors.unsupported("default_prompt_name: its prompt holds a special token")
  end
  self.settings = settings
  self.first_pooled = first_pooled(self)
end

local class = task.class(Embedder, {
  name = "glnn.Embedder",
  what = "embedder",
  options = { "model", "pooling", "normalize", "max_length" },
  needs_path = true,
  open = open,
  prepare = prepare,
  describe = function(self) return self.settings.pooling .. " pooling" end,
})

---@class glnn.EmbedderOptions: glnn.ModelOptions
---@field model? string|glnn.Model # by default model.glnn, model.onnx or onnx/model.onnx in the folder
---@field pooling? "mean"|"cls"|"max"|"lasttoken"|"weightedmean"|"mean_sqrt_len_tokens" # the folder's, or "mean"
---@field normalize? boolean # to length 1; as the folder's modules.json says, or true
---@field max_length? integer

---Opens a sentence embedding model: a folder with a tokenizer and an ONNX file, as Hugging Face has them.
---@param path string # or the tokenizer's own file, with the option `model`
---@param options? glnn.EmbedderOptions
---@return glnn.Embedder
local function embedder(path, options) return task.open(class, path, options) end

return embedder
