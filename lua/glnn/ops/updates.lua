-- Operators for what changes from run to run: writing part of a tensor, and random numbers.
local registry = require "glnn.ops.registry"
local updates = require "glnn.kernels.updates"

-- Inputs: x, the part, and an integer scalar. The part starts at that place of `axis`, which counts from 1 here.
registry.define("put", {
  infer = function(_, x) return x.shape, x.dtype end,
  -- Storing in halves rounds, so a cast before it is needless.
  expand = function(value, x, part, position)
    local is_rounding = x.dtype == "float16" and registry.is(part, "cast") and part.inputs[1].dtype == "float32"
    return is_rounding and registry.record("put", { x, part.inputs[1], position }, value.attributes) or nil
  end,
  in_place = true,
  final = true,
  lower = function(schedule, value, target, x, part, position)
    updates.put(schedule, x, { part = part, position = position, axis = value.attributes.axis }, target.view)
  end,
})

-- The input is a stream's key: three int32, which are two of seed and a counter. `kind` is uniform or normal.
registry.define("random", {
  infer = function(attributes) return attributes.shape, "float32" end,
  sized = { "shape" },
  lower = function(schedule, value, target, key) updates.random(schedule, value.attributes.kind, key, target) end,
})
