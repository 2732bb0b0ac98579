-- The nodes of a saved graph that are no operator of ops/: its leaves, and calls of methods whose own operators no
-- file can hold. Each has a saved form, as an operator does, and a function that makes the call.
local class = require "glnn.tensor.class"
local list = require "glnn.base.list"
local padding = require "glnn.tensor.methods.padding"
local pooling = require "glnn.tensor.methods.pooling"
local schema = require "glnn.ops.schema"

---@class glnn.SavedCall
---@field saved? glnn.SavedForm
---@field build fun(attributes: table, inputs: glnn.Tensor[], context: glnn.NodeContext): glnn.Tensor

---@type table<string, glnn.SavedCall>
local calls = {}

calls.constant = {
  saved = { inputs = 0, attributes = { array = schema.count } },
  build = function(attributes, _, context) return context.constant(attributes.array) end,
}

calls.state = {
  saved = { inputs = 0, attributes = { state = schema.count } },
  build = function(attributes, _, context) return context.state(attributes.state):read() end,
}

-- Only a graph that was recorded for looking inside a model has one.
calls.uniform = { build = function(attributes) return class.wrap(attributes.array) end }

calls.interpolate = {
  saved = { inputs = 1 },
  build = function(attributes, inputs) return inputs[1]:interpolate(attributes) end,
}

calls.adaptive_pool = {
  saved = {
    inputs = 1,
    attributes = function(rank)
      return { size = schema.list(schema.whole(1, 2 ^ 20), rank - 2), average = schema.boolean }
    end,
    fits = function(_, x) return #x.shape >= 3 and #x.shape <= 5 end,
  },
  build = function(attributes, inputs) return pooling.adaptive(inputs[1], attributes.size, attributes.average) end,
}

calls.extend = {
  saved = {
    inputs = 1,
    attributes = function(rank)
      local mode = schema.choice { "reflect", "replicate", "circular", "symmetric" }
      local border = schema.whole(0, 2 ^ 22)
      return { axis = schema.whole(1, rank), before = border, after = border, mode = mode }
    end,
  },
  build = function(attributes, inputs)
    local none, axis = list.filled(inputs[1]:dim(), 0), attributes.axis
    local before, after = list.with(none, axis, attributes.before), list.with(none, axis, attributes.after)
    return padding.pad(inputs[1], before, after, attributes.mode)
  end,
}

-- These are operators too, but a file may hold them with an input that the method must first convert.
for _, name in ipairs { "cumsum", "cumprod" } do
  calls[name] = { build = function(attributes, inputs) return inputs[1][name](inputs[1], attributes.axis) end }
end

return calls
