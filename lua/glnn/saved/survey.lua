-- Traces a function for as many sizes of its open dimensions as a file should hold. A trace is saved with its guards,
-- so the file is right wherever it runs at all: the choice of sizes here decides only where it refuses.
local errors = require "glnn.base.errors"
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local merging = require "glnn.saved.merging"
local ops = require "glnn.ops"
local recording = require "glnn.saved.recording"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

---Sizes that most functions accept, among them the multiples that networks with strides insist on.
local STARTS = { 32, 224, 8, 96, 256, 60, 2, 1 }

---Sizes at which a function may ask another answer of its guards: the smallest, each remainder, and large ones.
local PROBES = { 1, 2, 3, 4, 5, 6, 7, 8, 0, 13, 31, 64, 65, 210, 255, 1024, 4099, 65536, 1048576 }

---A size that the function reads as a number needs a trace for each value, so it is saved up to this one, or until
---this much work is done. A node traced costs one, and a node or 64 bytes that the file must hold cost more.
local MOST_READ_SIZE = 4099
local MOST_WORK = 40000
local TRACE_WORK = 4
local STORED_NODE_WORK = 10

---@alias glnn.Dimension { input: integer, axis: integer }

---@class glnn.Survey
---@field engine glnn.Engine
---@field ports glnn.Port[]
---@field dimensions glnn.Dimension[]
---@field shelf glnn.Shelf
---@field families glnn.TraceFamily[]
---@field known glnn.Symbols[] # of the traces that may serve other sizes too
---@field traced integer[][][] # the shapes of every trace
---@field tried table<string, boolean>
---@field read table<glnn.Dimension, boolean> # those that the function reads as numbers
---@field outputs glnn.Port[]
---@field work number
---@field failure? string
local Survey = {}
Survey.__index = Survey

---@param start integer[][]
---@param dimensions glnn.Dimension[]
---@param size integer|integer[] # for all, or for each
---@return integer[][]
local function resized(start, dimensions, size)
  local changed = list.slice(start)
  for index, dimension in ipairs(dimensions) do
    changed[dimension.input] =
      list.with(changed[dimension.input], dimension.axis, type(size) == "table" and size[index] or size)
  end
  return changed
end

---A size stays in an output's declared shape while every trace has it.
---@param segment glnn.Segment
function Survey:note_outputs(segment)
  for index, port in ipairs(self.engine.definition.outputs) do
    local result, old = segment.results[index], self.outputs[index]
    local shape = list.map(result.shape, function(size, axis)
      local differs = old and old.shape and old.shape[axis] ~= size
      return (differs or sizes.is_open(size)) and -1 or size
    end)
    local keeps_rank = not old or old.shape and #old.shape == #shape
    self.outputs[index] = { name = port.name, dtype = result.dtype, shape = keeps_rank and shape or nil }
  end
end

---@param segment glnn.Segment
function Survey:add(segment)
  local arrays, symbols = self.shelf.arrays, segment.traced.symbols
  local shelved, variant = #arrays, recording.variant(segment, self.ports, self.shelf)
  recording.check_savable(variant)
  self:note_outputs(segment)
  local is_first = #self.families == 0
  local is_new = merging.add(self.families, variant)
  self.work = self.work + #variant.nodes * (is_new and STORED_NODE_WORK or 1)
  for index = shelved + 1, is_first and 0 or #arrays do
    self.work = self.work + shapes.count(arrays[index].shape) / 16
  end

  for _, dimension in ipairs(self.dimensions) do
    local size = segment.traced.inputs[dimension.input].shape[dimension.axis]
    if symbols.kind == "fixed" or sizes.is_open(size) and symbols.read[size.atom] then self.read[dimension] = true end
  end
  -- Once sizes are read, most traces serve only their own, and asking each would take longer than tracing.
  if not next(self.read) or is_new then table.insert(self.known, symbols) end
end

---Sees to it that the file serves these shapes, if the function does.
---@param input_shapes integer[][]
---@return boolean
function Survey:try(input_shapes)
  local numbers = list.join(list.unpack(input_shapes))
  local key = table.concat(numbers, " ")
  if self.tried[key] == nil then
    self.tried[key] = list.any(self.known, function(symbols) return symbols:match(numbers) end)
  end
  if self.tried[key] then return true end
  self.work = self.work + TRACE_WORK
  -- What is known to be read is a number from the start, which is quicker to trace.
  local declared = list.map(self.ports, function(port) return port.shape end)
  for dimension in pairs(self.read) do
    declared = resized(declared, { dimension }, input_shapes[dimension.input][dimension.axis])
  end
  local succeeded, segment = pcall(recording.trace, self.engine, input_shapes, declared)
  if succeeded then
    self:add(segment)
    table.insert(self.traced, input_shapes)
  end
  self.failure, self.tried[key] = self.failure or not succeeded and tostring(segment) or nil, succeeded
  return succeeded
end

---Each dimension alone, those of one axis together, as batches are, and then all of them.
---@param start integer[][]
function Survey:probe(start)
  local unread = list.filter(self.dimensions, function(dimension) return not self.read[dimension] end)
  local sets = { unread }
  for _, dimension in ipairs(unread) do
    list.append(sets, { { dimension }, list.filter(unread, function(other) return other.axis == dimension.axis end) })
  end
  for _, size in ipairs(PROBES) do
    for _, set in ipairs(sets) do
      local is_unread = list.all(set, function(dimension) return not self.read[dimension] end)
      if is_unread then self:try(resized(start, set, size)) end
    end
  end
end

---Every combination of the dimensions that are read, in order of their largest size.
---@param start integer[][]
function Survey:enumerate(start)
  local read = list.filter(self.dimensions, function(dimension) return self.read[dimension] end)
  local chosen = {}
  local function choose(index, largest, is_reached)
    if index > #read then return self:try(resized(start, read, chosen)) end
    for size = (is_reached or index < #read) and 1 or largest, largest do
      chosen[index] = size
      choose(index + 1, largest, is_reached or size == largest)
    end
  end
  for largest = 1, #read > 0 and MOST_READ_SIZE or 0 do
    if self.work > MOST_WORK then return end
    choose(1, largest, false)
  end
end

---@param segment glnn.Segment
---@return string # the same for traces that use the same real tensors
local function weights_of(segment)
  local _, uses = graph.order(segment.traced.outputs, function(value) return value.operator ~= nil end)
  local keys = {}
  for value in pairs(uses) do
    if value.is_captured and shapes.count(value.shape) > 1 then keys[ops.key(value)] = true end
  end
  return table.concat(list.keys(keys))
end

---The file is traced afresh, so the function must still give what its plans were made of.
---@param engine glnn.Engine
---@param declared integer[][]
local function check_repeats(engine, declared)
  local planned = recording.planned_shapes(engine)[1]
  if planned and weights_of(engine.cache[1]) ~= weights_of(recording.trace(engine, planned, declared)) then
    errors.raise "save: a weight differs from one trace to the next; fix the model's dimensions with the option shapes"
  end
end

---@param declared integer[][]
---@param wanted integer[][][]
function Survey:cover(declared, wanted)
  local pattern = ops.describe(declared)
  local function is_allowed(given) return ops.describe(resized(given, self.dimensions, -1)) == pattern end
  local planned = list.filter(recording.planned_shapes(self.engine), is_allowed)
  local usual = list.map(STARTS, function(size) return resized(declared, self.dimensions, size) end)
  for _, given in ipairs(list.join(usual, planned, wanted)) do
    if self:try(given) then break end
  end
  if #self.traced == 0 then
    errors.raise("save: the function failed at every size tried (%s); give the option shapes", self.failure)
  end
  for _, given in ipairs(planned) do
    self:try(given)
  end
  for _, given in ipairs(wanted) do
    if not self:try(given) then recording.trace(self.engine, given, declared) end -- raises the function's own error
  end
  -- From each trace in turn, so that the answers to questions about different dimensions meet in every way.
  for index, traced in ipairs(self.traced) do
    if index > 1 and (next(self.read) or self.work > MOST_WORK) then break end
    self:probe(traced)
  end
  self:enumerate(self.traced[1])
end

---@param engine glnn.Engine
---@param ports glnn.Port[] # the inputs
---@param wanted integer[][][] # shapes that the file must serve
---@return glnn.SavedGraph
return function(engine, ports, wanted)
  local self = setmetatable({ engine = engine, ports = ports, shelf = recording.shelf(), work = 0 }, Survey)
  self.dimensions, self.families, self.outputs = {}, {}, {}
  self.known, self.traced, self.tried, self.read = {}, {}, {}, {}
  local declared = list.map(ports, function(port) return port.shape end)
  for input, shape in ipairs(declared) do
    for axis, size in ipairs(shape) do
      if size == -1 then table.insert(self.dimensions, { input = input, axis = axis }) end
    end
  end

  if #self.dimensions == 0 then
    self:add(recording.trace(engine, declared))
  else
    check_repeats(engine, declared)
    self:cover(declared, wanted)
  end
  local saved = { inputs = ports, outputs = self.outputs, arrays = self.shelf.arrays, states = self.shelf.states }
  saved.variants = list.map(self.families, function(family) return merging.merge(family, saved.arrays) end)
  return saved
end
