-- Linear layers, embeddings, and layers that only move elements about.
local addressing = require "glnn.tensor.addressing"
local array = require "glnn.array"
local builtin = require "glnn.nn.builtin"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local tracing = require "glnn.tensor.tracing"
local training = require "glnn.nn.training"
local window_options = require "glnn.tensor.window_options"

local Tensor, define = class.methods, builtin.define

local basic = {}

---@class glnn.LinearOptions
---@field bias? boolean # by default true or, with Weights, whether they have one
---@field transposed? boolean # Weights store the matrix as inputs x outputs
---@field sensitive? boolean # quantized Weights leave it at least 8 bits

---Multiplies the last axis by a matrix, and adds a bias.
---@type glnn.FromWeights
---| fun(in_features: integer, out_features: integer, options?: glnn.LinearOptions): glnn.Module
basic.Linear = define(
  "Linear",
  { "in_features", "out_features", { "bias" }, { "transposed", false }, { "sensitive", false } },
  function(self, x) return Tensor.linear(x, self.weight, self.bias) end,
  function(self, add, settings)
    local has_bias = check.flag("Linear", "bias", settings.bias, not add.weights or add.weights:has "bias")
    add.uniform("weight", { self.out_features, self.in_features }, self.in_features)
    if has_bias then add.uniform("bias", { self.out_features }, self.in_features) end
  end
)

---@param ids glnn.Tensor
---@param count integer
local function check_ids(ids, count)
  if not tracing.is_known(ids) or ids:numel() == 0 then return end
  local host = array.reshape(tracing.read(ids, "Embedding"), { ids:numel() })
  for _, kind in ipairs { "min", "max" } do
    local id = array.to_list(array.reduce(kind, host, 1))[1]
    if id < 0 or id >= count then errors.raise("Embedding: id %d is outside 0 to %d", id, count - 1) end
  end
end

local function embed(self, ids)
  ids = addressing.integers("Embedding", ids)
  check_ids(ids, self.num_embeddings)
  local rows = ids:embedding(self.weight)
  if not self.padding_idx or tracing.is_known(self.weight) then return rows end
  return rows:where(ids:ne(self.padding_idx % self.num_embeddings):unsqueeze(-1), rows:detach()) -- it never learns
end

---Looks up a row of its weight for each id. Ids count from 0, as a tokenizer's do.
---@type glnn.FromWeights
---| fun(num_embeddings: integer, embedding_dim: integer, options?: { padding_idx: integer? }): glnn.Module
basic.Embedding = define(
  "Embedding",
  { "num_embeddings", "embedding_dim", { "padding_idx" }, { "sensitive", true } },
  embed,
  function(self, add)
    add.normal("weight", { self.num_embeddings, self.embedding_dim })
    if add.weights or not self.padding_idx then return end
    local rows = addressing.positions(self.weight.shape, 1)
    self.weight = self.weight:masked_fill(rows:eq(self.padding_idx % self.num_embeddings), 0)
  end
)

local function unchanged(_, x) return x end

---Gives its input.
---@type fun(): glnn.Module
basic.Identity = define("Identity", {}, unchanged)

local function drop_elements(self, x) return training.dropout(self, x, self.p) end

local function drop_channels(self, x)
  local shape = class.value(x, "Dropout2d").shape
  return training.dropout(self, x, self.p, list.map(shape, function(size, axis) return axis > 2 and 1 or size end))
end

---Gives its input, but drops elements at random while a trainer runs it.
---@type fun(p?: number): glnn.Module
basic.Dropout = define("Dropout", { { "p", 0.5 }, { "inplace", false } }, drop_elements)

---Gives its input, but drops whole channels at random while a trainer runs it.
---@type fun(p?: number): glnn.Module
basic.Dropout2d = define("Dropout2d", { { "p", 0.5 }, { "inplace", false } }, drop_channels)

---Merges a run of axes, by default all but the first.
---@type fun(start_dim?: integer, end_dim?: integer): glnn.Module
basic.Flatten = define(
  "Flatten",
  { { "start_dim", 2 }, { "end_dim", -1 } },
  function(self, x) return Tensor.flatten(x, self.start_dim, self.end_dim) end
)

---Splits one axis into several.
---@type fun(dim: integer, unflattened_size: integer[]): glnn.Module
basic.Unflatten = define(
  "Unflatten",
  { { "dim", required = true }, { "unflattened_size", required = true } },
  function(self, x) return Tensor.unflatten(x, self.dim, self.unflattened_size) end
)

---Moves blocks of channels into height and width.
---@type fun(upscale_factor: integer): glnn.Module
basic.PixelShuffle = define(
  "PixelShuffle",
  { "upscale_factor" },
  function(self, x) return Tensor.pixel_shuffle(x, self.upscale_factor) end
)

---Moves blocks of pixels into the channels.
---@type fun(downscale_factor: integer): glnn.Module
basic.PixelUnshuffle = define(
  "PixelUnshuffle",
  { "downscale_factor" },
  function(self, x) return Tensor.pixel_unshuffle(x, self.downscale_factor) end
)

local function upsample(self, x)
  local options = { size = self.size, scale_factor = self.scale_factor, mode = self.mode }
  options.align_corners = self.align_corners
  return Tensor.interpolate(x, options)
end

---Resizes the spatial axes, to a size or by a factor.
---@type fun(options: { size: glnn.Sizes?, scale_factor: number?, mode: string?, align_corners: boolean? }): glnn.Module
basic.Upsample =
  define("Upsample", { { "size" }, { "scale_factor" }, { "mode", "nearest" }, { "align_corners", false } }, upsample)

local function define_pad(name, mode)
  return define(
    name,
    { { "padding", required = true } },
    function(self, x) return Tensor.pad(x, self.padding, mode) end,
    function(self) self.padding = window_options.per_axis(name .. ": padding", self.padding, 4) end
  )
end

---Pads left, right, top and bottom with zeros.
---@type fun(padding: glnn.Sizes): glnn.Module
basic.ZeroPad2d = define_pad("ZeroPad2d", "constant")

---Pads left, right, top and bottom with a mirror image.
---@type fun(padding: glnn.Sizes): glnn.Module
basic.ReflectionPad2d = define_pad("ReflectionPad2d", "reflect")

---Pads left, right, top and bottom with copies of the edge.
---@type fun(padding: glnn.Sizes): glnn.Module
basic.ReplicationPad2d = define_pad("ReplicationPad2d", "replicate")

return basic
