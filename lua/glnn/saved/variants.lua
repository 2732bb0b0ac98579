-- Traces a function into the variants of a saved graph. Each is saved with its guards, so the file is right wherever it
-- runs at all: the choice of sizes here decides only where it refuses.
--
-- A dimension that the function leaves open is tried at a few sizes, to find each answer to its questions. One that it
-- reads as a number gets only the sizes that it has run at, or that the caller names.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local recording = require "glnn.saved.recording"
local segments = require "glnn.runtime.segments"
local sizes = require "glnn.sizes"

---Sizes that most functions accept, among them the multiples that networks with strides insist on.
local USUAL_SIZES = { 32, 224, 8, 96, 256, 60, 2, 1 }

---Sizes at which a function may get another answer to a question: the smallest, each remainder, and large ones.
local PROBES = { 1, 2, 3, 4, 5, 6, 7, 8, 0, 13, 31, 64, 65, 210, 255, 1024, 4099, 65536, 1048576 }

---The answers about several dimensions multiply, so probing stops after this many variants for each starting shape.
local MOST_PROBED = 64

---@alias glnn.Dimension { input: integer, axis: integer }

---@class glnn.VariantSearch
---@field engine glnn.Engine
---@field declared integer[][] # the inputs' shapes, with -1 where they are open
---@field dimensions glnn.Dimension[] # those places
---@field graph glnn.SavedGraph # so far
---@field tables glnn.GraphTables
---@field traces { shapes: integer[][], symbols: glnn.Symbols }[] # of the variants
---@field tried table<string, boolean>
---@field is_read table<glnn.Dimension, boolean> # as a number, in some trace
local Search = {}
Search.__index = Search

---@param shapes integer[][]
---@param dimensions glnn.Dimension[]
---@param size integer
---@return integer[][]
local function resized(shapes, dimensions, size)
  local changed = list.slice(shapes)
  for _, dimension in ipairs(dimensions) do
    changed[dimension.input] = list.with(changed[dimension.input], dimension.axis, size)
  end
  return changed
end

---An output's declared shape keeps a size only while every variant has it.
---@param segment glnn.Segment
function Search:note_outputs(segment)
  local outputs = self.graph.outputs
  for index, port in ipairs(self.engine.definition.outputs) do
    local result, old = segment.results[index], outputs[index]
    local shape = list.map(result.shape, function(size, axis)
      local differs = old and old.shape and old.shape[axis] ~= size
      return (differs or sizes.is_open(size)) and -1 or size
    end)
    local keeps_rank = not old or old.shape and #old.shape == #shape
    outputs[index] = { name = port.name, dtype = result.dtype, shape = keeps_rank and shape or nil }
  end
end

---@param segment glnn.Segment
---@param shapes integer[][]
function Search:add(segment, shapes)
  local variant = recording.variant(segment, self.graph.inputs, self.tables)
  recording.check_savable(variant)
  self:note_outputs(segment)
  table.insert(self.graph.variants, variant)
  table.insert(self.traces, { shapes = shapes, symbols = segment.traced.symbols })
end

---@param shapes integer[][]
---@return boolean
function Search:serves(shapes)
  local numbers = list.join(list.unpack(shapes))
  return list.any(self.traces, function(trace) return trace.symbols:match(numbers) end)
end

---Traces the function, and notes which dimensions it reads.
---@param shapes integer[][]
---@return glnn.Segment
function Search:trace(shapes)
  local segment = recording.trace_open(self.engine, shapes, self.declared)
  -- Writing it down reads the sizes that no formula can give.
  recording.variant(segment, self.graph.inputs, recording.tables())
  local symbols = segment.traced.symbols
  for _, dimension in ipairs(self.dimensions) do
    local size = segment.traced.inputs[dimension.input].shape[dimension.axis]
    local is_read = symbols.kind == "fixed" or sizes.is_open(size) and symbols.read[size.atom]
    -- Operators treat 0 and 1 apart, so reading those says nothing of the other sizes.
    if is_read and sizes.present(size) > 1 then self.is_read[dimension] = true end
  end
  return segment
end

---The same for sizes that nobody asked for, which the function is free to refuse.
---@param shapes integer[][]
---@return glnn.Segment?
---@return any problem
function Search:try(shapes)
  local succeeded, result = pcall(self.trace, self, shapes)
  if succeeded then return result end
  if errors.kind(result) == "other" then errors.rethrow(result) end
  return nil, result
end

---@param dimensions glnn.Dimension[]
---@return glnn.Dimension?
function Search:first_read(dimensions)
  return list.filter(dimensions, function(dimension) return self.is_read[dimension] end)[1]
end

---Adds a first variant, for a function that has not run.
function Search:start_at_usual_size()
  local first_problem
  for _, size in ipairs(USUAL_SIZES) do
    local shapes = resized(self.declared, self.dimensions, size)
    local segment, problem = self:try(shapes)
    local read = self:first_read(self.dimensions)
    if read then
      local message = "save: the function reads axis %d of input '%s' as a number, so a file can serve only the sizes "
        .. "that it has run at; run it first, name them in the option sizes or shapes, or use open_size"
      errors.raise(message, read.axis, self.graph.inputs[read.input].name)
    end
    if segment then return self:add(segment, shapes) end
    first_problem = first_problem or errors.inspect(problem).text
  end
  errors.raise("save: the function failed at every size tried (%s); give the option sizes or shapes", first_problem)
end

---@param start integer[][]
---@param dimensions glnn.Dimension[]
---@param size integer
function Search:probe(start, dimensions, size)
  local shapes = resized(start, dimensions, size)
  local key = ops.describe(shapes)
  if self.tried[key] or self:first_read(dimensions) then return end
  self.tried[key] = true
  local segment = not self:serves(shapes) and self:try(shapes)
  if segment and not self:first_read(dimensions) then self:add(segment, shapes) end
end

---Probes the open dimensions together, each alone, and those of one axis together, as batches are.
---@param start integer[][]
function Search:probe_around(start)
  local open = list.filter(self.dimensions, function(dimension) return not self.is_read[dimension] end)
  local sets = { open }
  for _, dimension in ipairs(open) do
    list.append(sets, { { dimension }, list.filter(open, function(other) return other.axis == dimension.axis end) })
  end
  for _, size in ipairs(PROBES) do
    for _, set in ipairs(sets) do
      self:probe(start, set, size)
    end
  end
end

---@param wanted integer[][][]
function Search:cover(wanted)
  local pattern, planned = ops.describe(self.declared), self.engine.planned_shapes
  local function is_allowed(shapes) return ops.describe(resized(shapes, self.dimensions, -1)) == pattern end
  for _, shapes in ipairs(list.join(wanted, list.filter(list.pick(planned, list.keys(planned)), is_allowed))) do
    if not self:serves(shapes) then self:add(self:trace(shapes), shapes) end
  end
  if #self.traces == 0 then self:start_at_usual_size() end
  -- From each variant in turn, so that the answers to questions about different dimensions meet in every way.
  local most = #self.traces * MOST_PROBED
  for _, trace in ipairs(self.traces) do
    if #self.traces > most then break end
    self:probe_around(trace.shapes)
  end
end

---@param engine glnn.Engine
---@param ports glnn.Port[] # the inputs
---@param wanted integer[][][] # shapes that the file must serve
---@return glnn.SavedGraph
return function(engine, ports, wanted)
  local tables = recording.tables()
  local search = setmetatable({
    engine = engine,
    declared = list.map(ports, function(port) return port.shape end),
    dimensions = {},
    graph = { inputs = ports, outputs = {}, variants = {}, arrays = tables.arrays, states = tables.states },
    tables = tables,
    traces = {},
    tried = {},
    is_read = {},
  }, Search)
  for input, shape in ipairs(search.declared) do
    for axis, size in ipairs(shape) do
      if size == -1 then table.insert(search.dimensions, { input = input, axis = axis }) end
    end
  end

  if #search.dimensions == 0 then
    search:add(recording.trace(engine, search.declared), search.declared)
  else
    segments.check_unchanged(engine)
    search:cover(wanted)
  end
  return search.graph
end
