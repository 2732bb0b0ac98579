-- Operators that take addresses from a tensor. Indices count from 0.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local indexed = require "glnn.kernels.indexed"
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local record = registry.record

local function is_index_list(x) return #x.shape == 1 and not dtypes.is_float(x.dtype) end

---Defines an operator that makes one place along `axis` for each entry of its second input.
---@param name string
---@param takes fun(x: glnn.Value, places: glnn.Value): boolean
---@param fold? fun(value: glnn.Value, ...: glnn.Array): glnn.Array?
local function define_along_axis(name, takes, fold)
  registry.define(name, {
    infer = function(attributes, x, places) return list.with(x.shape, attributes.axis, places.shape[1]), x.dtype end,
    permuted = function(attributes, order) return { axis = order[attributes.axis] } end,
    leading = 1,
    fold = fold,
    -- The kernel moves whole slices, so the axis cannot be the channels.
    expand = function(value, x, places)
      if value.attributes.axis < #x.shape then return nil end
      local rows = record("reshape", { x }, { shape = list.join(x.shape, { 1 }) })
      return record("reshape", { record(name, { rows, places }, value.attributes) }, { shape = value.shape })
    end,
    lower = function(schedule, value, target, x, places)
      indexed[name](schedule, x, places, value.attributes.axis, target)
    end,
    saved = {
      inputs = 2,
      attributes = schema.one_axis,
      fits = function(attributes, x, places)
        return takes(x, places) and (x.shape[attributes.axis] ~= 0 or places.shape[1] == 0)
      end,
    },
  })
end

-- The second input is a list of indices.
define_along_axis(
  "gather",
  function(_, indices) return is_index_list(indices) end,
  function(value, x, indices) return array.take(x, indices, value.attributes.axis) end
)

-- The second input is places x taps x (index, weight).
define_along_axis("resample", function(x, taps)
  local is_table = #taps.shape == 3 and taps.shape[3] == 2 and sizes.at_most(taps.shape[2], 60000)
  return is_table and dtypes.is_float(taps.dtype) and dtypes.is_float(x.dtype)
end)

-- Inputs: rows x width, a list of row indices, and a row of updates for each.
registry.define("scatter", {
  infer = function(_, x) return x.shape, x.dtype end,
  dense = true,
  final = true,
  lower = function(schedule, value, target, x, indices, updates)
    indexed.scatter(schedule, x, indices, updates, value.attributes.reduction, target.view)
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
