-- The two ends of a language model: looking up tokens, and drawing one from logits.
local addressing = require "glnn.tensor.addressing"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local random = require "glnn.tensor.random"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

---@class glnn.Tensor
local Tensor = class.methods

---Looks up a row of a table for each of these ids, which count from 0. One out of range is an error.
---@param weight glnn.Tensor
---@return glnn.Tensor
function Tensor:embedding(weight)
  class.value(self, "embedding")
  if #class.value(weight, "embedding").shape == 0 then errors.raise("embedding: the table must have rows") end
  return addressing.take(weight, self, 1, true)
end

---A team reads a row some 32 times at most, within the turns that a shader's loops may make.
local MOST_LOGITS = 2 ^ 19

---Each is a number, or a tensor of one element, which lets a compiled function take it as an input.
---@class glnn.SampleOptions
---@field temperature? glnn.Operand # divides the logits; 1 by default, and 0 picks the largest
---@field top_k? glnn.Operand # keeps this many of the largest; 0, the default, keeps all
---@field top_p? glnn.Operand # then keeps the fewest of the largest that make up this share of the probability
---@field min_p? glnn.Operand # then drops those below this share of the largest probability
---@field seed? glnn.Operand # equal seeds draw equally, and count as float32; by default a new one at each run

local NAMES = { "temperature", "top_k", "top_p", "min_p", "seed" }
local DEFAULTS = { temperature = 1, top_k = 0, top_p = 1, min_p = 0 }
local MOST = { top_p = 1, min_p = 1 }

---@param name string
---@param given glnn.Operand
---@return glnn.Tensor
local function setting(name, given)
  if class.unwrap(given) then
    return promotion.cast(Tensor.reshape(given --[[@as glnn.Tensor]], { 1 }), "float32")
  end
  check.type("sample: " .. name, given, "number")
  ---@cast given number
  local is_in_range = given >= 0 and given <= (MOST[name] or 3e38)
  if not is_in_range then
    errors.raise("sample: %s must be %s, got %.14g", name, MOST[name] and "from 0 to 1" or "at least 0", given)
  end
  return create.numbers({ given }, "float32")
end

---Draws an index, from 0, out of the softmax of the last axis. Logits that tie at a limit all stay.
---@param options? glnn.SampleOptions
---@return glnn.Tensor # int32, without the last axis
function Tensor:sample(options)
  options = check.options("sample", options, NAMES)
  local value = class.value(self, "sample")
  local shape, rank = value.shape, #value.shape
  if rank == 0 or shape[rank] == 0 or sizes.less(MOST_LOGITS, shape[rank]) then
    errors.raise("sample: the last axis must have from 1 to %d logits, got %s", MOST_LOGITS, shapes.format(shape))
  end
  -- Choosing among the settings fuses into one dispatch, where joining them would take one each.
  local places = create.numbers(list.range(1, #NAMES), "int32")
  local settings = create.numbers(list.filled(#NAMES, 0), "float32")
  for place, name in ipairs(NAMES) do
    local given = options[name] or DEFAULTS[name] or random.rand({ 1 }, { context = self.context })
    settings = setting(name, given):where(places:eq(place), settings)
  end
  local rows = promotion.cast(self, "float32"):reshape { shapes.count(shape, 1, rank - 1), shape[rank] }
  local drawn = tracing.apply("sample", { rows, settings })
  return promotion.cast(drawn, "int32"):reshape(list.slice(shape, 1, rank - 1))
end
