-- Operators that call subgraphs.
local promotion = require "glnn.tensor.promotion"
local schema = require "glnn.import.onnx.schema"

local required = schema.required

---@type table<string, glnn.OnnxEntry>
local onnx = {}

onnx.If = {
  outputs = math.huge,
  attributes = { then_branch = required "graph", else_branch = required "graph" },
  gives_sequence = function(index, _, graphs) return graphs.then_branch.outputs[index] end,
  build = function(attributes, condition)
    return (promotion.cast(condition, "bool"):item() and attributes.then_branch or attributes.else_branch)()
  end,
}

return onnx
