-- What an architecture is built from: a checkpoint's weights by name, and caches for its keys and values.
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local gguf = require "glnn.text.model.gguf"
local glnn = require "glnn"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"

local weights = {}

---Where checkpoints keep the base model, whose names the architectures use.
local PREFIXES = { "", "model.", "transformer.", "language_model.", "language_model.model.", "model.language_model." }

---Tensors that some checkpoints hold and no text model needs.
local UNNEEDED = { "%.inv_freq$", "%.attn%.bias$", "%.attn%.masked_bias$", "vision_tower%.", "multi_modal_projector%." }

local BITS = { Q8_0 = 8.5, Q4_0 = 4.5 }

---@class glnn.WeightsState
---@field checkpoint glnn.Checkpoint
---@field encoding? "Q8_0"|"Q4_0" # that matrices are quantized to
---@field context_length integer
---@field cache_dtype glnn.Dtype
---@field caches glnn.State[]
---@field used table<string, boolean>

---A checkpoint, as seen from one module of a model. Its tensors are constants that stay in their file until a plan
---needs them.
---@class glnn.ModelWeights
---@field package shared glnn.WeightsState # not public
---@field package path string # not public
local Weights = {}
local metatable = { __index = Weights }

---@param shared glnn.WeightsState
---@return glnn.ModelWeights
function weights.new(shared) return setmetatable({ shared = shared, path = "" }, metatable) end

---Gives the weights of a part: `weights:within("layers", 0)` puts "layers.0." before each name.
---@param name string
---@param index? integer
---@return glnn.ModelWeights
function Weights:within(name, index)
  local path = ("%s%s.%s"):format(self.path, name, index and ("%d."):format(index) or "")
  return setmetatable({ shared = self.shared, path = path }, metatable)
end

---@param self glnn.ModelWeights
---@param name string
---@return string # in the checkpoint
---@return glnn.StoredTensor?
local function find(self, name)
  local checkpoint = self.shared.checkpoint
  name = self.path .. name
  if checkpoint.format == "gguf" then name = gguf.name(name, checkpoint.metadata["general.architecture"]) end
  for _, prefix in ipairs(PREFIXES) do
    if checkpoint.tensors[prefix .. name] then return prefix .. name, checkpoint.tensors[prefix .. name] end
  end
  return name, nil
end

---Tells whether the checkpoint has a tensor.
---@param name string
---@return boolean
function Weights:has(name) return select(2, find(self, name)) ~= nil end

---Gives a tensor as it is stored, and refuses one that is missing or of another shape.
---@param name string
---@param shape integer[]
---@return glnn.Tensor
function Weights:tensor(name, shape)
  local full_name, stored = find(self, name)
  if not stored then return errors.raise("the config disagrees with the weights: they lack %s", full_name) end
  if not list.equal(stored.shape, shape) then
    local message = "the config disagrees with the weights: %s is %s, not %s"
    errors.raise(message, full_name, shapes.format(stored.shape), shapes.format(shape))
  end
  self.shared.used[full_name] = true
  return errors.during("tensor " .. full_name, glnn.encoded, stored, shape, stored.type)
end

---Gives a matrix of outputs x inputs, quantized if the model is loaded that way.
---@param name string
---@param outputs integer
---@param inputs integer
---@param options? { transposed: boolean?, sensitive: boolean? } # stored as inputs x outputs; keeps at least 8 bits
---@return glnn.Tensor
function Weights:matrix(name, outputs, inputs, options)
  options = check.options("matrix", options, { "transposed", "sensitive" })
  local matrix = options.transposed and self:tensor(name, { inputs, outputs }):t()
    or self:tensor(name, { outputs, inputs })
  local encoding = self.shared.encoding
  if not encoding then return matrix end
  if options.sensitive then encoding = "Q8_0" end
  local stored = assert(select(2, find(self, name)))
  local shrinks = inputs % 32 == 0 and 8 * stored.size / (outputs * inputs) > BITS[encoding]
  return shrinks and glnn.encode(matrix, encoding) or matrix
end

---Makes a constant of numbers that are not in the checkpoint.
---@param numbers number[]
---@return glnn.Tensor
function Weights.constant(_, numbers) return create.numbers(numbers, "float32") end

---Makes a cache of heads x places x features, of which each chat has its own copy.
---@param heads integer
---@param features integer
---@return glnn.State
function Weights:cache(heads, features)
  local shared = self.shared
  local cache = glnn.state({ heads, shared.context_length, features }, { dtype = shared.cache_dtype })
  table.insert(shared.caches, cache)
  return cache
end

---Refuses weights that the model left unread, since it would not be the model that was trained.
---@param shared glnn.WeightsState
function weights.check_all_used(shared)
  for _, name in ipairs(shared.checkpoint.names) do
    local is_needed = list.all(UNNEEDED, function(pattern) return not name:find(pattern) end)
    if is_needed and not shared.used[name] then
      errors.raise("the config disagrees with the weights: it has no use for %s", check.describe(name))
    end
  end
end

return weights
