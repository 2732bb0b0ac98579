-- Lets a product of encoded weights take in its neighbours, since a token's time is largely that of its dispatches: the
-- other half of a gated layer, and the norm before it.
local activations = require "glnn.compile.passes.activations"
local encoded = require "glnn.kernels.encoded"
local fuse = require "glnn.compile.passes.fuse"
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local matrices = require "glnn.ops.matrices"
local ops = require "glnn.ops"
local patterns = require "glnn.compile.passes.patterns"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local neighbours = {}

local is, record = ops.is, ops.record

---Where there are no teams, loads cost more than launches. A norm adds some to every tile, and a layer norm many.
local MOST_WEIGHTS_ALONE = 2 ^ 20

local NO_ACTIVATION = "  vec4 activated = value;"

---@param tables glnn.Value[] # constants of rows x any width
---@return glnn.Value? # all their rows
local function stack_rows(tables)
  local width = math.max(0, list.unpack(list.map(tables, function(rows) return rows.shape[2] end)))
  local function widen(rows)
    return record(
      "pad",
      { rows, ops.scalar(0, "float32") },
      { before = { 0, 0 }, after = { 0, width - rows.shape[2] } }
    )
  end
  return tables[1] and record("concat", list.map(tables, widen), { axis = 1 })
end

---A product and its activation, if nothing but `reader` needs any of that.
---@param factor glnn.Value
---@param reader glnn.Value
---@param readers glnn.Readers
---@return glnn.Group?
local function activated_product(factor, reader, readers)
  local group = factor.dtype == "float32" and list.equal(factor.shape, reader.shape) and activations.find(factor)
  local product = group and group.root
  if not (group and product and is(product, "encoded_matmul") and product.dtype == "float32") then return nil end
  local function is_inside(value) return value == reader or list.find(group.members, value) ~= nil end
  local function is_private(value) return list.all(readers[value], is_inside) end
  return list.all(list.join({ product }, group.members), is_private) and group or nil
end

---@param first glnn.Value
---@param second glnn.Value
---@return glnn.Encoding? # if one buffer can hold both in it
local function common_encoding(first, second)
  local one, other = matrices.stack(first), matrices.stack(second)
  local is_large = shapes.count(first.shape) > ops.SMALL -- or their concatenation would be computed at once
  if not is_large or first.shape[1] % 4 ~= 0 or #one + #other > 2 then return nil end
  return one[1].encoding.name == other[1].encoding.name and one[1].encoding or nil
end

---@param value glnn.Value
---@param readers glnn.Readers
---@param profile glnn.Profile
---@return glnn.Value?
local function gated_product(value, readers, profile)
  local left, right = patterns.operands(value, "mul")
  local first = left and activated_product(left, value, readers)
  local second = first and right and activated_product(right, value, readers)
  if not (first and second) or first.root == second.root or first.root.inputs[1] ~= second.root.inputs[1] then
    return nil
  end
  local weights = { first.root.inputs[2], second.root.inputs[2] }
  local encoding = common_encoding(weights[1], weights[2])
  if not encoding or encoded.is_cramped(profile, encoding) then return nil end
  local first_code, first_rows = activations.write(first)
  local second_code, second_rows = activations.write(second)
  local constants = stack_rows(list.join(first_rows, second_rows))
  return record("encoded_matmul", { first.root.inputs[1], record("concat", weights, { axis = 1 }), constants }, {
    dtype = "float32",
    gate = {
      activations = { first_code or NO_ACTIVATION, second_code or NO_ACTIVATION },
      first_constants = #first_rows,
    },
    layer_names = list.join(fuse.layer_names(first), fuse.layer_names(second)),
  })
end

---Makes one product of activation(x A) * activation(x B).
---@param outputs glnn.Value[]
---@param profile glnn.Profile
---@return glnn.Value[] outputs
function neighbours.join_gates(outputs, profile)
  return graph.replace_each(outputs, function(value, readers) return gated_product(value, readers, profile) end)
end

---A norm with its weight and its bias.
---@class glnn.AffineNorm
---@field norm glnn.Value
---@field rows glnn.Value[] # the weight and, for a layer norm, the bias: each 1 x channels

---@param value glnn.Value
---@param readers glnn.Readers
---@return glnn.AffineNorm? # that ends in the value, if nothing else needs its steps
local function affine_norm(value, readers)
  local shape = { 1, value.shape[#value.shape] }
  local function undo(name)
    local x, constant = patterns.per_channel(value, name)
    if not (x and constant and constant.dtype == "float32" and #readers[x] == 1) then return nil end
    value = x
    return record("expand", { constant }, { shape = shape })
  end
  local function filled(number) return record("expand", { ops.scalar(number, "float32") }, { shape = shape }) end
  local bias = undo "add"
  local weight = undo "mul" or filled(1)
  local kind = is(value, "normalise") and value.dtype == "float32" and value.attributes.kind
  if kind == "layer" then return { norm = value, rows = { weight, bias or filled(0) } } end
  return kind == "root_mean_square" and not bias and { norm = value, rows = { weight } } or nil
end

---Has each product with a vector normalise its own input, where only such products read the norm. With more rows, every
---tile would do so again.
---@param outputs glnn.Value[]
---@param profile glnn.Profile
---@return glnn.Value[] outputs
function neighbours.absorb_norms(outputs, profile)
  local function is_product(reader) return reader and is(reader, "encoded_matmul") end
  return graph.replace_each(outputs, function(value, readers)
    local x, weights, constants = patterns.operands(value, "encoded_matmul")
    if not (x and weights and list.all(readers[x], is_product)) then return nil end
    local found = affine_norm(x, readers)
    if not found or sizes.estimate(shapes.count(x.shape, 1, #x.shape - 1)) > encoded.MOST_VECTORS then return nil end
    local how = found.norm.attributes
    local is_cheap = how.kind == "root_mean_square" and shapes.count(weights.shape) <= MOST_WEIGHTS_ALONE
    if profile.team_size == 1 and not is_cheap then return nil end
    local attributes = list.copy(value.attributes)
    attributes.norm = { kind = how.kind, epsilon = how.epsilon, row = constants and constants.shape[1] or 0 }
    attributes.layer_names = list.join({ found.norm.name }, attributes.layer_names or {})
    local inputs = { found.norm.inputs[1], weights, stack_rows(list.join({ constants }, found.rows)) }
    return record("encoded_matmul", inputs, attributes)
  end)
end

return neighbours
