-- What the tasks that read a whole text share: opening an encoder, and running lists of texts through it.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local models = require "glnn.models"
local sources = require "glnn.task.source"
local task = require "glnn.task"
local tokenizers = require "glnn.text.tokenizer"

local reading = {}

---@class glnn.TextTask: glnn.Task
---@field model glnn.Model
---@field tokenizer glnn.Tokenizer
---@field max_length integer # the tokens that the model reads at once, with its special ones
---@field config glnn.Config # not public
---@field gives_types boolean # not public; the model is told which text of a pair each token is from

---@class glnn.TextTaskOptions: glnn.ModelOptions
---@field weights? "stored"|"q8"|"q4" # as the file has them, by default, or quantized to 8 or 4 bits
---@field model? string|glnn.Model # in place of the folder's own
---@field max_length? integer # by default, the length that the model was trained for

reading.OPTIONS = { "model", "max_length" }

---What the model reads at once.
---@class glnn.Sequence
---@field ids integer[]
---@field type_ids integer[]
---@field starts integer[] # the position of the first token of each of its texts

---What each input that a model may have holds for a token.
---@type table<string, fun(sequence: glnn.Sequence, position: integer): integer>
local INPUTS = {
  input_ids = function(sequence, position) return sequence.ids[position] end,
  attention_mask = function() return 1 end,
  token_type_ids = function(sequence, position) return sequence.type_ids[position] end,
  position_ids = function(_, position) return position - 1 end,
}

local TASKS_BY_SUFFIX = {
  SequenceClassification = { head = "sequence", opener = "classifier or reranker" },
  TokenClassification = { head = "token", opener = "tagger" },
  QuestionAnswering = { head = "answer", opener = "answerer" },
}

---transformers' tokenizers that give no token types, whatever their template says.
-- stylua: ignore
local UNTYPED_TOKENIZERS = {
  "PreTrainedTokenizer", "TokenizersBackend", "CamembertTokenizer", "DistilBertTokenizer", "MPNetTokenizer",
  "RobertaTokenizer", "XLMRobertaTokenizer",
}

local USUAL_LENGTH = 512

---A tokenizer that has no limit says 1e30.
local NO_LIMIT = 1e9

local BATCH_TOKENS = 1024

---A text may be padded to twice its length, and by this many tokens more.
local FREE_PADDING = 16

---@param ports glnn.Port[]
---@param name string
---@return glnn.Port?
function reading.port(ports, name)
  return list.filter(ports, function(port) return port.name == name end)[1]
end

---@param self glnn.TextTask
---@param axis integer
---@return integer? # the size that the model's input must have
local function fixed_size(self, axis)
  local size = (assert(reading.port(self.model.inputs, "input_ids")).shape or {})[axis]
  return size and size > 0 and size or nil
end

---Two heads may have the same weights, so only the config tells them apart.
---@param config glnn.Config
---@param head glnn.TextHead
local function check_head(config, head)
  local name = tostring(config:get("architectures", "table", {})[1])
  local trained = TASKS_BY_SUFFIX[name:match "For(%a+)$"]
  if trained and head ~= "features" and head ~= trained.head then
    errors.raise("the model is a %s, which is for glnn.text's %s", check.describe(name), trained.opener)
  end
end

---@param self glnn.TextTask
---@param path string
---@param head glnn.TextHead
---@param quantize? "q8"|"q4"
---@return integer? # the most tokens that it can read
local function compile_checkpoint(self, path, head, quantize)
  local layer =
    errors.loading(path, models.build, models.open(path, models.text), { quantize = quantize, many_rows = true }, head)
  local options = task.model_options(self)
  options.outputs = { head == "features" and "last_hidden_state" or "logits" }
  options.pure = true
  local inputs = list.map(
    { "input_ids", "attention_mask", "token_type_ids" },
    function(name) return { name, { -1, -1 }, "int32" } end
  )
  self.model = task.own(self, glnn.compile(function(...) return layer(...) end, inputs, options))
  return layer.max_length
end

---@param self glnn.TextTask
---@param what string
---@param source glnn.TaskSource
---@return integer? # the most tokens that it can read
local function load_export(self, what, source)
  self.model = task.model(self, source)
  for _, port in ipairs(self.model.inputs) do
    if not INPUTS[port.name] then errors.unsupported("%s: the model has the input '%s'", what, port.name) end
  end
  if not reading.port(self.model.inputs, "input_ids") then
    errors.raise("%s: the model has no input 'input_ids'", what)
  end
  return fixed_size(self, 2)
end

---Some families never use the first rows of their table of positions.
---@param config glnn.Config
---@return number # not positive if the config does not say
local function usable_positions(config)
  local family = models.text[config:get("model_type", "string", "")] --[[@as any]]
  local unused = type(family) == "table"
    and family.first_place
    and family.first_place(config:with_defaults(family.defaults))
  return config:get("max_position_embeddings", "number", 0) - (unused or 0)
end

---@param self glnn.TextTask
---@param place string
---@param trained? number # a length that the task's own settings give
---@return number
local function read_settings(self, place, trained)
  local own = configs.optional(place, "tokenizer_config.json")
  local names = own:get("model_input_names", "table")
  self.gives_types = not list.find(UNTYPED_TOKENIZERS, (own:get("tokenizer_class", "string", ""):gsub("Fast$", "")))
  if names then self.gives_types = list.find(names, "token_type_ids") ~= nil end

  local positions = usable_positions(self.config)
  trained = trained or own:number("model_max_length", own:number("max_len", NO_LIMIT))
  trained = math.min(trained, positions > 0 and positions or NO_LIMIT)
  return trained < NO_LIMIT and trained or USUAL_LENGTH
end

---Opens a task's tokenizer and model, which is an export or a checkpoint.
---@param self glnn.TextTask
---@param source glnn.TaskSource
---@param options glnn.TextTaskOptions
---@param how { what: string, head: glnn.TextHead, max_length: number? }
function reading.open(self, source, options, how)
  local path, place, what = assert(source.path), assert(source.folder), how.what
  local quantize = models.quantization(what, options.weights)
  local is_export = path:find "%.onnx$" or path:find "%.glnn$" or path:find "%.tflite$"
  local is_tokenizer = options.model or path:find "%.txt$" or path:find "%.json$" and not path:find "%.index%.json$"
  local is_checkpoint = not (is_export or is_tokenizer or files.is_folder(path))
  local export = options.model or is_export and path
  if not (export or is_checkpoint) then
    export = (sources.takes_export(source, options.weights) or not folder.find(place, "config.json")) and place or nil
  end

  self.config = errors.loading(place, configs.optional, place, "config.json")
  errors.loading(place, check_head, self.config, how.head)
  local limit
  if export then
    limit = load_export(self, what, sources.resolve(what .. ": model", export))
  else
    limit = compile_checkpoint(self, is_checkpoint and path or place, how.head, quantize)
  end
  self.tokenizer = tokenizers.load((is_export or is_checkpoint) and place or path)

  local trained = errors.loading(place, read_settings, self, place, how.max_length)
  local least = #self.tokenizer:encode "" + 1
  self.max_length =
    check.whole(what .. ": max_length", options.max_length or math.min(trained, limit or trained), least)
  if limit and self.max_length > limit then
    errors.raise("%s: a max_length of %d is over the model's %d", what, self.max_length, limit)
  end
end

---Checks that a task was given one text, or a list of them.
---@param what string
---@param given any
---@return string[] # a copy
function reading.texts(what, given)
  if type(given) == "string" then return { given } end
  if type(given) ~= "table" then
    errors.raise("%s: expected a text or a list of them, got %s", what, check.describe(given))
  end
  return list.map(
    check.list(what .. ": the texts", given),
    function(text) return check.type(what .. ": a text", text, "string") end
  )
end

---@param self glnn.TextTask
---@return string
function reading.describe(self) return ("%d tokens at a time"):format(self.max_length) end

---@param spans glnn.TokenSpan[]
---@return integer[]
function reading.ids_of(spans)
  return list.map(spans, function(span) return span.id end)
end

---The options of `encode` and `spans` for a text alone, in which the names of special tokens stay text.
reading.PLAIN = { special = false, literal = true }

---Puts the model's special tokens around the ids of a text, or of two.
---@param self glnn.TextTask
---@param texts integer[][]
---@param is_cut? boolean # to the model's length
---@return glnn.Sequence
function reading.sequence(self, texts, is_cut)
  jobs.checkpoint()
  local ids, type_ids, starts = self.tokenizer:arrange(texts, is_cut and self.max_length or nil)
  if #ids == 0 then errors.raise "a text has no tokens" end
  return { ids = ids, type_ids = self.gives_types and type_ids or list.filled(#ids, 0), starts = starts }
end

---A row for each sequence, padded to a width.
---@param batch glnn.Sequence[]
---@param width integer
---@param value_of fun(sequence: glnn.Sequence, position: integer): number
---@param padding number
---@return number[][]
function reading.rows(batch, width, value_of, padding)
  return list.map(batch, function(sequence)
    local row = list.filled(width, padding)
    for position in ipairs(sequence.ids) do
      row[position] = value_of(sequence, position)
    end
    return row
  end)
end

---@param self glnn.TextTask
---@param batch glnn.Sequence[] # longest first
---@return table<string, glnn.Tensor> outputs
local function run_batch(self, batch)
  local model, inputs, width = self.model, {}, fixed_size(self, 2) or #batch[1].ids
  for _, port in ipairs(model.inputs) do
    local padding = port.name == "input_ids" and self.tokenizer.pad_id or 0
    local rows = reading.rows(batch, width, INPUTS[port.name], padding)
    inputs[port.name] = glnn.tensor(rows, { dtype = port.dtype or "int64", context = model.context })
  end
  return model:run(inputs)
end

---Runs the model on each sequence. Those of like length run together, where the model can ignore padding.
---@generic T
---@param self glnn.TextTask
---@param sequences glnn.Sequence[]
---@param take fun(outputs: table<string, glnn.Tensor>, batch: glnn.Sequence[]): T
---@return T[] # for each batch
---@return integer[] rows # of each sequence, counting through all the batches
function reading.run(self, sequences, take)
  local order = list.ranking(sequences, function(sequence) return #sequence.ids end)
  local sorted, results, rows = list.pick(sequences, order), {}, {}
  local takes_batches = not fixed_size(self, 1) and reading.port(self.model.inputs, "attention_mask")
  local function run(batch) return take(run_batch(self, batch), batch) end
  local first = 1
  while sorted[first] do
    local width, last = #sorted[first].ids, first
    local most = takes_batches and math.min(first + math.ceil(BATCH_TOKENS / width) - 1, #sorted) or first
    while last < most and 2 * #sorted[last + 1].ids + FREE_PADDING >= width do
      last = last + 1
    end
    table.insert(results, (jobs.part((first - 1) / #sorted, last / #sorted, run, list.slice(sorted, first, last))))
    first = last + 1
  end
  for row, index in ipairs(order) do
    rows[index] = row
  end
  return results, rows
end

---Gives each sequence's logits: a list, or one for each token.
---@param self glnn.TextTask
---@param sequences glnn.Sequence[]
---@param rank 2|3 # of the model's output
---@return table[]
function reading.logits(self, sequences, rank)
  local all = {}
  local _, rows = reading.run(self, sequences, function(outputs)
    local logits = outputs.start_logits and glnn.stack({ outputs.start_logits, outputs.end_logits }, 3)
      or outputs.logits
      or outputs[self.model.outputs[1].name]
    if logits:dim() ~= rank then
      errors.raise("the model is for another task: its logits have %d axes, not %d", logits:dim(), rank)
    end
    return list.append(all, jobs.read(logits))
  end)
  return list.pick(all, rows)
end

---A rehearsal's plans hold for 64 times its sizes. Equal ones would have to stay equal.
local SAMPLE_TOKENS, SAMPLE_TEXTS = 8, 3

---Sequences for a task's samples: one alone, and a batch.
---@param self glnn.TextTask
---@return glnn.Sequence[][]
function reading.sample_batches(self)
  local length = math.min(SAMPLE_TOKENS, self.max_length)
  local sequence = { ids = list.filled(length, 0), type_ids = list.filled(length, 0), starts = { 1 } }
  return { { sequence }, list.filled(SAMPLE_TEXTS, sequence) }
end

---The samples of a task that uses the device only through `reading.logits`.
---@param rank 2|3
---@return fun(self: glnn.TextTask): function[]
function reading.samples(rank)
  return function(self)
    return list.map(reading.sample_batches(self), function(batch)
      return function() reading.logits(self, batch, rank) end
    end)
  end
end

return reading
