-- Looks inside a model: its layers, their results, and its shaders.
local Engine = require "glnn.runtime.engine"
local Execution = require "glnn.runtime.execution"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local definitions = require "glnn.definition"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local graphs = require "glnn.saved.graphs"
local host_step = require "glnn.runtime.host_step"
local layers = require "glnn.definition.layers"
local list = require "glnn.base.list"
local record = require "glnn.base.record"
local recording = require "glnn.saved.recording"
local tracing = require "glnn.tensor.tracing"

local inspection = {}

---@class glnn.LayerDescription
---@field name string
---@field operator string
---@field outputs string[] # the names of its results

local function field(items, key)
  return list.map(items, function(item) return item[key] end)
end

---The definition, with a function opened up into a layer for each operator that it records.
---@param engine glnn.Engine
---@param shapes? integer[][] # of the inputs
---@return glnn.Definition
local function layered(engine, shapes)
  local definition = engine.definition
  if definition.kind == "imported" then return definition end
  shapes = shapes or recording.latest_shapes(engine)
  if not shapes then
    return graphs.layered(definition.graph or errors.raise "the model has no layers before its first run", {})
  end
  local tables, states = recording.tables(), {}
  local inputs = list.map(
    definition.inputs,
    function(port, index) return { name = port.name, dtype = port.dtype, shape = shapes[index] } end
  )
  local variant = recording.variant(recording.trace(engine, shapes), inputs, tables)
  for key, number in pairs(tables.numbers) do
    if type(key) == "table" then states[number] = key end
  end
  local graph = {
    inputs = inputs,
    outputs = definition.outputs,
    variants = { variant },
    arrays = tables.arrays,
    states = tables.states,
  }
  return graphs.layered(graph, states)
end

---@param layer glnn.SourceLayer
---@return glnn.LayerDescription
local function describe(layer)
  local outputs = list.filter(layer.writes, function(name) return name ~= "" end)
  return { name = layer.name, operator = layer.operator, outputs = outputs }
end

---@param engine glnn.Engine
---@return glnn.LayerDescription[]
function inspection.layers(engine)
  local described = list.map(list.filter(layered(engine).layers, function(layer) return layer.operator end), describe)
  return record.rows(described, { "name", "operator" })
end

---Finds a tensor by its own name or else as the result of the last layer with that name.
---@param definition glnn.Definition
---@param name string
---@return integer position # of the layer that writes it, or 0
---@return string tensor
local function locate(definition, name)
  local named
  for position, layer in ipairs(definition.layers) do
    if name ~= "" and list.find(layer.writes, name) then return position, name end
    named = layer.name == name and position or named
  end
  if list.find(field(definition.inputs, "name"), name) or definition.constants[name] then return 0, name end
  if not named then errors.raise("no layer or tensor is named %s; model:layers() lists them", check.describe(name)) end
  return named, describe(definition.layers[named]).outputs[1]
end

---Runs the layers as far as a tensor, compiled with the model's options and from its present state.
---@param execution glnn.Execution
---@param name string
---@param inputs glnn.DeviceArray[]
---@return glnn.Tensor
function inspection.read(execution, name, inputs)
  local engine = execution.engine
  local whole = layered(engine, field(inputs, "shape"))
  local position, tensor = locate(whole, name)
  local part = { layers = list.slice(whole.layers, 1, position), outputs = { { name = tensor } } }
  local options = setmetatable({ progress = false }, { __index = engine.options })
  local partial = Engine.new(setmetatable(part, { __index = whole }), engine.context, options)
  return Execution.borrow(partial, function(borrowed)
    borrowed.states:imitate(execution.states)
    return class.wrap(borrowed:call(inputs)[1])
  end)
end

---@param tensor glnn.Tensor
---@return boolean
local function has_nan(tensor)
  return class.unwrap(tensor) ~= nil
    and dtypes.is_float(tensor.dtype)
    and tensor:numel() > 0
    and tensor:isnan():any():item()
end

---@param definition glnn.Definition
---@param environment glnn.Environment
---@return glnn.LayerDescription?
local function first_with_nan(definition, environment)
  local last_reader = {}
  for _, layer in ipairs(definition.layers) do
    for _, name in ipairs(layer.reads) do
      last_reader[name] = layer
    end
  end
  for _, layer in ipairs(definition.layers) do
    layers.run(layer, environment)
    local found = describe(layer)
    found.outputs = list.filter(found.outputs, function(name) return has_nan(environment[name]) end)
    if #found.outputs > 0 then return found end
    for _, name in ipairs(layer.reads) do
      if last_reader[name] == layer then environment[name] = nil end
    end
  end
end

---Runs one operator at a time, from the model's present state, until something holds a NaN.
---@param execution glnn.Execution
---@param inputs glnn.DeviceArray[]
---@return glnn.LayerDescription?
function inspection.find_nan(execution, inputs)
  local definition = layered(execution.engine, field(inputs, "shape"))
  if definition.graph and recording.uses_texture(definition.graph.variants[1].nodes) then
    errors.unsupported "find_nan in a model that uses a texture; have it take or give a tensor instead"
  end
  local environment = definitions.environment(definition)
  return tracing.within(host_step.scope(execution.engine, execution.states), function()
    for index, port in ipairs(definition.inputs) do
      environment[port.name] = class.wrap(inputs[index])
      if has_nan(environment[port.name]) then
        return { name = port.name, operator = "input", outputs = { port.name } }
      end
    end
    for which, copy in pairs(execution.states.copies) do
      local name = which.name or "state"
      if has_nan(class.wrap(copy)) then return { name = name, operator = "state", outputs = { name } } end
    end
    return first_with_nan(definition, environment)
  end)
end

---@class glnn.Shader
---@field names string[] # of the layers that it computes
---@field kernel string
---@field source string

local LISTING = {}

function LISTING.__tostring(shaders)
  local parts, first = {}, {}
  for index, shader in ipairs(shaders) do
    local title = ("// %d. %s: %s\n"):format(index, shader.kernel, (table.concat(shader.names, ", "):gsub("%c", " ")))
    local same = first[shader.source]
    parts[index] = title .. (same and ("// The same program as %d.\n"):format(same) or shader.source)
    first[shader.source] = same or index
  end
  return table.concat(parts, "\n")
end

---@param execution glnn.Execution
---@param name? string
---@return glnn.Shader[]
function inspection.shaders(execution, name)
  if #execution.stages.active == 0 then
    errors.raise("glsl: the model compiles at its first run, and has not run yet")
  end
  local shaders = {}
  for _, stage in ipairs(execution.stages.active) do
    for _, step in ipairs(stage.segment.plan and stage.segment.plan.steps or {}) do
      if step.layer and (name == nil or list.find(step.layer.names, name)) then
        shaders[#shaders + 1] = { names = list.slice(step.layer.names), kernel = step.kernel, source = step.source }
      end
    end
  end
  if name ~= nil and #shaders == 0 then
    errors.raise("glsl: no kernel computes a layer named %s; model:profile() lists them", check.describe(name))
  end
  return setmetatable(shaders, LISTING)
end

return inspection
