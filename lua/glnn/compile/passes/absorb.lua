-- Rules that fold a neighbour into a convolution, a product or a sum: padding, and the scale and shift of a batch norm.
local array = require "glnn.array"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local patterns = require "glnn.compile.passes.patterns"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local is, record = ops.is, ops.record

---@type glnn.Rule
local function absorb_padding(value)
  if not is(value, "convolution") then return nil end
  local padded, rank = value.inputs[1], #value.shape
  local order = list.range(1, rank)
  if is(padded, "permute") then
    padded, order = padded.inputs[1], padded.attributes.order
  end
  if not (is(padded, "pad") and ops.is_number(padded.inputs[2], 0)) then return nil end
  local before, after = list.pick(padded.attributes.before, order), list.pick(padded.attributes.after, order)
  if before[1] + after[1] + before[rank] + after[rank] ~= 0 then return nil end
  local old = value.attributes.window
  local window = {
    size = old.size,
    stride = old.stride,
    dilation = old.dilation,
    before = list.map(old.before, function(size, axis) return size + before[axis + 1] end),
    after = list.map(old.after, function(size, axis) return size + after[axis + 1] end),
  }
  local inputs = { record("permute", { padded.inputs[1] }, { order = order }), value.inputs[2] }
  return record("convolution", inputs, { window = window, groups = value.attributes.groups })
end

---@param value glnn.Value
---@return boolean
local function adds_channels(value)
  if not is(value, "pad") or value.dtype ~= "float32" or not value.inputs[2].constant then return false end
  local rank, x = #value.shape, value.inputs[1]
  if sizes.any_open { value.shape, x.shape, value.attributes } then return false end
  local only_after = list.equal(value.attributes.before, list.filled(rank, 0))
    and list.equal(list.slice(value.attributes.after, 1, rank - 1), list.filled(rank - 1, 0))
  -- Its copy, if it needs one, is padded to whole slices.
  return only_after and shapes.count(x.shape) > 0 and 8 * shapes.count(value.shape) < views.MOST_WIDENED
end

---A shortcut that is padded to a block's channels needs no copy: the sum reads past its end, and masks that.
---@type glnn.Rule
local function absorb_added_channels(value, is_used_once)
  if not is(value, "add") then return nil end
  for index, padded in ipairs(value.inputs) do
    if adds_channels(padded) and is_used_once(padded) and list.equal(padded.shape, value.shape) then
      local x, filler = list.unpack(padded.inputs)
      local own, channels = x.shape[#x.shape], padded.shape[#x.shape]
      local mask = list.join(list.filled(own, 1), list.filled(channels - own, 0))
      local is_own = ops.constant(array.from_list(mask, { channels }, "float32"))
      local widened = record("widen", { x }, { channels = channels })
      local masked = record("where", { is_own, widened, filler }, { dtype = "float32" })
      return record("add", list.with(value.inputs, index, masked), value.attributes)
    end
  end
end

---Splits `product + bias`, or a bare product, where nothing else needs the parts and the weights are constant.
---@param value glnn.Value
---@param is_used_once fun(value: glnn.Value): boolean
---@return glnn.Value? product
---@return glnn.Value? bias
local function split_biased_product(value, is_used_once)
  local product, bias = patterns.per_channel(value, "add")
  product = product or value
  local weighted = (is(product, "convolution") or is(product, "matmul")) and product.inputs[2].constant
  if weighted and is_used_once(value) and is_used_once(product) then return product, bias end
end

local function combine(name, a, b) return record(name, { a, b }, { dtype = "float32" }) end

---@type glnn.Rule
local function absorb_scale(value, is_used_once)
  local x, scale = patterns.per_channel(value, "mul")
  local product, bias = split_biased_product(x or value, is_used_once)
  if not (x and product) then return nil end
  local weights = combine("mul", product.inputs[2], scale)
  local scaled = record(product.operator.name, { product.inputs[1], weights }, product.attributes)
  return bias and record("add", { scaled, combine("mul", bias, scale) }, value.attributes) or scaled
end

---@type glnn.Rule
local function absorb_shift(value, is_used_once)
  local x, shift = patterns.per_channel(value, "add")
  local product, bias = split_biased_product(x or value, is_used_once)
  if x and bias then return record("add", { product, combine("add", bias, shift) }, value.attributes) end
end

---@type glnn.Rule[]
return { absorb_padding, absorb_added_channels, absorb_scale, absorb_shift }
