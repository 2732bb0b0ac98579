-- A model's inputs and outputs: finding one, and checking what is given for it.
local array = require "glnn.array"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local record = require "glnn.base.record"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local ports = {}

---@param among glnn.Port[]
---@return string
function ports.names(among)
  return table.concat(list.map(among, function(port) return check.describe(port.name) end), ", ")
end

---@param among glnn.Port[]
---@param key string|integer # a name or a position
---@return integer?
function ports.find(among, key)
  for index, port in ipairs(among) do
    if port.name == key or index == key then return index end
  end
end

---@param declared integer[]
---@param shape integer[]
---@return boolean
local function allows(declared, shape)
  for axis, size in ipairs(declared) do
    if size ~= -1 and not sizes.equal(size, shape[axis]) then return false end
  end
  return #declared == #shape
end

---@param port glnn.Port
---@param shape integer[]
function ports.check_shape(port, shape)
  if port.shape and not allows(port.shape, shape) then
    errors.raise("'%s' must have shape %s, got %s", port.name, shapes.format(port.shape), shapes.format(shape))
  end
end

---Copies of the inputs, with the shapes that the option `shapes` gives them.
---@param inputs glnn.Port[]
---@param given table<string|integer, integer[]>
---@return glnn.Port[]
function ports.with_shapes(inputs, given)
  local shaped = list.slice(inputs)
  for key, shape in pairs(check.type("shapes", given, "table")) do
    local index = ports.find(inputs, key)
      or errors.raise("shapes: no input is %s (there are %s)", check.describe(key), ports.names(inputs))
    shaped[index] = list.copy(inputs[index])
    shaped[index].shape = shapes.check("shapes", shape)
    ports.check_shape(inputs[index], shaped[index].shape)
  end
  return shaped
end

---@param inputs glnn.Port[]
---@return boolean
function ports.are_fixed(inputs)
  return list.all(inputs, function(port) return port.dtype and port.shape and not list.find(port.shape, -1) end)
end

---The tensor for an input, which may also be given as a number or as nested lists.
---@param port glnn.Port
---@param given any
---@return glnn.Tensor
function ports.accept(port, given)
  if given == nil then errors.raise("the model's input '%s' is missing", port.name) end
  local plain = type(given) == "table" or type(given) == "number" or type(given) == "boolean"
  local tensor = plain and create.constant(array.from_nested(given, port.dtype)) or given
  local value = class.value(tensor, port.name)
  ports.check_shape(port, value.shape)
  if port.dtype and value.dtype ~= port.dtype then
    local remedy = port.quantization and "glnn.quantize" or "to"
    errors.raise("'%s' must be %s, got %s (convert it with %s)", port.name, port.dtype, value.dtype, remedy)
  end
  return tensor
end

---The tensors for all of a model's inputs.
---@param inputs glnn.Port[]
---@param given table<string|integer, any> # by name or by position
---@return glnn.Tensor[]
function ports.accept_all(inputs, given)
  local ordered = {}
  for key, input in pairs(given) do
    local index = ports.find(inputs, key)
    if not index and type(key) == "number" then
      local is_transform = type(input) == "table" and input.scale_x
      local hint = is_transform and "; to_tensor also gives a transform, so put the call in brackets" or ""
      errors.raise(
        "the model takes %d input%s (%s), got %d%s",
        #inputs,
        #inputs == 1 and "" or "s",
        ports.names(inputs),
        math.max(#given, key),
        hint
      )
    end
    index = index or errors.raise("the model has no input %s (it has %s)", check.describe(key), ports.names(inputs))
    ordered[index] = input
  end
  return list.map(inputs, function(port, index) return ports.accept(port, ordered[index]) end)
end

---A copy of ports for the user, who may change it freely.
---@param among glnn.Port[]
---@return glnn.Port[]
function ports.published(among)
  local copies = list.map(among, function(port)
    local given = port.quantization
    return {
      name = port.name,
      dtype = port.dtype,
      shape = port.shape and class.printable_shape(port.shape),
      quantization = given
        and { scale = given.scale, zero_point = given.zero_point, axis = given.axis, dtype = port.dtype },
      labels = port.labels,
      role = port.role,
      classes = port.classes,
      least_score = port.least_score,
      activation = port.activation,
      unapplied = port.unapplied,
      mean = port.mean,
      std = port.std,
    }
  end)
  return record.rows(copies, { "name", "shape", "dtype" })
end

return ports
