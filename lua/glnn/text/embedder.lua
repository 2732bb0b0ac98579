-- Sentence embeddings, pooled and normalised as the sentence-transformers library does.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local folder = require "glnn.files.folder"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local tokenizers = require "glnn.text.tokenizer"

local BATCH_TOKENS, USUAL_LENGTH = 1024, 512

-- The weight of each token in a text of some length. Max pooling takes the tokens that have any.
local POOLINGS = {
  mean = function(_, length) return 1 / length end,
  mean_sqrt_len_tokens = function(_, length) return 1 / math.sqrt(length) end,
  weightedmean = function(position, length) return 2 * position / (length * (length + 1)) end,
  cls = function(position) return position == 1 and 1 or 0 end,
  lasttoken = function(position, length) return position == length and 1 or 0 end,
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
---@class glnn.Embedder
---@field model glnn.Model
---@field tokenizer glnn.Tokenizer
---@field max_length integer # tokens; the rest of a text is left out
---@field package pooling string # not public
---@field package normalizes boolean # not public
---@field package lowers_case boolean # not public
---@field package owns_model boolean # not public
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

  local function weight_of(position, _, length) return POOLINGS[self.pooling](position, length) end
  local weights = glnn.tensor(rows_of(batch, width, weight_of, 0), { context = model.context }):unsqueeze(3)
  if self.pooling == "max" then return (hidden + (weights - 1) * 1e9):amax(2) end
  return (hidden * weights):sum(2)
end

---Texts of like length run together, where the model can ignore padding.
---@param self glnn.Embedder
---@param texts string[]
---@return glnn.Tensor
local function embed_all(self, texts)
  local encoded = list.map(texts, function(text)
    check.type("embed: a text", text, "string")
    if self.lowers_case then text = require("glnn.tokens").lower(text) end
    local ids = self.tokenizer:encode(text, { max_length = self.max_length })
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
    results[#results + 1] = embed_batch(self, list.pick(encoded, list.slice(order, first, last)))
    jobs.report(last / #order)
    first = last + 1
  end
  for row, index in ipairs(order) do
    row_of[index] = row
  end
  local rows = glnn.tensor(row_of, { dtype = "int32", context = self.model.context })
  local embeddings = glnn.concat(results, 1):index_select(1, rows)
  return self.normalizes and embeddings:normalize(2, 2) or embeddings
end

---Gives a text's embedding, or a row for each of a list of texts.
---@param texts string|string[]
---@return glnn.Tensor
function Embedder:embed(texts)
  if type(texts) == "string" then return jobs.exclusively(self, embed_all, { texts })[1] end
  if #check.type("embed: the texts", texts, "table") == 0 then errors.raise("embed: the list of texts is empty") end
  return jobs.exclusively(self, embed_all, texts)
end

---Begins the same as a job.
---@param texts string|string[]
---@return glnn.Job
function Embedder:start(texts) return jobs.new(self.embed, self, texts) end

---Releases the model's device memory now, unless it was given as a model.
function Embedder:close()
  if self.owns_model then self.model:close() end
end

local metatable = { __name = "glnn.Embedder", __index = Embedder, __call = Embedder.embed, __close = Embedder.close }

function metatable.__tostring(self) return ("glnn.Embedder (%s pooling)"):format(self.pooling) end

---@param settings table # a Pooling module's, which has a name or, in older files, flags
---@return string?
local function pooling_in(settings)
  local chosen = type(settings.pooling_mode) == "table" and settings.pooling_mode or { settings.pooling_mode }
  for name, is_set in pairs(settings) do
    local mode = is_set == true and name:match("^pooling_mode_(.*)")
    if mode then chosen[#chosen + 1] = POOLINGS[mode] and mode or mode:gsub("_tokens?$", "") end
  end
  if #chosen > 1 then errors.unsupported("embedder: it joins several poolings") end
  return chosen[1]
end

---@param path string
---@param model glnn.Model
---@return boolean
local function normalizes(path, model)
  local modules, found = folder.settings(path, "modules.json"), false
  for _, module in ipairs(modules) do
    local kind = tostring(check.type("a module in modules.json", module, "table").type):match("[^.]*$")
    local is_known = kind == "Transformer" or kind == "Pooling" or kind == "Normalize"
    if not is_known and not named(model.outputs, "sentence_embedding") then
      errors.unsupported("sentence-transformers module %s", check.describe(kind))
    end
    found = found or kind == "Normalize"
  end
  return found or #modules == 0
end

---@param path string
---@param model glnn.Model
---@return number
local function max_length_in(path, model)
  local fixed = (named(model.inputs, "input_ids").shape or {})[2] or -1
  local positions = tonumber(folder.settings(path, "config.json").max_position_embeddings) or USUAL_LENGTH
  local trained = folder.settings(path, "sentence_bert_config.json").max_seq_length
    or folder.settings(path, "tokenizer_config.json").model_max_length
  return math.min(tonumber(trained) or USUAL_LENGTH, positions, fixed > 0 and fixed or math.huge)
end

---@class glnn.EmbedderOptions
---@field model? string|glnn.Model # by default model.glnn, model.onnx or onnx/model.onnx in the folder
---@field pooling? "mean"|"cls"|"max"|"lasttoken"|"weightedmean"|"mean_sqrt_len_tokens" # the folder's, or "mean"
---@field normalize? boolean # to length 1; as the folder's modules.json says, or true
---@field max_length? integer
---@field load? glnn.ModelOptions # for a model that is given by its path

---Opens a sentence embedding model: a folder with a tokenizer and an ONNX file, as Hugging Face has them.
---@param path string # or the tokenizer's own file, with the option `model`
---@param options? glnn.EmbedderOptions
---@return glnn.Embedder
local function embedder(path, options)
  options = check.options("embedder", options, { "model", "pooling", "normalize", "max_length", "load" })
  local tokenizer = tokenizers.load(check.type("embedder: the path", path, "string"))
  path = folder.of(path)
  local model = options.model or folder.find(path, "model.glnn", "model.onnx", "onnx/model.onnx") ---@type any
  if not model then errors.raise("embedder: the folder '%s' has no model.onnx or onnx/model.onnx", path) end
  local owns_model = type(model) == "string"
  if owns_model then model = glnn.load(model, options.load) end
  for _, port in ipairs(model.inputs) do
    if not INPUTS[port.name] then errors.unsupported("embedder: the model has the input '%s'", port.name) end
  end
  if not named(model.inputs, "input_ids") then errors.raise("embedder: the model has no input 'input_ids'") end

  local pooling = options.pooling or pooling_in(folder.settings(path, "1_Pooling/config.json")) or "mean"
  return setmetatable({
    model = model,
    owns_model = owns_model,
    tokenizer = tokenizer,
    pooling = check.choice("embedder: pooling", pooling, list.keys(POOLINGS)),
    normalizes = check.flag("embedder", "normalize", options.normalize, normalizes(path, model)),
    max_length = check.whole("embedder: max_length", options.max_length or max_length_in(path, model), 1),
    lowers_case = folder.settings(path, "sentence_bert_config.json").do_lower_case == true,
  }, metatable)
end

return embedder
