-- Operators that call subgraphs.
local common = require "glnn.import.tflite.common"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"

---@type table<string, glnn.TfliteEntry>
local entries = {}

entries.IF = {
  inputs = 1,
  raw = true,
  complex = true,
  attributes = { then_subgraph_index = 0, else_subgraph_index = 0 },
  subgraphs = { "then", "else" },
  build = function(options, condition, ...)
    local holds = common.numbers(promotion.cast(condition, "bool"), "the condition", 1)[1]
    return list.unpack(options.subgraphs[holds and "then" or "else"](...))
  end,
}

entries.STABLEHLO_COMPOSITE = {
  raw = true,
  complex = true,
  attributes = {
    name = "",
    decomposition_subgraph_index = 0,
    composite_attributes = "",
    composite_attributes_format = 0,
    version = 0,
  },
  subgraphs = { "decomposition" },
  build = function(options, ...) return list.unpack(options.subgraphs.decomposition(...)) end,
}

return entries
