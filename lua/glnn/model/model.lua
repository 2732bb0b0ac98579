-- The Model type.
local ascii = require "glnn.base.ascii"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local contexts = require "glnn.device.contexts"
local core = require "glnn.core"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local identify = require "glnn.base.identify"
local jobs = require "glnn.base.jobs"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local runner = require "glnn.model.runner"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local Engine = lazy.require "glnn.runtime.engine"
local Execution = lazy.require "glnn.runtime.execution"
local definitions = lazy.require "glnn.definition"
local inspection = lazy.require "glnn.inspect.inspection"
local layers = lazy.require "glnn.definition.layers"
local ops = lazy.require "glnn.ops"
local ports = lazy.require "glnn.definition.ports"
local profile = lazy.require "glnn.inspect.profile"
local profiles = lazy.require "glnn.kernels.profiles"
local saving = lazy.require "glnn.saved"
local segments = lazy.require "glnn.runtime.segments"
local statistics = lazy.require "glnn.inspect.statistics"

---@class glnn.Model
---@field inputs glnn.Port[]
---@field outputs glnn.Port[]
---@field metadata table<string, string>
---@field files table<string, string>
---@field signatures string[] # of a TFLite file; the option signature loads one
---@field context glnn.Context
---@overload fun(...: any): glnn.Tensor, ...
local Model = {}

---@class glnn.ModelOptions: glnn.CompileOptions
---@field context? glnn.Context
---@field shapes? table<string|integer, integer[]> # of inputs, so that a model with open dimensions compiles at load
---@field outputs? string[] # for load, the outputs or inner tensors to compute; for compile, their names
---@field signature? string # of a TFLite file, whose own names the inputs and outputs then have
---@field seed? integer # of its random numbers, for the model and each runner alike
---@field loop_limit? number # the most turns of a loop; a million by default
---@field pure? boolean # for compile: promises that no variable of the function's changes, which spares checking it
---@field binaries? boolean # hands the driver the programs in a .glnn file, which must come from someone you trust

---@class glnn.ModelState
---@field execution? glnn.Execution # nil once closed
---@field fields table

local model = { methods = Model }
local metatable = { __name = "glnn.Model" }

model.OPTIONS = {
  "context",
  "precision",
  "keep_fp32",
  "shapes",
  "fuse",
  "storage",
  "progress",
  "kernels",
  "tune",
  "seed",
  "loop_limit",
}

---How much of a load comes before the model's first plan.
local READING_SHARE = 0.06

local OPTION_TYPES = {
  fuse = "boolean",
  binaries = "boolean",
  pure = "boolean",
  shapes = "table",
  keep_fp32 = "table",
  progress = "function",
  loop_limit = "number",
}

---@param object any
---@return glnn.ModelState
local function state_of(object)
  return core.unwrap(metatable, object)
    or errors.raise("expected a model, got %s; call its methods with a colon", check.describe(object))
end

---@param object glnn.Model
---@return glnn.Execution
function model.execution(object)
  local execution = state_of(object).execution or errors.raise("the model is closed")
  if execution.engine.context:closed() then errors.raise("the model's context is closed") end
  return execution
end

---Frees the activations of a model that is seldom run. Its next run makes them again, and compiles nothing.
---@param object glnn.Model
function model.rest(object) model.execution(object).stages:close() end

---@param what string
---@param given? glnn.ModelOptions
---@param known? string[]
---@return glnn.ModelOptions # a checked copy
function model.options(what, given, known)
  local options = list.copy(check.options(what, given, known or model.OPTIONS))
  check.choice(what .. ": precision", options.precision or "fp32", { "fp32", "fp16" })
  check.choice(what .. ": storage", options.storage or "auto", { "auto", "buffer", "texture" })
  for name, kind in pairs(OPTION_TYPES) do
    if options[name] ~= nil then check.type(what .. ": " .. name, options[name], kind) end
  end
  if options.seed ~= nil then check.whole(what .. ": seed", options.seed, 0) end
  if options.kernels ~= nil then profiles.change(profiles.named.other, options.kernels) end
  if options.tune and options.tune ~= true then
    check.type(what .. ": tune, if it is not a boolean,", options.tune, "number")
  end
  return options
end

---The layers that `keep_fp32` means, which it may also name by their results.
---@param definition glnn.Definition
---@param names any[]
---@return string[]
local function kept_layers(definition, names)
  if #names == 0 and next(names) then errors.raise("keep_fp32 must be a list of names") end
  local layer_of = {}
  for _, layer in ipairs(definition.layers) do
    for _, name in ipairs(layer.writes) do
      layer_of[name] = layer_of[name] or layer.name
    end
    layer_of[layer.name] = layer.name
  end
  return list.map(names, function(name)
    check.type("keep_fp32: a name", name, "string")
    if definition.kind ~= "imported" then return name end
    return layer_of[name] or errors.raise("keep_fp32: no layer is named '%s'; model:layers() lists them", name)
  end)
end

---Fills in what a file, or a function, did not declare about its outputs.
---@param execution glnn.Execution
---@return glnn.Port[]
local function described_outputs(execution)
  local outputs, stage = ports.published(execution.engine.definition.outputs), execution.stages.active[1]
  if not stage or stage.segment.next then return outputs end
  for index, port in ipairs(outputs) do
    local result = stage.results[index]
    port.shape = port.shape or class.printable_shape(result.shape)
    port.dtype = port.dtype or result.dtype
  end
  return outputs
end

---@param definition glnn.Definition
---@param options glnn.ModelOptions # checked
---@return glnn.Model
function model.new(definition, options)
  local inputs, context = ports.with_shapes(definition.inputs, options.shapes or {}), contexts.resolve(options.context)
  options.keep_fp32 = kept_layers(definition, options.keep_fp32 or {})
  local engine = Engine.new(definition, context, options, definition.digest)
  engine.is_paced = jobs.inside()
  options.report = engine.is_paced and jobs.report or nil
  local execution = Execution.new(engine)
  if ports.are_fixed(inputs) then
    engine.known_inputs = list.map(inputs, function(port) return ops.leaf(port.shape, port.dtype) end)
    jobs.part(READING_SHARE, 1, execution.prepare, execution, engine.known_inputs, options.progress)
  end
  local source = definition.source or definition
  local fields = { inputs = ports.published(definition.inputs), outputs = described_outputs(execution) }
  fields.metadata = source.metadata or {}
  fields.files = source.files or {}
  fields.context = context
  fields.signatures = definition.signatures or {}
  return core.wrap(metatable, { execution = execution, fields = fields })
end

---Makes two models of the layers of a file's. Neither takes anything on the device before it is run.
---@param object glnn.Model
---@param position integer # of the first layer of the second, which must write the first output and no other
---@return glnn.Model # gives the other outputs, and what the second takes
---@return glnn.Model # gives the first output
function model.split(object, position)
  local engine = model.execution(object).engine
  local whole = engine.definition
  local function part(side, changes)
    changes.digest = whole.digest and core.hash(whole.digest .. side .. position)
    local options, names = list.copy(engine.options), definitions.names(changes.layers)
    options.shapes = nil
    options.keep_fp32 = list.filter(options.keep_fp32, function(name) return list.find(names, name) end)
    return model.new(setmetatable(changes, { __index = whole }), options)
  end
  local function crossing(outputs)
    local names = definitions.live(setmetatable({ outputs = outputs }, { __index = whole }), position)
    return list.map(names, function(name) return { name = name } end)
  end
  local last = { whole.outputs[1] }
  return part("before", { layers = list.slice(whole.layers, 1, position - 1), outputs = crossing(whole.outputs) }),
    part("after", { layers = list.slice(whole.layers, position), inputs = crossing(last), outputs = last })
end

---Stands for an open dimension other than a batch's.
local TYPICAL_SIZE = 64

---Compiles a model with open dimensions for a guess at them, since most of a plan holds for other sizes too. A guess
---that the model refuses costs only time.
---@param object glnn.Model
function model.compile_ahead(object)
  local execution = model.execution(object)
  local engine = execution.engine
  local inputs = ports.with_shapes(engine.definition.inputs, engine.options.shapes or {})
  if engine.known_inputs or not list.all(inputs, function(port) return port.shape and port.dtype end) then return end
  local function guess(port)
    local function size_of(size, axis)
      local is_batch = axis == 1 and #port.shape > 1
      return size >= 0 and size or is_batch and 1 or TYPICAL_SIZE
    end
    return ops.leaf(list.map(port.shape, size_of), port.dtype)
  end
  local succeeded, problem =
    jobs.part(READING_SHARE, 1, pcall, execution.prepare, execution, list.map(inputs, guess), engine.options.progress)
  if not succeeded and not errors.is_refusal(problem) then errors.rethrow(problem) end
end

---Inside glnn.compile, a model's layers become part of the graph being traced.
---@param engine glnn.Engine
---@param inputs glnn.Tensor[]
---@return glnn.Tensor[]
local function inline(engine, inputs)
  local definition, scope = engine.definition, assert(tracing.scope())
  segments.check_unchanged(engine)
  local environment = definitions.environment(definition)
  local outer_name, outer_options = scope.name, scope.options
  scope.options = list.copy(outer_options or {})
  scope.options.seed = scope.options.seed or engine.options.seed
  for index, port in ipairs(definition.inputs) do
    environment[port.name] = inputs[index]
  end
  for _, layer in ipairs(definition.layers) do
    layers.run(layer, environment)
  end
  scope.name = outer_name
  scope.options = outer_options
  return list.map(definition.outputs, function(port) return environment[port.name] end)
end

---@param engine glnn.Engine
---@param tensors glnn.Tensor[]
---@return glnn.DeviceArray[]
local function on_device(engine, tensors)
  return list.map(tensors, function(tensor) return tracing.on_device(tensor, "a model", engine.context) end)
end

---A call that comes during another, from a callback, a finalizer or a second coroutine, gets activations of its own.
---@param execution glnn.Execution
---@param inputs glnn.DeviceArray[]
---@return glnn.DeviceArray[]
local function call_beside(execution, inputs)
  return Execution.borrow(execution.engine, function(borrowed)
    borrowed.states.are_taken = true
    return borrowed:call(inputs)
  end)
end

---@param object glnn.Model
---@param given table<string|integer, any>
---@return glnn.Tensor[]
local function call(object, given)
  local execution, scope = model.execution(object), tracing.scope()
  local inputs = ports.accept_all(execution.engine.definition.inputs, given)
  if scope and scope.records then return inline(execution.engine, inputs) end
  local arrays = on_device(execution.engine, inputs)
  local has_state = next(execution.states.copies) ~= nil
  local is_running = execution:is_running() and (not has_state or execution:is_surely_running())
  if is_running then return list.map(call_beside(execution, arrays), class.wrap) end
  local outputs = execution:call(arrays)
  if not state_of(object).execution then execution:close() end
  return list.map(outputs, class.wrap)
end

---Runs the model on inputs given by name, and gives its outputs by name.
---@param named table<string, glnn.Tensor>
---@return table<string, glnn.Tensor>
function Model:run(named)
  local definition, outputs = model.execution(self).engine.definition, {}
  for index, output in ipairs(call(self, check.type("run: the inputs", named, "table"))) do
    outputs[definition.outputs[index].name] = output
  end
  return outputs
end

---Makes a runner, which shares the model's weights, has its own activations and state, and may outlive the model.
---@param options? glnn.RunnerOptions
---@return glnn.Runner
function Model:runner(options) return runner.new(model.execution(self), options) end

---The inputs for a look inside the model: by position, in one table by name, or zeros if none are given.
---@param engine glnn.Engine
---@param ... any
---@return glnn.DeviceArray[]
local function sample_inputs(engine, ...)
  local given = { ... }
  if #given == 1 and type(given[1]) == "table" and type(next(given[1])) == "string" then given = given[1] end
  if not next(given) and engine.known_inputs then
    given = list.map(
      engine.known_inputs,
      function(input) return create.zeros(input.shape, { dtype = input.dtype, context = engine.context }) end
    )
  end
  return on_device(engine, ports.accept_all(engine.definition.inputs, given))
end

---Times each kernel, and gives a list of rows that prints as a table. The model's recurrent state is left alone.
---@param ... glnn.Tensor # the inputs; by default zeros
---@return glnn.ProfileRow[]
function Model:profile(...)
  local engine = model.execution(self).engine
  local inputs = sample_inputs(engine, ...)
  return Execution.borrow(engine, function(execution) return profile.measure(execution, inputs) end)
end

---Lists the layers in the order that they run in.
---@return glnn.LayerDescription[]
function Model:layers() return inspection.layers(model.execution(self).engine) end

---Computes a tensor from inside the model, without changing its recurrent state.
---@param name string # of the tensor, or of the layer that gives it
---@param ... glnn.Tensor # the inputs
---@return glnn.Tensor
function Model:read(name, ...)
  local execution = model.execution(self)
  return inspection.read(execution, check.type("read: the name", name, "string"), sample_inputs(execution.engine, ...))
end

---Finds the first layer, or input, that holds a NaN.
---@param ... glnn.Tensor # the inputs
---@return glnn.LayerDescription? # with only the outputs that hold one
function Model:find_nan(...)
  local execution = model.execution(self)
  return inspection.find_nan(execution, sample_inputs(execution.engine, ...))
end

---Gives the shader of each dispatch of the latest plan, in a list that prints as their text.
---@param layer? string # only those that compute this layer
---@return glnn.Shader[]
function Model:glsl(layer) return inspection.shaders(model.execution(self), layer) end

---@class glnn.SaveOptions
---@field shapes? table<string|integer, integer[]> # fixes these inputs' open dimensions in the file
---@field sizes? table<string|integer, integer[]>[] # more shapes to serve, for a function that reads sizes as numbers
---@field binaries? boolean # adds this driver's programs and tuning, for the plans made so far

---Writes the model as a .glnn file, which loads on any device with glnn.core alone.
---@param path string
---@param options? glnn.SaveOptions
function Model:save(path, options)
  local execution = model.execution(self)
  identify.check_replaceable("save", check.type("save: the path", path, "string"), "glnn")
  options = check.options("save", options, { "shapes", "sizes", "binaries" })
  check.flag("save", "binaries", options.binaries, false)
  files.write(path, saving.encode(execution.engine, state_of(self).fields, options))
end

---Describes the latest plan: its operators, dispatches, programs, bytes and multiply-adds.
---@return glnn.ModelStats
function Model:stats() return statistics.of_model(model.execution(self)) end

---Returns the state that calls of the model have built up to its first contents.
function Model:reset() model.execution(self):reset() end

---Gives the tensor in which calls of the model keep a state. Writing it changes the state.
---@param which glnn.State
---@return glnn.Tensor
function Model:state(which) return model.execution(self):state_tensor(which) end

---Releases the model's device memory now, but for the weights that its runners still use.
function Model:close()
  local state = state_of(self)
  -- A call that is in progress closes it at its end.
  if state.execution and state.execution:cancel() then state.execution:close() end
  state.execution = nil
end

function metatable.__index(self, key)
  local state = state_of(self)
  -- A function with open inputs tells its outputs only at its first run.
  if key == "outputs" and state.execution and #state.fields.outputs == 0 then
    state.fields.outputs = ports.published(state.execution.engine.definition.outputs)
  end
  return Model[key] or state.fields[key]
end

function metatable.__newindex(_, key) errors.raise("a model's field %s cannot be assigned", check.describe(key)) end

function metatable.__call(self, ...) return list.unpack(call(self, { ... })) end

metatable.__close = Model.close

function metatable.__tostring(self)
  local state = state_of(self)
  if not state.execution then return "glnn.Model (closed)" end
  local lines, stats = { "glnn.Model" }, statistics.of_model(state.execution)
  for _, side in ipairs { "input", "output" } do
    for _, port in ipairs(state.fields[side .. "s"]) do
      local shape = port.shape and shapes.format(port.shape) or "?"
      lines[#lines + 1] = ("  %-6s  %s: %s %s"):format(side, port.name, shape, port.dtype or "?")
    end
  end
  local signatures = state.fields.signatures
  if #signatures > 1 then
    lines[#lines + 1] = ("  signatures: %s (choose with the option signature)"):format(table.concat(signatures, ", "))
  end
  local summary = "  %d operators in %d dispatches, %s M multiply-adds, %s MB of weights, %s MB of activations"
  local function millions(count) return ascii.decimal("%.1f", count / 1e6) end
  lines[#lines + 1] = #state.execution.stages.active == 0 and "  compiles at its first run"
    or summary:format(
      stats.operators,
      stats.dispatches,
      millions(stats.multiply_adds),
      millions(stats.weight_bytes),
      millions(stats.activation_bytes)
    )
  return table.concat(lines, "\n")
end

return model
