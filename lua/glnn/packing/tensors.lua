-- How a checkpoint's tensor goes into a packed file: in which type, and with which changes.
local array = require "glnn.array"
local encodings = require "glnn.array.encodings"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local writers = require "glnn.packing.writers"

local tensors = {}

local PIECE_ELEMENTS = 2 ^ 20

local QUANTIZED = { q8 = "Q8_0", q4 = "Q4_0" }

---Tables of tokens or positions, and heads that give a logit for each token or a gate, keep 8 bits, as when loaded.
local SENSITIVE =
  { "embed[%w_]*", "shared", "wte", "wpe", "lm_head", "proj_out", "relative_attention_bias", "in_proj_[ab]" }

---@class glnn.TensorChange
---@field name? string # in the packed file
---@field type? string # it is then never quantized
---@field shape? integer[] # for the same elements
---@field transposed? boolean
---@field apply? fun(whole: glnn.Array): glnn.Array # keeps its shape

---@param stored glnn.StoredTensor
---@return string # the nearest type that GGUF has
local function nearest_type(stored)
  if writers.TENSOR_TYPES[stored.type] then return stored.type end
  if stored.type == "F64" then return "F32" end
  return stored.type:find "^F8" and "F16" or "I64"
end

---@param name string
---@param shape integer[]
---@param plain string # its type otherwise
---@param weights string
---@return string
local function chosen_type(name, shape, plain, weights)
  local is_matrix = #shape == 2 and encodings.named[plain] and name:find "weight$"
  if not (QUANTIZED[weights] and is_matrix) then return plain end
  local is_sensitive = list.any(SENSITIVE, function(module) return name:find(module .. "%.weight$") end)
  local wanted = QUANTIZED[is_sensitive and "q8" or weights]
  return shape[2] % encodings.named[wanted].elements == 0 and wanted or plain
end

---@param host glnn.Array
---@param kind string
---@return string
local function encode(host, kind)
  local encoding = encodings.named[kind]
  return array.bytes(encoding and encodings.encode(encoding, host) or array.convert(host, "int" .. kind:sub(2)))
end

---@param checkpoint glnn.Checkpoint
---@param name string
---@param weights "stored"|"q8"|"q4"
---@param change? glnn.TensorChange
---@return glnn.PackedTensor
function tensors.plan(checkpoint, name, weights, change)
  change = change or {}
  local stored = checkpoint.tensors[name]
  local shape = change.transposed and { stored.shape[2], stored.shape[1] } or stored.shape
  local kind = change.type or chosen_type(name, shape, nearest_type(stored), weights)
  local count, encoding = shapes.count(shape), encodings.named[kind]

  local function write_whole(write)
    local host = checkpoint:array(name)
    if change.transposed then host = array.view(host, shape, { 1, shape[1] }) end
    write(encode(change.apply and change.apply(host) or host, kind))
  end
  local function write_rows(write)
    local rows = shapes.pieces(PIECE_ELEMENTS, shapes.count(shape, 2, #shape))
    for first = 1, shape[1], rows do
      jobs.checkpoint()
      write(encode(checkpoint:array(name, first, math.min(rows, shape[1] - first + 1)), kind))
    end
  end
  local takes_whole = change.transposed or change.apply or count <= PIECE_ELEMENTS
  return {
    name = change.name or name,
    shape = change.shape or shape,
    type = kind,
    size = encoding and encodings.stored_size(encoding, count) or count * array.item_size("int" .. kind:sub(2)),
    write = takes_whole and write_whole or write_rows,
  }
end

---Makes one tensor of several, with a new first axis.
---@param name string
---@param parts glnn.PackedTensor[] # of one shape
---@return glnn.PackedTensor
function tensors.stack(name, parts)
  local first = parts[1]
  if list.any(parts, function(part) return part.type ~= first.type end) then
    errors.unsupported("tensor %s, of several types", name)
  end
  local function write_parts(write)
    for _, part in ipairs(parts) do
      jobs.checkpoint()
      part.write(write)
    end
  end
  local shape = list.join({ #parts }, first.shape)
  return { name = name, shape = shape, type = first.type, size = #parts * first.size, write = write_parts }
end

return tensors
