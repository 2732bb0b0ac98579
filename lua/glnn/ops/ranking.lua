-- Operators that give the places, from 0, of the best elements along the last axis.
local indexed = require "glnn.kernels.indexed"
local list = require "glnn.base.list"
local ranking = require "glnn.kernels.ranking"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"
local sizes = require "glnn.sizes"

local record = registry.record

-- The axis stays, with size one. `kind` is max or min, and a NaN beats both. Of equals, the first wins unless `last`.
registry.define("argextreme", {
  infer = function(_, x) return list.with(x.shape, #x.shape, 1), "int32" end,
  lower = function(schedule, value, target, x)
    local order = { descending = value.attributes.kind == "max", nan_wins = true, last = value.attributes.last }
    ranking.best(schedule, x, order, target)
  end,
  saved = {
    inputs = 1,
    attributes = { kind = schema.choice { "max", "min" }, last = schema.boolean },
    fits = function(_, x) return #x.shape > 0 and x.shape[#x.shape] ~= 0 end,
  },
})

-- The first `count` places of what argsort gives.
registry.define("topk", {
  infer = function(attributes, x) return list.with(x.shape, #x.shape, attributes.count), "int32" end,
  dense = true,
  final = true,
  expand = function(value, x)
    if sizes.at_most(value.attributes.count, ranking.MOST_WINNERS) then return nil end
    local sorted = record("argsort", { x }, { descending = value.attributes.descending })
    local first, step = list.filled(#x.shape, 0), list.filled(#x.shape, 1)
    return record("slice", { sorted }, { first = first, step = step, shape = value.shape })
  end,
  lower = function(schedule, value, target, x)
    local descending = value.attributes.descending
    ranking.several(schedule, x, { descending = descending, nan_wins = descending }, target.view)
  end,
  saved = {
    inputs = 1,
    attributes = { count = schema.size, descending = schema.boolean },
    fits = function(attributes, x) return #x.shape > 0 and sizes.at_most(attributes.count, x.shape[#x.shape]) end,
  },
})

-- Equal elements keep their order, and NaN is the largest.
registry.define("argsort", {
  infer = function(_, x) return x.shape, "int32" end,
  dense = true,
  final = true,
  lower = function(schedule, value, target, x)
    local descending = value.attributes.descending
    indexed.argsort(schedule, x, descending, target.view)
  end,
  saved = {
    inputs = 1,
    attributes = { descending = schema.boolean },
    fits = function(_, x) return #x.shape > 0 end,
  },
})
