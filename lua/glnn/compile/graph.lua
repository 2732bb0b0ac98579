-- Walking and rewriting graphs of values. Constants are leaves here, however they are computed.
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local sizes = require "glnn.sizes"
local walk = require "glnn.base.walk"

local graph = {}

---@param value glnn.Value
---@return boolean
function graph.is_computed(value) return value.operator ~= nil and not value.constant end

---The computed values that `outputs` need, each after its inputs.
---@param outputs glnn.Value[]
---@param is_computed? fun(value: glnn.Value): boolean # by default, constants are not
---@return glnn.Value[] order
---@return table<glnn.Value, integer> uses # by operators and as outputs
function graph.order(outputs, is_computed)
  is_computed = is_computed or graph.is_computed
  return walk(outputs, function(value) return is_computed(value) and value.inputs or nil end)
end

---The values that read each value, in order. An output is also read by `false`.
---@alias glnn.Readers table<glnn.Value, (glnn.Value|false)[]>

---@param outputs glnn.Value[]
---@return glnn.Readers readers
---@return glnn.Value[] order
function graph.readers(outputs)
  local order, readers = graph.order(outputs), {}
  local function add(value, reader)
    readers[value] = readers[value] or {}
    table.insert(readers[value], reader)
  end
  for _, value in ipairs(order) do
    for _, input in ipairs(value.inputs) do
      add(input, value)
    end
  end
  for _, output in ipairs(outputs) do
    add(output, false)
  end
  return readers, order
end

---The graph with some values replaced. A replacement may be made of any of the graph's values but the one that it
---replaces and those that follow from that.
---@param outputs glnn.Value[]
---@param replacements table<glnn.Value, glnn.Value>
---@return glnn.Value[] outputs
function graph.replace(outputs, replacements)
  if not next(replacements) then return outputs end
  local made = {}
  local function remake(value)
    if made[value] or not graph.is_computed(value) then return made[value] or value end
    local source = replacements[value] or value
    local inputs = list.map(source.inputs, remake)
    local result = list.equal(inputs, source.inputs) and source or list.copy(source)
    result.inputs = inputs
    result.name = source.name or value.name
    made[value] = result
    return result
  end
  -- In this order it recurses no deeper than a replacement.
  for _, value in ipairs((graph.order(outputs))) do
    jobs.checkpoint()
    remake(value)
  end
  return list.map(outputs, remake)
end

---Replaces each value for which `find` gives another. Unlike a rule, it sees the graph as it was, with all its readers.
---@param outputs glnn.Value[]
---@param find fun(value: glnn.Value, readers: glnn.Readers): glnn.Value?
---@return glnn.Value[] outputs
function graph.replace_each(outputs, find)
  local readers, order = graph.readers(outputs)
  local replacements = {}
  for _, value in ipairs(order) do
    jobs.checkpoint()
    replacements[value] = find(value, readers)
  end
  return graph.replace(outputs, replacements)
end

---Puts the sizes that the trace has fixed into its graph, so that passes and kernels see numbers.
---@param outputs glnn.Value[]
---@param inputs glnn.Value[]
---@param symbols glnn.Symbols
function graph.simplify_sizes(outputs, inputs, symbols)
  if #symbols.guards == 0 then return end
  for _, value in ipairs(list.join(inputs, (graph.order(outputs)))) do
    value.shape = sizes.replace(value.shape, sizes.simplest)
    value.attributes = sizes.replace(value.attributes, sizes.simplest)
  end
end

---A rule gives a value's replacement, or nothing.
---@alias glnn.Rule fun(value: glnn.Value, is_used_once: fun(value: glnn.Value): boolean): glnn.Value?

---Applies rules to every value, and to what they make, until none applies. Values that are equal become one.
---@param outputs glnn.Value[]
---@param rules glnn.Rule[]
---@return glnn.Value[] outputs
function graph.rewrite(outputs, rules)
  local order, old_uses = graph.order(outputs)
  local settled, by_signature, uses = {}, {}, {}

  local function is_used_once(value) return (uses[value] or 1) == 1 end

  local function identify(value) return value.constant and ops.key(value) or tostring(value) end

  local function settle(value, name)
    if not graph.is_computed(value) or settled[value] then return settled[value] or value end
    name = value.name or name
    local inputs = list.map(value.inputs, function(input) return settle(input, name) end)
    local signature = value.operator.name
      .. ops.describe(value.attributes)
      .. table.concat(list.map(inputs, identify), " ")
    local result = by_signature[signature]
    if not result then
      result = ops.record(value.operator.name, inputs, value.attributes)
      result.name = name
      for _, rule in ipairs(graph.is_computed(result) and rules or {}) do
        local replacement = rule(result, is_used_once)
        if replacement then
          result = settle(replacement, name)
          break
        end
      end
    end
    settled[value] = result
    settled[result] = result
    by_signature[signature] = result
    return result
  end

  for _, value in ipairs(order) do
    jobs.checkpoint()
    local result = settle(value)
    uses[result] = (uses[result] or 0) + old_uses[value]
  end
  return list.map(outputs, function(output) return settled[output] or output end)
end

return graph
