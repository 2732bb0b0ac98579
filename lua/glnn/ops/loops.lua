-- Loops, as regions of a graph. compile/loops.lua lowers them, and learning/backward.lua takes their gradients.
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"
local schema = require "glnn.ops.schema"

---A loop's body, over inputs of its own. The loop's inputs are the first values of `carried`, then the sequences of
---which `items` are one place each, then what `captured` stand for.
---@class glnn.Region
---@field is_region true
---@field index glnn.Value # an int32 scalar, from 0: the place of the items, which only element-wise operators read
---@field carried glnn.Value[]
---@field items glnn.Value[]
---@field captured glnn.Value[]
---@field outputs glnn.Value[] # the next values of `carried`, then the items of each stacked result

-- Attributes: body, count, and reverse to go from the last place to the first. Only loop_result reads it.
registry.define("loop", {
  infer = function() return {}, "float32" end,
  region = true,
  saved = {
    least_inputs = 0,
    attributes = { count = schema.size, reverse = schema.boolean, carried = schema.size, items = schema.size },
    fits = function(attributes, ...) return attributes.carried + attributes.items <= select("#", ...) end,
  },
})

-- Attribute: number, of one of the body's outputs. A carried one is its last value, and any other is stacked.
registry.define("loop_result", {
  infer = function(attributes, loop)
    local body = loop.attributes.body
    local output = body.outputs[attributes.number]
    if body.carried[attributes.number] then return body.carried[attributes.number].shape, output.dtype end
    return list.join({ loop.attributes.count }, output.shape), output.dtype
  end,
  restride = function(views, value) return views[value.attributes.number] end,
  saved = { inputs = 1 },
})
