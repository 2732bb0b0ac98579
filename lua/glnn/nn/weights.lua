-- The one reader of a network's weights: by name, checked by shape, and left in their file until a plan needs them.
local array = require "glnn.array"
local check = require "glnn.base.check"
local checkpoints = require "glnn.files.checkpoint"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local encoded = require "glnn.tensor.encoded"
local encodings = require "glnn.array.encodings"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local state = require "glnn.tensor.state"
local tracing = require "glnn.tensor.tracing"

local weights = {}

local QUANTIZED = { q8 = encodings.named.Q8_0, q4 = encodings.named.Q4_0 }

---PyTorch's batch norms save how many batches they have seen, which changes no result.
local BATCH_COUNT = "%f[%w_]num_batches_tracked$"

---@class glnn.WeightsOptions
---@field quantize? "q8"|"q4" # rounds each matrix that this makes smaller, on its way to the device
---@field prefixes? string[] # where else to look for a name, such as "model."
---@field rename? fun(name: string): string # gives the file's name for a tensor
---@field many_rows? boolean # products take whole texts or the like, so floats are packed for many rows at any size
---@field context_length? integer # the places in each cache
---@field cache_dtype? "float32"|"float16" # float32 by default

local OPTIONS = { "quantize", "many_rows", "prefixes", "rename", "context_length", "cache_dtype" }

---What all the parts of one network's weights share.
---@class glnn.WeightsSource
---@field checkpoint? glnn.Checkpoint
---@field tensors table<string, any> # the checkpoint's, or else arrays on the host
---@field options glnn.WeightsOptions
---@field is_read table<string, boolean>
---@field matrix_names table<glnn.Tensor, string>
---@field caches glnn.State[]
---@field recurrent_states glnn.State[]

---A checkpoint, as one part of a network sees it. A layer that is given it as a first argument takes its parameters
---from it, as constants that stay in their file, and in their encoding, until a compiled function needs them.
---@class glnn.Weights
---@field format? "gguf"|"safetensors" # of its files
---@field package source glnn.WeightsSource # not public
---@field package path string # not public
local Weights = {}
local metatable = { __name = "glnn.Weights", __index = Weights }

function metatable.__tostring(self) return ("glnn.Weights (%s*)"):format(self.path) end

---Where a parameter was in its checkpoint.
---@class glnn.Origin
---@field name string
---@field is_transposed? boolean

---@type table<glnn.Tensor, glnn.Origin>
weights.origins = setmetatable({}, { __mode = "k" })

---@param value any
---@return boolean
function weights.is(value) return getmetatable(value) == metatable end

---@param what string
---@param value any
function weights.check(what, value)
  if not weights.is(value) then errors.raise("%s: expected nn.Weights, got %s", what, check.describe(value)) end
end

---@param named table
---@return table<string, glnn.Array>
local function to_arrays(named)
  local arrays = {}
  for name, weight in pairs(named) do
    check.type("a weight's name", name, "string")
    local read = class.unwrap(weight) and tracing.read or array.from_nested
    arrays[name] = errors.during("weight " .. check.describe(name), read, weight, "float64")
  end
  return arrays
end

---@param source any
---@return glnn.Checkpoint? # nil for a table of weights
local function open_checkpoint(source)
  if checkpoints.is(source) then return source end
  if type(source) == "string" then return checkpoints.open(source) end
  if type(source) == "userdata" then return checkpoints.from_bytes(check.bytes("the weights", source)) end
  if type(source) == "table" then return nil end
  return errors.raise("expected a checkpoint's path or a table of weights, got %s", check.describe(source))
end

---Opens a network's weights. Only the headers of files are read.
---@param source string|userdata|glnn.Checkpoint|table<string, glnn.Tensor|table> # a path, LÖVE Data or named weights
---@param options? glnn.WeightsOptions
---@return glnn.Weights
function weights.open(source, options)
  options = list.copy(check.options("Weights", options, OPTIONS))
  check.choice("Weights: quantize", options.quantize or "q8", list.keys(QUANTIZED))
  check.choice("Weights: cache_dtype", options.cache_dtype or "float32", { "float32", "float16" })
  if options.rename then check.callable("Weights: rename", options.rename) end
  options.prefixes = list.join({ "" }, check.type("Weights: prefixes", options.prefixes or {}, "table"))
  local checkpoint = open_checkpoint(source)
  local tensors = checkpoint and checkpoint.tensors or to_arrays(source --[[@as table]])
  local shared = { checkpoint = checkpoint, tensors = tensors, options = options, is_read = {}, caches = {} }
  shared.recurrent_states = {}
  shared.matrix_names = setmetatable({}, { __mode = "k" })
  return setmetatable({ source = shared, path = "", format = checkpoint and checkpoint.format }, metatable)
end

---Gives the weights of a part: `weights:within("layers", 0)` puts "layers.0." before each name.
---@param name string
---@param index? integer
---@return glnn.Weights
function Weights:within(name, index)
  local path = self.path .. check.type("within: the name", name, "string") .. "."
  if index ~= nil then path = ("%s%d."):format(path, check.whole("within: the index", index, 0)) end
  return setmetatable({ source = self.source, path = path, format = self.format }, metatable)
end

---Gives a tensor's whole name, as the file has it.
---@param name string
---@return string
function Weights:name(name)
  local options = self.source.options
  name = self.path .. check.type("a weight's name", name, "string")
  if options.rename then
    name = check.type("Weights: what rename gives for " .. name, options.rename(name), "string")
  end
  for _, prefix in ipairs(options.prefixes) do
    if self.source.tensors[prefix .. name] then return prefix .. name end
  end
  return name
end

---Gives the shape of a tensor, or nil if there is none.
---@param name string
---@return integer[]?
function Weights:shape(name)
  local stored = self.source.tensors[self:name(name)]
  return stored and class.printable_shape(stored.shape)
end

---Tells whether there is a tensor.
---@param name string
---@return boolean
function Weights:has(name) return self:shape(name) ~= nil end

---@param source glnn.WeightsSource
---@param name string
---@return glnn.Tensor
local function constant(source, name)
  local checkpoint, stored = source.checkpoint, source.tensors[name]
  if checkpoint and encodings.named[stored.type] then
    stored = list.copy(stored)
    stored.many_rows = source.options.many_rows
    return encoded.encoded(stored.path and stored or checkpoint:read(name), stored.shape, stored.type)
  end
  local host = checkpoint and checkpoint:array(name) or stored
  if not dtypes.facts[host.dtype] then errors.unsupported("dtype %s", host.dtype) end
  return create.constant(host)
end

---Gives a tensor that exists, with the dtype that it is stored in unless that is an encoding; not public.
---@param name string
---@return glnn.Tensor
function Weights:stored(name)
  jobs.checkpoint()
  local whole_name = self:name(name)
  self.source.is_read[whole_name] = true
  return errors.during("tensor " .. whole_name, constant, self.source, whole_name)
end

---Gives a tensor, and refuses one that is missing or of another shape. Floats of any encoding are seen as float32.
---@param name string
---@param shape? integer[]
---@return glnn.Tensor
function Weights:tensor(name, shape)
  local whole_name, found = self:name(name), self:shape(name)
  if not found then
    return errors.raise("the layer or the config disagrees with the weights: they lack %s", whole_name)
  end
  if shape and not list.equal(found, shapes.check("tensor", shape)) then
    local message = "the layer or the config disagrees with the weights: %s is %s, not %s"
    errors.raise(message, whole_name, shapes.format(found), shapes.format(shape))
  end
  local tensor = self:stored(name)
  if dtypes.is_float(tensor.dtype) then tensor = promotion.cast(tensor, "float32") end
  weights.origins[tensor] = { name = whole_name }
  return tensor
end

---@class glnn.MatrixOptions
---@field transposed? boolean # it is stored as inputs x outputs
---@field sensitive? boolean # it keeps at least 8 bits
---@field stacked? integer # the tensor holds this many matrices, which are given one under another

---Gives a matrix of outputs x inputs, quantized if the weights were opened that way.
---@param name string
---@param outputs integer
---@param inputs integer
---@param options? glnn.MatrixOptions
---@return glnn.Tensor
function Weights:matrix(name, outputs, inputs, options)
  options = check.options("matrix", options, { "transposed", "sensitive", "stacked" })
  local matrix = options.transposed and self:tensor(name, { inputs, outputs }):t()
    or options.stacked and self:tensor(name, { options.stacked, outputs, inputs }):flatten(1, 2)
    or self:tensor(name, { outputs, inputs })
  local source, whole_name = self.source, self:name(name)
  local wanted = matrix.dtype == "float32" and source.options.quantize
  local encoding = wanted and QUANTIZED[options.sensitive and "q8" or wanted]
  local shrinks = encoding
    and inputs % encoding.elements == 0
    and encodings.stored_size(encoding, matrix:numel()) < (source.tensors[whole_name].size or math.huge)
  if encoding and shrinks then matrix = encoded.encode(matrix, encoding.name) end
  source.matrix_names[matrix] = whole_name
  weights.origins[matrix] = { name = whole_name, is_transposed = options.transposed }
  return matrix
end

---Tells whether a file's tensor only repeats one that `matrix` gave, and if so counts it as read; not public.
---@param name string
---@param matrix glnn.Tensor
---@return boolean
function Weights:repeats(name, matrix)
  local source, whole_name = self.source, self:name(name)
  local original = source.matrix_names[matrix]
  if not (source.checkpoint and original and source.checkpoint:are_equal(whole_name, original)) then return false end
  source.is_read[whole_name] = true
  return true
end

---Gives the `context_length` that the weights were opened with.
---@return integer
function Weights:context_length()
  return self.source.options.context_length or errors.raise "a cache needs a context_length; give it to nn.Weights"
end

---Makes a cache of heads x places x features, of which each runner, and each chat, has its own copy.
---@param heads integer
---@param features integer
---@param places? integer # by default, the `context_length` of the weights
---@return glnn.State
function Weights:cache(heads, features, places)
  return self:cache_of_shape { heads, places or self:context_length(), features }
end

---The same in any layout; not public.
---@param shape integer[]
---@return glnn.State
function Weights:cache_of_shape(shape)
  local cache = state.declare(shape, { dtype = self.source.options.cache_dtype })
  table.insert(self.source.caches, cache)
  return cache
end

---Lists the caches that were made from any part of these weights.
---@return glnn.State[]
function Weights:caches() return list.slice(self.source.caches) end

---Makes a state in which a layer sums up the tokens so far. The layer must read it as zeros at position 1.
---@param shape integer[]
---@return glnn.State
function Weights:recurrent_state(shape)
  local made = state.declare(shape)
  table.insert(self.source.recurrent_states, made)
  return made
end

---Lists the recurrent states that were made from any part of these weights.
---@return glnn.State[]
function Weights:recurrent_states() return list.slice(self.source.recurrent_states) end

---Lists, by their whole names, the tensors of this part that nothing has read.
---@param unneeded? string[] # Lua patterns of names to leave out
---@return string[]
function Weights:unread(unneeded)
  local patterns = list.join({ BATCH_COUNT }, check.type("the unneeded tensors", unneeded or {}, "table"))
  return list.filter(list.keys(self.source.tensors), function(name)
    local function is_within(prefix) return name:sub(1, #prefix + #self.path) == prefix .. self.path end
    local is_unneeded = list.any(patterns, function(pattern) return name:find(pattern) end)
    return not self.source.is_read[name] and not is_unneeded and list.any(self.source.options.prefixes, is_within)
  end)
end

---Refuses tensors that nothing has read, since the network would not be the one that was trained.
---@param unneeded? string[] # Lua patterns of names that may stay unread
function Weights:refuse_unread(unneeded)
  local unread = self:unread(unneeded)
  if #unread == 0 then return end
  local others = #unread > 1 and (" and %d more"):format(#unread - 1) or ""
  errors.raise(
    "the layer or the config disagrees with the weights: it has no use for %s%s",
    check.describe(unread[1]),
    others
  )
end

return weights
