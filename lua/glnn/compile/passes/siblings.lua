-- Joins the products of one input, such as attention's queries, keys and values, into one product with their weights
-- side by side. Each result becomes a view of that one's.
local dtypes = require "glnn.base.dtypes"
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local matrices = require "glnn.ops.matrices"
local ops = require "glnn.ops"
local patterns = require "glnn.compile.passes.patterns"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local is, record = ops.is, ops.record

---A larger product hardly notices its launch, and its weights may be a gather's table, which would be stored twice.
local MOST_WEIGHTS = 2 ^ 24

---@class glnn.Sibling
---@field product glnn.Value
---@field bias? glnn.Value # a list
---@field result glnn.Value # with the bias
---@field first_column? integer # of the joint product, from 0

---@param value glnn.Value
---@return glnn.Size
local function channels(value) return value.shape[#value.shape] end

---@param product glnn.Value
---@return string? # equal for the products that one kernel can read the weights of
local function kind_of(product)
  local weights = (is(product, "matmul") or is(product, "encoded_matmul")) and product.inputs[2]
  if not (weights and weights.constant and #weights.shape == 2 and dtypes.is_float(product.dtype)) then return nil end
  if product.attributes.gate then return nil end
  if shapes.count(weights.shape) > MOST_WEIGHTS then return nil end
  -- Each must start at a whole slice, and only plain weights can be padded to that.
  if channels(product) % 4 ~= 0 and is(product, "encoded_matmul") then return nil end
  local form = is(product, "matmul") and tostring(matrices.is_of_halves(weights))
    or matrices.describe(weights).encoding.name
  return table.concat({ product.dtype, weights.dtype, form }, " ")
end

---Whether a value's own kernel would also do what comes next: element-wise work, or a write to its final place.
---@param value glnn.Value
---@param readers glnn.Readers
---@return boolean
local function does_more(value, readers)
  local function is_fused(reader) return reader and reader.operator.glsl and list.equal(reader.shape, value.shape) end
  while #readers[value] == 1 and readers[value][1] and is(readers[value][1], "reshape") do
    value = readers[value][1]
  end
  local first = readers[value][1]
  return not first or is(first, "concat") or list.all(readers[value], is_fused)
end

---@param product glnn.Value
---@param readers glnn.Readers
---@return glnn.Sibling
local function with_bias(product, readers)
  local sum = #readers[product] == 1 and readers[product][1]
  local bias = sum and select(2, patterns.per_channel(sum, "add"))
  if not (sum and bias and bias.dtype == product.dtype) then return { product = product, result = product } end
  return { product = product, bias = bias, result = sum }
end

---@param parts glnn.Value[] # constants
---@return glnn.Value # those side by side, each padded to whole slices
local function side_by_side(parts)
  local rank = #parts[1].shape
  local function padded(part)
    if channels(part) % 4 == 0 then return part end
    local none = list.filled(rank, 0)
    local border = { before = none, after = list.with(none, rank, -channels(part) % 4) }
    return record("pad", { part, ops.scalar(0, part.dtype) }, border)
  end
  return record("concat", list.map(parts, padded), { axis = rank })
end

---@param family glnn.Sibling[]
---@return glnn.Value
local function joint_product(family)
  local first = family[1].product
  local weights = list.map(family, function(sibling) return sibling.product.inputs[2] end)
  local attributes = list.copy(first.attributes)
  attributes.layer_names = {}
  for _, sibling in ipairs(family) do
    table.insert(attributes.layer_names, sibling.product.name)
  end
  local joined = is(first, "matmul") and side_by_side(weights) or record("concat", weights, { axis = 1 })
  local product = record(first.operator.name, { first.inputs[1], joined }, attributes)
  if not list.any(family, function(sibling) return sibling.bias end) then return product end

  local function bias_of(sibling)
    return record("expand", { sibling.bias or ops.scalar(0, first.dtype) }, { shape = { channels(sibling.product) } })
  end
  return record("add", { product, side_by_side(list.map(family, bias_of)) }, { dtype = product.dtype })
end

---@param outputs glnn.Value[]
---@return glnn.Sibling[][]
local function find_families(outputs)
  local readers, order = graph.readers(outputs)
  local families, by_input = {}, {}
  for _, value in ipairs(order) do
    local x = value.inputs[1]
    local kind = x and #readers[x] > 1 and kind_of(value)
    local sibling = kind and with_bias(value, readers)
    if kind and sibling and not does_more(sibling.result, readers) then
      by_input[x] = by_input[x] or {}
      if not by_input[x][kind] then
        by_input[x][kind] = {}
        families[#families + 1] = by_input[x][kind]
      end
      table.insert(by_input[x][kind], sibling)
    end
  end
  return list.filter(families, function(family) return #family > 1 end)
end

---@param outputs glnn.Value[]
---@param limits table # the device's
---@return glnn.Value[] outputs
return function(outputs, limits)
  local function fits(shape) return sizes.at_most(4 * shapes.count(shape), limits.storage_bytes) end
  local replacements = {}
  for _, family in ipairs(find_families(outputs)) do
    local first = family[1].product
    local rank, columns = #first.shape, 0
    for _, sibling in ipairs(family) do
      sibling.first_column = columns
      columns = columns + 4 * shapes.pieces(channels(sibling.product), 4)
    end
    local weights_fit = is(first, "encoded_matmul") or fits { first.inputs[2].shape[1], columns }
    if weights_fit and fits(list.with(first.shape, rank, columns)) then
      local joint = joint_product(family)
      for _, sibling in ipairs(family) do
        replacements[sibling.result] = record("slice", { joint }, {
          first = list.with(list.filled(rank, 0), rank, sibling.first_column),
          step = list.filled(rank, 1),
          shape = sibling.result.shape,
        })
      end
    end
  end
  return graph.replace(outputs, replacements)
end
