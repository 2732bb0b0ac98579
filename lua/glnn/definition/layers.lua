-- What every importer makes of a file: layers that read and write tensors by name.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local tracing = require "glnn.tensor.tracing"

local layers = {}

---Traces or runs one layer, and puts its results in the environment.
---@param layer glnn.SourceLayer
---@param environment glnn.Environment
function layers.run(layer, environment)
  local scope = assert(tracing.scope())
  scope.name = layer.name
  local succeeded, results = pcall(layer.build, environment)
  if not succeeded and not layer.operator then error(results, 0) end
  if not succeeded then errors.reraise(results, ("in %s '%s'"):format(layer.operator, layer.name)) end
  for index, name in ipairs(layer.writes) do
    if name ~= "" then
      environment[name] = results[index]
        or errors.unsupported("output %d of %s '%s'", index, layer.operator, layer.name)
    end
  end
end

---Orders layers so that each follows those that it reads, keeping the file's order where that works, and drops those
---that no output needs. A dangling name or a cycle is refused.
---@param unordered glnn.SourceLayer[]
---@param is_given fun(name: string): any # whether a name is an input, a constant or a state
---@param outputs string[]
---@return glnn.SourceLayer[]
function layers.order(unordered, is_given, outputs)
  local writer, ordered, visited = {}, {}, {}
  for _, layer in ipairs(unordered) do
    for _, name in ipairs(layer.writes) do
      if name ~= "" and (writer[name] or is_given(name)) then errors.raise("the model defines '%s' twice", name) end
      writer[name] = layer
    end
  end
  local stack = { { reads = outputs } }
  while #stack > 0 do
    local layer = stack[#stack]
    visited[layer] = (visited[layer] or 0) + 1
    local name = layer.reads[visited[layer]]
    local source = name
      and name ~= ""
      and not is_given(name)
      and (writer[name] or errors.raise("the model never defines '%s'", name))
    if not name then
      ordered[#ordered + 1] = table.remove(stack)
    elseif source and not visited[source] then
      stack[#stack + 1] = source
    elseif source and visited[source] <= #source.reads then
      errors.raise("the model has a cycle through '%s'", name)
    end
  end
  ordered[#ordered] = nil

  local kept, defined = list.filter(unordered, function(layer) return visited[layer] end), {}
  for _, layer in ipairs(kept) do
    local function is_ready(name) return name == "" or defined[writer[name]] or is_given(name) end
    if not list.all(layer.reads, is_ready) then return ordered end
    defined[layer] = true
  end
  return kept
end

return layers
