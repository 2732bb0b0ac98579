-- Models to and from .glnn files. docs/file-format.md describes the tree that they hold.
local check = require "glnn.base.check"
local check_contents = require "glnn.saved.contents"
local contexts = require "glnn.device.contexts"
local disk_cache = require "glnn.device.disk_cache"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local graphs = require "glnn.saved.graphs"
local in_place = require "glnn.import.in_place"
local list = require "glnn.base.list"
local ports = require "glnn.definition.ports"
local programs = require "glnn.device.programs"
local search = require "glnn.compile.search"
local shapes = require "glnn.base.shapes"
local trace_variants = require "glnn.saved.variants"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local saving = {}

---A copy in which arrays of dtypes that the container does not know no longer point into the whole original file.
---@param data any
---@return any
local function trimmed(data)
  if type(data) ~= "table" then return data end
  local left_in_file = in_place.read(data)
  if left_in_file then return left_in_file end
  local copy = {}
  for key, item in pairs(data) do
    copy[key] = trimmed(item)
  end
  if type(data.bytes) == "string" and type(data.shape) == "table" and not dtypes.facts[data.dtype] then
    local size = (data.dtype == "int4" or data.dtype == "uint4") and shapes.pieces(shapes.count(data.shape), 2) or 0
    copy.bytes = data.bytes:sub((data.offset or 0) + 1, (data.offset or 0) + size)
    copy.offset = nil
  end
  return copy
end

---The inputs' shapes for each entry of the option `sizes`.
---@param inputs glnn.Port[]
---@param options glnn.SaveOptions
---@return integer[][][]
local function wanted_shapes(inputs, options)
  return list.map(check.type("save: sizes", options.sizes or {}, "table"), function(given)
    local shaped = ports.with_shapes(inputs, given)
    if not ports.are_fixed(shaped) then errors.raise "save: each of sizes must give the shapes of all open inputs" end
    return list.map(shaped, function(port) return port.shape end)
  end)
end

---Version 1 has one list of nodes for all sizes, and no states.
---@param tree table
local function migrate(tree)
  local graph = tree.graph
  if type(graph) ~= "table" or graph.variants ~= nil then return end
  graph.variants = { { conditions = {}, nodes = graph.nodes, results = graph.results, writes = {} } }
  graph.states = {}
  graph.nodes = nil
  graph.results = nil
end

---@param engine glnn.Engine
---@return table
local function device_section(engine)
  local context, saved, seen = engine.context, {}, {}
  for _, segment in ipairs(engine.cache) do
    for _, step in ipairs(segment.plan and segment.plan.steps or {}) do
      local binary = not seen[step.source] and programs.get(context, step.source).program:binary()
      saved[#saved + 1] = binary and { source = step.source, binary = binary } or nil
      seen[step.source] = true
    end
  end
  return {
    driver = disk_cache.driver(context),
    programs = saved,
    tuning = engine.options.tune and search.results(context) or nil,
  }
end

---@param device table
---@param options glnn.ModelOptions
local function adopt_device_section(device, options)
  local context = contexts.resolve(options.context)
  if device.driver ~= disk_cache.driver(context) then return end
  for _, saved in ipairs(device.programs) do
    programs.get(context, saved.source, saved.binary)
  end
  if not device.tuning then return end
  local results = search.results(context)
  for key, result in pairs(device.tuning) do
    results[key] = results[key] or result
  end
  -- With no time to search, the tuner applies only what is known.
  if options.tune == nil then options.tune = 0 end
end

---@param engine glnn.Engine
---@param fields { metadata: table, files: table }
---@param options glnn.SaveOptions
---@return string
function saving.encode(engine, fields, options)
  local definition = engine.definition
  local tree = { kind = "model", metadata = fields.metadata, files = fields.files }
  local inputs = ports.with_shapes(definition.inputs, options.shapes or {})
  if definition.kind == "imported" then
    tree.source = trimmed(definition.source)
    tree.source.graph.inputs = inputs
    tree.source.metadata = nil
    tree.source.files = nil
  elseif definition.kind == "saved" then
    tree.graph = list.copy(assert(definition.graph))
    tree.graph.inputs = inputs
  else
    tree.graph = trace_variants(engine, inputs, wanted_shapes(inputs, options))
    graphs.define(tree.graph) -- refuses what a file cannot hold
  end
  tree.device = options.binaries and device_section(engine) or nil
  local problem = check_contents(tree)
  if problem then errors.raise("save: model%s", problem) end
  return store.encode(tree)
end

---@param bytes string
---@param options glnn.ModelOptions
---@param lying_at? string # the path of the file, if its weights are to be left there
---@return glnn.Definition
function saving.decode(bytes, options, lying_at)
  local tree = store.decode(bytes)
  if type(tree) ~= "table" or tree.kind ~= "model" then errors.raise("this .glnn file holds no model") end
  migrate(tree)
  local problem = check_contents(tree)
  if problem then errors.raise("the file is damaged: model%s", problem) end
  local definition
  if tree.source then
    tree.source.metadata = tree.metadata
    tree.source.files = tree.files
    if lying_at then in_place.leave(tree.source, bytes, lying_at) end
    definition = require("glnn.import").define(tree.source, options)
  else
    if options.outputs or options.signature then errors.raise "a saved function takes neither outputs nor signature" end
    definition = graphs.define(tree.graph)
    definition.metadata = tree.metadata
    definition.files = tree.files
  end
  if options.binaries and tree.device then adopt_device_section(tree.device, options) end
  return definition
end

return saving
