-- Operators that take addresses from a tensor. Indices count from 0.
local array = require "glnn.array"
local indexed = require "glnn.kernels.indexed"
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"

local record = registry.record

---Defines an operator that makes one place along `axis` for each entry of its second input.
---@param name string
---@param fold? fun(value: glnn.Value, ...: glnn.Array): glnn.Array?
local function define_along_axis(name, fold)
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
  })
end

-- The second input is a list of indices.
define_along_axis("gather", function(value, x, indices) return array.take(x, indices, value.attributes.axis) end)

-- The second input is places x taps x (index, weight).
define_along_axis("resample")

-- Inputs: rows x width, a list of row indices, and a row of updates for each.
registry.define("scatter", {
  infer = function(_, x) return x.shape, x.dtype end,
  dense = true,
  final = true,
  lower = function(schedule, value, target, x, indices, updates)
    indexed.scatter(schedule, x, indices, updates, value.attributes.reduction, target.view)
  end,
})
