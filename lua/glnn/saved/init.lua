-- Models to and from .glnn files. docs/file-format.md describes the tree that they hold.
local Tuner = require "glnn.compile.tuner"
local check_contents = require "glnn.saved.contents"
local contexts = require "glnn.device.contexts"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local generalise = require "glnn.saved.generalise"
local graphs = require "glnn.saved.graphs"
local list = require "glnn.base.list"
local ports = require "glnn.definition.ports"
local program_cache = require "glnn.device.program_cache"
local programs = require "glnn.device.programs"
local recording = require "glnn.saved.recording"
local shapes = require "glnn.base.shapes"
local store = require("glnn.core").store --[[@as glnn.core.store]]
local operators = require "glnn.saved.operators"

local saving = {}

---A copy in which arrays of dtypes that the container does not know no longer point into the whole original file.
---@param data any
---@return any
local function trimmed(data)
  if type(data) ~= "table" then return data end
  local copy = {}
  for key, item in pairs(data) do
    copy[key] = trimmed(item)
  end
  if type(data.bytes) == "string" and type(data.shape) == "table" and not dtypes.facts[data.dtype] then
    local size = (data.dtype == "int4" or data.dtype == "uint4") and shapes.pieces(shapes.count(data.shape), 2) or 0
    copy.bytes, copy.offset = data.bytes:sub((data.offset or 0) + 1, (data.offset or 0) + size), nil
  end
  return copy
end

---@param engine glnn.Engine
---@param inputs glnn.Port[] # none open
---@return glnn.SavedGraph
local function fixed_graph(engine, inputs)
  local made = recording.of(engine, list.map(inputs, function(port) return port.shape end))
  recording.check_savable(made)
  return recording.to_graph(engine.definition, inputs, made.nodes, { made })
end

---@param engine glnn.Engine
---@param inputs glnn.Port[]
---@return glnn.SavedGraph
local function traced_graph(engine, inputs)
  if ports.are_fixed(inputs) then return fixed_graph(engine, inputs) end
  local graph, reason = generalise(engine, inputs)
  if graph then return graph end
  local as_compiled = ports.with_shapes(engine.definition.inputs, engine.options.shapes or {})
  if ports.are_fixed(as_compiled) then return fixed_graph(engine, as_compiled) end
  error(errors.raise("save: cannot keep the model's dimensions open: %s; fix them with the option shapes", reason))
end

---@param engine glnn.Engine
---@return table
local function device_section(engine)
  local context, saved, seen = engine.context, {}, {}
  for _, segment in ipairs(engine.cache) do
    for _, step in ipairs(segment.plan and segment.plan.steps or {}) do
      local binary = not seen[step.source] and programs.get(context, step.source).program:binary()
      saved[#saved + 1], seen[step.source] = binary and { source = step.source, binary = binary } or nil, true
    end
  end
  return {
    driver = program_cache.driver(context),
    programs = saved,
    tuning = engine.options.tune and Tuner.results(context) or nil,
  }
end

---@param device table
---@param options glnn.ModelOptions
local function adopt_device_section(device, options)
  local context = contexts.resolve(options.context)
  if device.driver ~= program_cache.driver(context) then return end
  for _, saved in ipairs(device.programs) do
    programs.get(context, saved.source, saved.binary)
  end
  if not device.tuning then return end
  local results = Tuner.results(context)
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
    tree.source.graph.inputs, tree.source.metadata, tree.source.files = inputs, nil, nil
  else
    tree.graph = definition.graph and list.copy(definition.graph) or traced_graph(engine, inputs)
    tree.graph.inputs = definition.graph and inputs or tree.graph.inputs
    for _, node in ipairs(tree.graph.nodes) do
      if not operators.entries[node.operator] then errors.unsupported("operator %s in a saved graph", node.operator) end
    end
  end
  tree.device = options.binaries and device_section(engine) or nil
  local problem = check_contents(tree)
  if problem then errors.raise("save: model%s", problem) end
  return store.encode(tree)
end

---@param bytes string
---@return boolean
function saving.is_saved(bytes) return #bytes > 0 and bytes:sub(1, 5) == ("\137GLNN"):sub(1, #bytes) end

---@param bytes string
---@param options glnn.ModelOptions
---@return glnn.Definition
function saving.decode(bytes, options)
  local tree = store.decode(bytes)
  if type(tree) ~= "table" or tree.kind ~= "model" then errors.raise("this .glnn file holds no model") end
  local problem = check_contents(tree)
  if problem then errors.raise("the file is damaged: model%s", problem) end
  local definition
  if tree.source then
    tree.source.metadata, tree.source.files = tree.metadata, tree.files
    definition = require("glnn.import").define(tree.source, options)
  else
    if options.outputs or options.signature then errors.raise "a saved function takes neither outputs nor signature" end
    definition = graphs.define(tree.graph)
    definition.metadata, definition.files = tree.metadata, tree.files
  end
  if options.binaries and tree.device then adopt_device_section(tree.device, options) end
  return definition
end

return saving
