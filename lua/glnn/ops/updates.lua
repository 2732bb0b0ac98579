-- Operators for what changes from run to run: writing part of a tensor, and random numbers.
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"
local updates = require "glnn.kernels.updates"

---The same elements before they were cast from float32, if they were. A change of layout may follow the cast.
---@param part glnn.Value
---@return glnn.Value?
local function before_cast(part)
  local source = part.inputs[1]
  if registry.is(part, "cast") then return source.dtype == "float32" and source or nil end
  local is_layout = registry.is(part, "permute") or registry.is(part, "reshape")
  local uncast = is_layout and before_cast(source)
  return uncast and registry.record(part.operator.name, { uncast }, part.attributes) or nil
end

-- Inputs: x, the part, and an integer scalar. The part starts at that place of `axis`, which counts from 1 here.
registry.define("put", {
  infer = function(_, x) return x.shape, x.dtype end,
  -- Storing in halves rounds, so a cast before it is needless.
  expand = function(value, x, part, position)
    local unrounded = x.dtype == "float16" and before_cast(part)
    return unrounded and registry.record("put", { x, unrounded, position }, value.attributes) or nil
  end,
  gradient = function(node, gradient, _, part, position)
    local axis = node.attributes.axis
    local places = part:positions(axis):flatten() + (position - 1)
    local around = gradient:put(axis, position, gradient:new_zeros(part:bare_shape()))
    return around, node.apply("gather", { gradient, places }, { axis = axis })
  end,
  in_place = true,
  final = true,
  lower = function(schedule, value, target, x, part, position)
    updates.put(schedule, x, { part = part, position = position, axis = value.attributes.axis }, target.view)
  end,
  saved = {
    inputs = 3,
    attributes = schema.one_axis,
    fits = function(attributes, x, part, position)
      local is_part = part.dtype == x.dtype and shapes.equal_except(part.shape, x.shape, attributes.axis)
      return is_part and #position.shape == 0 and position.dtype == "int32"
    end,
  },
})

-- The input is a stream's key: three int32, which are two of seed and a counter. `kind` is uniform or normal.
registry.define("random", {
  infer = function(attributes) return attributes.shape, "float32" end,
  sized = { "shape" },
  lower = function(schedule, value, target, key) updates.random(schedule, value.attributes.kind, key, target) end,
  saved = {
    inputs = 1,
    attributes = { kind = schema.choice { "uniform", "normal" }, shape = schema.shape },
    fits = function(_, key) return key.dtype == "int32" and list.equal(key.shape, { 3 }) end,
  },
})
