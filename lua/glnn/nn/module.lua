-- What all layers share, and the way to define a kind of layer.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local columns = require "glnn.base.columns"
local errors = require "glnn.base.errors"
local following = require "glnn.nn.following"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local load_weights = require "glnn.nn.loading"
local parameters = require "glnn.tensor.parameters"
local random = require "glnn.tensor.random"
local safetensors = require "glnn.files.safetensors"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"
local tree = require "glnn.nn.tree"

---A layer: calling it runs its `forward`. The tensors and layers in its fields, and in plain tables there, are its
---weights, unless the field's name starts with an underscore. In their names, places in lists count from 0.
---@class glnn.Module
---@field [any] any
---@overload fun(...: any): glnn.Tensor, ...
local Module = {}

local module = { methods = Module }

---@param layer any
---@return glnn.Member[]
local function tensors_of(layer)
  if not tree.fields[layer] then
    errors.raise("expected a layer, got %s; call its methods with a colon", check.describe(layer))
  end
  return tree.tensors(layer)
end

---@param named table<string, any>
---@param order string[]
---@return string
local function tabulate(named, order)
  local names = list.filter(order, function(name) return named[name] end)
  list.append(names, list.filter(list.keys(named), function(name) return not list.find(names, name) end))
  return table.concat(
    columns.align(list.map(names, function(name)
      local value = class.unwrap(named[name])
      return value and { name, shapes.format(value.shape), value.dtype } or { name, check.describe(named[name]), "" }
    end)),
    "\n"
  )
end

---Gives the layer's own tensors, by PyTorch's names. The table prints as a list of their shapes.
---@return table<string, glnn.Tensor>
function Module:state_dict()
  local named, order = {}, {}
  for index, member in ipairs(tensors_of(self)) do
    named[member.name] = member.item
    order[index] = member.name
  end
  return setmetatable(named, { __tostring = function() return tabulate(named, order) end })
end

---Lists the layer's tensors, each once, without the running statistics of its norms.
---@return glnn.Tensor[]
function Module:parameters()
  local found, seen = {}, {}
  for _, member in ipairs(tensors_of(self)) do
    local is_statistic = member.name:find "%f[%w_]running_mean$" or member.name:find "%f[%w_]running_var$"
    if not is_statistic and not seen[member.item] then found[#found + 1] = member.item end
    seen[member.item] = true
  end
  return found
end

---Replaces all the weights, or none if any is missing, extra or misshapen. Compiled models follow them.
---Their names are those of `state_dict`, or else those that the layer took them by from its Weights.
---@param source string|userdata|glnn.Weights|table<string, glnn.Tensor|table> # Weights, or whatever they take
---@param options? { strict: boolean? } # false allows missing and extra weights
---@return glnn.Module self
---@return { missing: string[], extra: string[] }? unmatched # only if it is not strict
function Module:load(source, options)
  local strict = check.flag("load", "strict", options, true)
  local unmatched = load_weights(tensors_of(self), source, strict)
  if strict then return self end
  return self, unmatched
end

---The same as load, by its name in PyTorch.
---@param source table<string, glnn.Tensor|table>
---@param options? { strict: boolean? }
---@return glnn.Module self
---@return { missing: string[], extra: string[] }? unmatched
function Module:load_state_dict(source, options) return Module.load(self, source, options) end

---Saves the weights as a safetensors file.
---@param path string
function Module:save(path) safetensors.save(path, Module.state_dict(self), { metadata = { format = "pt" } }) end

---Does nothing: a layer always infers, except while a trainer runs it.
---@return glnn.Module self
function Module:eval() return self end

---@class glnn.Scope
---@field paths? table<glnn.Module, string> # of each layer within the outermost one

---@param scope glnn.Scope
---@param name? string # the scope's, before the call
---@param layer glnn.Module
---@return any ...
local function end_call(scope, name, layer, ...)
  scope.name = name
  following.settle(layer) -- what its own `forward` has put in its fields outdates no plan
  return ...
end

---While a model is traced, operators take their layer's name, for profiles, `keep_fp32` and errors.
---@param layer glnn.Module
---@return any ...
local function call(layer, ...)
  local scope = tracing.scope()
  if not layer.forward then errors.raise("%s has no forward method", getmetatable(layer).__name) end
  if not scope then return layer:forward(...) end
  jobs.checkpoint()
  following.note_use(layer)
  scope.paths = scope.paths or {}
  if not scope.paths[layer] then
    scope.paths[layer] = getmetatable(layer).__name
    for _, member in ipairs(tree.walk(layer)) do
      scope.paths[member.item] = scope.paths[member.item] or member.name
    end
  end
  local outer = scope.name
  scope.name = scope.paths[layer]
  return end_call(scope, outer, layer, layer:forward(...))
end

---@param layer glnn.Module|function
---@return string
local function title(layer)
  if type(layer) == "function" then return "function" end
  return getmetatable(layer).__name .. (layer._arguments and ("(%s)"):format(layer._arguments) or "")
end

---@param layer glnn.Module
---@return string
local function describe(layer)
  local lines = { title(layer) }
  for _, member in ipairs(tree.walk(layer)) do
    if not class.unwrap(member.item) then
      lines[#lines + 1] = ("%s%s: %s"):format(("  "):rep(member.depth), member.own_name, title(member.item))
    end
  end
  return table.concat(lines, "\n")
end

local function set_field(layer, key, value)
  if type(key) == "string" then table.insert(tree.fields[layer], key) end
  following.note_field(layer, key, value)
  rawset(layer, key, value)
end

---Defines a kind of layer. Give it an `init` method, which sets its fields, and a `forward`; calling it makes a layer.
---@param name string
---@return table|fun(...: any): glnn.Module
function module.define(name)
  local kind = {}
  local function get_method(layer, key)
    following.note_use(layer)
    return kind[key]
  end
  local metatable = { __index = get_method, __newindex = set_field, __call = call, __tostring = describe }
  metatable.__name = check.type("Module: the name", name, "string")
  local function construct(_, ...)
    local layer = setmetatable({}, metatable)
    tree.fields[layer] = {}
    if kind.init then random.constantly(kind.init, layer, ...) end
    following.settle(layer)
    for _, member in ipairs(tree.members(layer, { [layer] = true })) do
      parameters.adopt(member.item)
    end
    return layer
  end
  return setmetatable(kind, { __index = Module, __call = construct, __name = name })
end

---A kind of layer that is a list of others.
---@param name string
---@return any
local function define_list(name)
  local kind = module.define(name)
  function kind:init(first, ...)
    local is_list = type(first) == "table" and not getmetatable(first)
    local layers, count = is_list and first or { first, ... }, 0
    for _ in pairs(layers) do
      count = count + 1
    end
    for index = 1, count do
      self:add(layers[index])
    end
  end
  function kind:add(layer)
    local metatable = getmetatable(layer)
    if
      not tree.fields[layer]
      and type(layer) ~= "function"
      and not (type(layer) == "userdata" and metatable.__call)
    then
      local hint = type(layer) == "table" and metatable and "; call a kind of layer to make one" or ""
      errors.raise("%s: item %d must be a layer or a function, got %s%s", name, #self + 1, check.describe(layer), hint)
    end
    self[#self + 1] = layer
    return self
  end
  kind.append = kind.add
  return kind
end

---Runs layers, or functions, each on the first result of the one before. `layer:add(next)` appends one.
---@type fun(layers?: (glnn.Module|function)[]): glnn.Module
module.Sequential = define_list "Sequential"

---Holds a list of layers, as a plain list in a field also does.
---@type fun(layers?: glnn.Module[]): glnn.Module
module.ModuleList = define_list "ModuleList"

---@diagnostic disable-next-line: inject-field
function module.Sequential:forward(...)
  local results = { ... }
  for index, layer in ipairs(self) do
    results = index == 1 and { layer(...) } or { layer(results[1]) }
  end
  return list.unpack(results)
end

return module
