-- Models from functions of tensors.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local load = require "glnn.model.load"
local model = require "glnn.model.model"
local opaque = require "glnn.sizes.opaque"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local ports = lazy.require "glnn.definition.ports"

local compose = {}

---@param given any # a shape, a tensor, or { name, shape, dtype } by position or by key
---@param index integer
---@return glnn.Port
local function input_port(given, index)
  if class.unwrap(given) then given = { shape = given.shape, dtype = given.dtype } end
  check.type("compile: an input", given, "table")
  if type(given[1]) == "string" then
    given = { name = given[1], shape = given[2], dtype = given[3] }
  elseif given.shape == nil then
    given = { shape = given }
  end
  return {
    name = check.type("compile: an input's name", given.name or ("input%d"):format(index), "string"),
    shape = shapes.check("compile", given.shape, -1),
    dtype = dtypes.check(given.dtype or "float32"),
  }
end

---A function's results in one list. Each is a tensor or a list of them.
---@param succeeded boolean
---@param ... any
---@return glnn.Tensor[]
local function flatten_results(succeeded, ...)
  if not succeeded then errors.reraise_from_user((...)) end
  local results = {}
  for index, result in ipairs(check.list("compile: what the function returns", { ... })) do
    local is_list = type(result) == "table" and not opaque.is(result)
    local what = ("compile: result %d of the function"):format(index)
    list.append(results, is_list and check.list(what, result) or { result })
  end
  return results
end

---The one layer of a composed model. Its first trace tells how many outputs there are.
---@param body function|table
---@param definition glnn.Definition
---@param names? string[]
---@return glnn.SourceLayer
local function function_layer(body, definition, names)
  local layer = { name = "function", writes = {} }
  layer.reads = list.map(definition.inputs, function(port) return port.name end)

  local function declare_outputs(count)
    for index = 1, count do
      local name =
        check.type("compile: an output's name", names and names[index] or ("output%d"):format(index), "string")
      if ports.find(definition.inputs, name) or list.find(layer.writes, name) then
        errors.raise("compile: '%s' names two things", name)
      end
      layer.writes[index] = name
      definition.outputs[index] = { name = name }
    end
  end
  if names then declare_outputs(#names) end

  function layer.build(environment)
    local results = flatten_results(pcall(body --[[@as function]], list.unpack(list.pick(environment, layer.reads))))
    local scope = assert(tracing.scope())
    if #results == 0 and not scope.effects and not (scope.states and scope.states.written[1]) then
      errors.raise("compile: the function must return tensors")
    end
    if #layer.writes == 0 then declare_outputs(#results) end
    if #results ~= #layer.writes then
      errors.raise("compile: expected %d outputs, but the function gave %d", #layer.writes, #results)
    end
    return results
  end
  return layer
end

---Compiles a function that reads some of the weights of another, and keeps one copy of those on the device.
---@param other? glnn.Model # a compiled function, in the same context
---@param body function|table
---@param inputs (any[]|glnn.Port|glnn.Tensor)[]
---@param options? glnn.ModelOptions
---@return glnn.Model
function compose.compile_beside(other, body, inputs, options)
  options = model.options("compile", options, list.join(model.OPTIONS, { "outputs", "pure" }))
  check.callable("compile", body)
  local definition = { kind = "function", outputs = {}, constants = {} }
  definition.weights = other and model.execution(other).engine.weights
  definition.inputs = list.map(check.list("compile: the inputs", inputs), input_port)
  for index, port in ipairs(definition.inputs) do
    if ports.find(definition.inputs, port.name) ~= index then
      errors.raise("compile: '%s' names two inputs", port.name)
    end
  end
  local names = options.outputs
  if names ~= nil then check.list("compile: outputs", names) end
  definition.layers = { function_layer(body, definition, names) }
  return model.new(definition, options)
end

---Turns a function of tensors into a model. It is called with placeholders, once for each plan.
---@param body function|table # or anything callable, such as a layer
---@param inputs (any[]|glnn.Port|glnn.Tensor)[] # each a shape, in which -1 is open, or a { name, shape, dtype }
---@param options? glnn.ModelOptions
---@return glnn.Model
function compose.compile(body, inputs, options) return compose.compile_beside(nil, body, inputs, options) end

---Starts to compile a function, as a job whose result is the model.
---@param body function|table
---@param inputs (integer[]|glnn.Port|glnn.Tensor)[]
---@param options? glnn.ModelOptions
---@return glnn.Job
function compose.compile_async(body, inputs, options) return load.job(compose.compile, body, inputs, options) end

return compose
