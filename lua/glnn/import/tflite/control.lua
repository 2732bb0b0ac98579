-- Operators that call subgraphs.
local common = require "glnn.import.tflite.common"
local counters = require "glnn.import.counters"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local loops = require "glnn.import.loops"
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

entries.WHILE = {
  raw = true,
  complex = true,
  attributes = { cond_subgraph_index = 0, body_subgraph_index = 0 },
  subgraphs = { "cond", "body" },
  build = function(options, ...)
    local condition, body, initial, steps = options.subgraphs.cond, options.subgraphs.body, { ... }, {}
    if #body.outputs ~= #initial or #condition.outputs ~= 1 then
      errors.raise "the subgraphs do not fit the loop's inputs"
    end
    counters.find_steps({ graph = body, arguments = initial, steps = steps }, body.outputs)
    local is_pure = #condition.effects == 0
    local count = is_pure
      and counters.first_failure({ graph = condition, arguments = initial, steps = steps }, condition.outputs[1])
    local values = loops.run {
      initial = initial,
      count = count ~= math.huge and count or nil,
      is_invariant = list.map(initial, function(_, place) return steps[place] == 0 end),
      stacks = 0,
      holds = function(values) return condition:run(values)[1] end,
      turn = function(values) return body:run(values), {} end,
    }
    return list.unpack(values)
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
