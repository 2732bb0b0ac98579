-- What every importer makes of a file: layers that read and write tensors by name.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local tracing = require "glnn.tensor.tracing"
local walk = require "glnn.base.walk"

local layers = {}

---Traces or runs one layer, and puts its results in the environment.
---@param layer glnn.SourceLayer
---@param environment glnn.Environment
function layers.run(layer, environment)
  local scope = assert(tracing.scope())
  scope.name = layer.name
  local succeeded, results = pcall(layer.build, environment)
  if not succeeded and not layer.operator then errors.rethrow(results) end
  if not succeeded then errors.reraise(results, ("in %s '%s'"):format(layer.operator, layer.name)) end
  for index, name in ipairs(layer.writes) do
    if name ~= "" then
      environment[name] = results[index]
        or errors.unsupported("output %d of %s '%s'", index, layer.operator, layer.name)
    end
  end
end

---The first name that a layer reads before the layer that writes it has run.
---@param ordered glnn.SourceLayer[]
---@param writer table<string, glnn.SourceLayer>
---@return string?
local function first_early_read(ordered, writer)
  local has_run = {}
  for _, layer in ipairs(ordered) do
    for _, name in ipairs(layer.reads) do
      if writer[name] and not has_run[writer[name]] then return name end
    end
    has_run[layer] = true
  end
end

---Orders layers so that each follows those that it reads, keeping the file's order where that works, and drops those
---that no output needs. A dangling name or a cycle is refused.
---@param unordered glnn.SourceLayer[]
---@param is_given fun(name: string): any # whether a name is an input, a constant or a state
---@param outputs string[]
---@return glnn.SourceLayer[]
function layers.order(unordered, is_given, outputs)
  local writer = {}
  for _, layer in ipairs(unordered) do
    for _, name in ipairs(layer.writes) do
      if name ~= "" then
        if writer[name] or is_given(name) then errors.raise("the model defines '%s' twice", name) end
        writer[name] = layer
      end
    end
  end
  local function writers_of(names)
    local computed = list.filter(names, function(name) return name ~= "" and not is_given(name) end)
    return list.map(
      computed,
      function(name) return writer[name] or errors.raise("the model never defines '%s'", name) end
    )
  end
  local ordered, uses = walk(writers_of(outputs), function(layer) return writers_of(layer.reads) end)

  local as_given = list.filter(unordered, function(layer) return uses[layer] end)
  if not first_early_read(as_given, writer) then return as_given end
  local name = first_early_read(ordered, writer)
  if name then errors.raise("the model has a cycle through '%s'", name) end
  return ordered
end

return layers
