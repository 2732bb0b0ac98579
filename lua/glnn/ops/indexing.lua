-- Operators that take addresses from a tensor. Indices count from 0.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local indexed = require "glnn.kernels.indexed"
local list = require "glnn.base.list"
local pointwise = require "glnn.ops.pointwise"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local record = registry.record

local function is_index_list(x) return #x.shape == 1 and not dtypes.is_float(x.dtype) end

---@class glnn.AxisOperator
---@field takes fun(x: glnn.Value, places: glnn.Value): boolean
---@field attributes fun(rank: integer): table # the rules for those of a saved node
---@field fold? fun(value: glnn.Value, ...: glnn.Array): glnn.Array?
---@field can_fault? fun(value: glnn.Value): boolean
---@field gradient? function
---@field composition? function

---Defines an operator that makes one place along `axis` for each entry of its second input.
---@param name string
---@param own glnn.AxisOperator
local function define_along_axis(name, own)
  registry.define(name, {
    infer = function(attributes, x, places) return list.with(x.shape, attributes.axis, places.shape[1]), x.dtype end,
    permuted = function(attributes, order) return { axis = order[attributes.axis], unsigned = attributes.unsigned } end,
    leading = 1,
    fold = own.fold,
    can_fault = own.can_fault,
    gradient = own.gradient,
    composition = own.composition,
    -- The kernel moves whole slices, so the axis cannot be the channels.
    expand = function(value, x, places)
      if value.attributes.axis < #x.shape then return nil end
      local rows = record("reshape", { x }, { shape = list.join(x.shape, { 1 }) })
      return record("reshape", { record(name, { rows, places }, value.attributes) }, { shape = value.shape })
    end,
    lower = function(schedule, value, target, x, places)
      local how = value.attributes
      indexed[name](schedule, x, places, how, target)
    end,
    saved = {
      inputs = 2,
      attributes = own.attributes,
      fits = function(attributes, x, places)
        return own.takes(x, places) and (x.shape[attributes.axis] ~= 0 or places.shape[1] == 0)
      end,
    },
  })
end

---Raises what a kernel would report for an index outside a range.
---@param indices glnn.Array
---@param lowest integer
---@param highest integer
---@param size integer # of the axis
local function check_on_host(indices, lowest, highest, size)
  local count = shapes.count(indices.shape)
  for _, kind in ipairs(count > 0 and { "min", "max" } or {}) do
    local index = array.to_list(array.reduce(kind, array.reshape(indices, { count }), 1))[1]
    if index < lowest or index > highest then errors.raise("index %.0f is outside an axis of size %d", index, size) end
  end
end

-- The second input is a list of indices. Negative ones count from the end, unless they are `unsigned`.
define_along_axis("gather", {
  takes = function(_, indices) return is_index_list(indices) end,
  attributes = function(rank) return { axis = schema.whole(1, rank), unsigned = schema.optional(schema.boolean) } end,
  can_fault = registry.always,
  fold = function(value, x, indices)
    local size = x.shape[value.attributes.axis]
    check_on_host(indices, value.attributes.unsigned and 0 or -size, size - 1, size)
    return array.take(x, indices, value.attributes.axis)
  end,
  gradient = function(node, gradient, x, indices)
    local axis = node.attributes.axis
    local shape = x:movedim(axis, 1):bare_shape()
    local width = shapes.count(shape, 2)
    local updates = gradient:movedim(axis, 1):reshape { indices:bare_size(1), width }
    local sums = node.apply(
      "scatter",
      { updates:new_zeros { shape[1], width }, indices, updates },
      { reduction = "sum" }
    )
    return sums:reshape(shape):movedim(1, axis)
  end,
})

-- The second input is places x taps x (index, weight).
define_along_axis("resample", {
  takes = function(x, taps)
    local is_table = #taps.shape == 3 and taps.shape[3] == 2 and sizes.at_most(taps.shape[2], 60000)
    return is_table and dtypes.is_float(taps.dtype) and dtypes.is_float(x.dtype)
  end,
  attributes = schema.one_axis,
  composition = function(node, x, taps)
    local axis, table_shape = node.attributes.axis, list.slice(taps:bare_shape(), 1, 2)
    local places = taps:select(3, 1):int():clamp(0, x:bare_size(axis) - 1):flatten()
    local weights = taps:select(3, 2):reshape(list.join(table_shape, list.filled(x:dim() - axis, 1)))
    return (node.apply("gather", { x, places }, { axis = axis }):unflatten(axis, table_shape) * weights):sum(axis + 1)
  end,
})

-- The place, from 0, that each index names. Inputs: the indices, which count from `origin`, and the size of their axis.
-- Negative ones count from the end, unless they are `unsigned`.
pointwise.define("place", {
  glsl = function(value)
    local text = "checked_indices(a, %d, %s, b, RESULT_LANES)"
    return {
      text = text:format(value.attributes.origin, value.attributes.unsigned and "ivec4(0)" or "-b"),
      dtype = "int32",
    }
  end,
  can_fault = registry.always,
  fold = function(value, indices, axis)
    if value.attributes.origin ~= 0 then return nil end
    local size = array.to_list(axis)[1]
    check_on_host(indices, value.attributes.unsigned and 0 or -size, size - 1, size)
    return array.map("mod", value.dtype, indices, axis)
  end,
  saved = {
    inputs = 2,
    attributes = {
      dtype = schema.choice { "int32" },
      origin = schema.whole(0, 1),
      unsigned = schema.optional(schema.boolean),
    },
    fits = function(_, indices, size)
      return not dtypes.is_float(indices.dtype) and size.dtype == "int32" and #size.shape == 0
    end,
  },
})

local function gradient_of_scatter(node, gradient, x, indices, updates)
  local reduction = node.attributes.reduction
  local function rows_of(whole) return node.apply("gather", { whole, indices }, { axis = 1 }) end
  local function scatter(whole, rows, how)
    local inputs = { whole, indices, rows }
    return node.apply("scatter", inputs, { reduction = how })
  end
  if reduction == "prod" then errors.unsupported "gradient of scatter with a product" end
  if reduction == "sum" then return gradient, nil, rows_of(gradient) end
  if not reduction then return scatter(gradient, gradient:new_zeros(updates:bare_shape())), nil, rows_of(gradient) end
  -- All that equal the extreme share its gradient.
  local is_kept, has_won = x:eq(node.result), updates:eq(rows_of(node.result))
  local share = gradient / scatter(is_kept:float(), has_won:float(), "sum")
  return share:where(is_kept, 0), nil, rows_of(share):where(has_won, 0)
end

-- Inputs: rows x width, a list of row indices, and a row of updates for each.
registry.define("scatter", {
  infer = function(_, x) return x.shape, x.dtype end,
  gradient = gradient_of_scatter,
  dense = true,
  final = true,
  lower = function(schedule, value, target, x, indices, updates)
    local how = { reduction = value.attributes.reduction, dtype = value.dtype }
    indexed.scatter(schedule, x, indices, updates, how, target.view)
  end,
  saved = {
    inputs = 3,
    attributes = { reduction = schema.optional(schema.choice { "sum", "prod", "max", "min" }) },
    fits = function(_, x, indices, updates)
      local are_rows = #x.shape == 2
        and is_index_list(indices)
        and shapes.equal(updates.shape, { indices.shape[1], x.shape[2] })
      return are_rows and updates.dtype == x.dtype and dtypes.facts[x.dtype].size >= 4
    end,
  },
})
