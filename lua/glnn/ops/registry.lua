-- The operator set, and the values that operators make of one another.
local array = require "glnn.array"
local core = require "glnn.core"
local expressions = require "glnn.sizes.expressions"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local walk = require "glnn.base.walk"

local registry = {}

---A node of a graph: the result of an operator, an input, or a host array.
---@class glnn.Value
---@field shape glnn.Size[]
---@field dtype glnn.Dtype
---@field operator glnn.Operator # nil for an input or an array
---@field inputs glnn.Value[]
---@field attributes table # plain data
---@field name? string # of the layer that it belongs to
---@field constant? boolean # it depends on no input and no open size; without an array, it is computed when needed
---@field array? glnn.Array
---@field origin? table # the operator, inputs and attributes to save it as, which hold for every size
---@field key? string
---@field scope? glnn.Scope # the trace that a placeholder belongs to

---An operator has `glsl`, `restride`, `lower` or `tabulated`, or else `expand` always replaces it.
---@class glnn.Operator
---@field name? string
---@field infer fun(attributes: table, ...: glnn.Value): integer[], glnn.Dtype
---@field fold? fun(value: glnn.Value, ...: glnn.Array): glnn.Array? # computes a constant on the host
---@field expand? fun(value: glnn.Value, ...: glnn.Value): glnn.Value? # the same result from simpler operators
---@field permuted? fun(attributes: table, order: integer[]): table # its attributes if it ran before a permutation
---@field leading? integer # how many inputs that permutation applies to; by default all
---@field glsl? fun(value: glnn.Value): glnn.Expression # element-wise: fits any kernel's epilogue
---@field restride? fun(view: glnn.View, value: glnn.Value): glnn.View? # a view, which needs no kernel
---@field lower? fun(schedule: glnn.Schedule, value: glnn.Value, target: glnn.Target, ...: glnn.View)
---@field tabulated? boolean # it has no inputs, and `fold` makes it on the host for each run's sizes
---@field region? boolean # it has a body, and several results
---@field sized? string[] # the attributes that are lists of sizes, which an eager plan leaves open
---@field packed? boolean # its kernel reads and writes whole slices only
---@field exact? integer # this input keeps its 32 bits in a half-precision model
---@field encoded? integer # `lower` takes this input as the constant that it is, and stores it in its encoding
---@field stream? fun(value: glnn.Value, evaluate: glnn.Evaluate, write: fun(bytes: string)) # a constant, in pieces
---@field embedded? fun(value: glnn.Value): glnn.Value # the same constant, for a file that must not name another
---@field dense? boolean # its kernel writes a buffer of 32-bit elements in order
---@field in_place? boolean # its kernel changes part of a dense buffer, which may be its first input
---@field final? boolean # its kernel has no epilogue
---@field live? boolean # it reaches a user's texture, so it is never constant and cannot be saved
---@field effect? boolean # it has no result, and runs after everything else
---@field can_fault? fun(value: glnn.Value): boolean # its GLSL reports faults, which takes a binding
---@field multiply_adds? fun(value: glnn.Value, ...: glnn.Value): integer
---@field gradient? fun(node: glnn.TracedNode, gradient: glnn.Tensor, ...: glnn.Tensor): ... # see glnn.TracedNode
---@field composition? fun(node: glnn.TracedNode, ...: glnn.Tensor): glnn.Tensor # to take a gradient through
---@field saved? glnn.SavedForm # without one, no file holds it, and the compiler is free to change its meaning

---What an operator's rule for gradients is given, before the gradient of its result and its inputs. The rule gives a
---gradient for each input: nil for none, and any shape that broadcasts with the input's. It is written in tensor
---methods, so that it has gradients too.
---@class glnn.TracedNode
---@field result glnn.Tensor
---@field attributes table
---@field needs boolean[] # which inputs' gradients are wanted
---@field apply fun(name: string, inputs: glnn.Tensor[], attributes: table?): glnn.Tensor # records an operator

---How a .glnn file holds an operator, as docs/file-format.md promises. An operator trusts the tensor layer to have
---checked its inputs and attributes; for a file, these checks stand in its place.
---@class glnn.SavedForm
---@field inputs? integer # how many; by default, `least_inputs` or more
---@field least_inputs? integer # 1 by default
---@field attributes? table<string, glnn.SchemaRule>|fun(rank: integer): table<string, glnn.SchemaRule> # a function
---gets the first input's rank; nil if the operator checks its own
---@field fits? fun(attributes: table, ...: glnn.Value): any # whether the attributes and inputs go together

---@class glnn.Expression
---@field text string # of the vectors a, b, c, ..., one for each input
---@field dtype glnn.Dtype # the inputs are converted to it
---@field declarations? string
---@field checks? (string|false)[] # for each input, a function that it first goes through, which may report a fault
---@field cancels? boolean # a driver would fold it if its two inputs had a term in common

---@type table<string, glnn.Operator>
registry.operators = {}

---Constants up to this size, such as shapes, are computed at once and kept. Larger ones are computed when they are
---uploaded and then dropped, so that a model never holds its weights twice.
registry.SMALL = 256

local NONE = {}

---@param name string
---@param operator glnn.Operator
function registry.define(name, operator)
  assert(not registry.operators[name], name)
  operator.name = name
  registry.operators[name] = operator
end

---The `can_fault` of an operator that can whatever its inputs are.
function registry.always() return true end

---@param value glnn.Value
---@return boolean
function registry.can_fault(value) return value.operator.can_fault ~= nil and value.operator.can_fault(value) end

---@param shape integer[]
---@param dtype glnn.Dtype
---@return glnn.Value
function registry.leaf(shape, dtype)
  local value = { shape = shape, dtype = dtype, inputs = NONE, attributes = NONE }
  return value
end

---@param host glnn.Array
---@return glnn.Value
function registry.constant(host)
  local value = registry.leaf(host.shape, host.dtype)
  value.constant = true
  value.array = host
  return value
end

---@param number number|boolean
---@param dtype glnn.Dtype
---@return glnn.Value
function registry.scalar(number, dtype) return registry.constant(array.from_list({ number }, {}, dtype)) end

---@param value glnn.Value
---@param operator_name string
---@return boolean
function registry.is(value, operator_name)
  return not value.constant and value.operator ~= nil and value.operator.name == operator_name
end

---@param value glnn.Value
---@return number? # if it is known to be just one
function registry.number_of(value)
  return value.array and shapes.count(value.shape) == 1 and array.to_list(value.array)[1] or nil
end

---@param value glnn.Value
---@param number number
---@return boolean
function registry.is_number(value, number) return registry.number_of(value) == number end

---@param value glnn.Value
---@return glnn.Array?
local function fold_at_once(value)
  local count = shapes.count(value.shape)
  if count == 0 and not sizes.any_open(value.shape) then
    return { dtype = value.dtype, shape = value.shape, bytes = "" }
  end
  if not (value.constant and value.operator.fold and count <= registry.SMALL) then return nil end
  if not list.all(value.inputs, function(input) return input.array end) then return nil end
  return value.operator.fold(value, list.unpack(list.map(value.inputs, function(input) return input.array end)))
end

---The result of an operator. Nothing runs, except on small constants.
---@param name string
---@param inputs glnn.Value[]
---@param attributes? table
---@return glnn.Value
function registry.record(name, inputs, attributes)
  local operator = assert(registry.operators[name], name)
  attributes = attributes or NONE
  local shape, dtype = operator.infer(attributes, list.unpack(inputs))
  shape = sizes.replace(shape, sizes.for_shape)
  shapes.check_limits(name, shape)
  local value = { shape = shape, dtype = dtype, operator = operator, inputs = inputs, attributes = attributes }
  if not (operator.live or operator.region) and list.all(inputs, function(input) return input.constant end) then
    value.attributes = sizes.replace(attributes, sizes.simplest)
    value.constant = not sizes.any_open(value.attributes)
  end
  local folded = fold_at_once(value)
  if not folded then return value end
  local constant = registry.constant(folded)
  constant.origin = value.constant and value or nil
  return constant
end

---Plain data as text that is equal only for equal data.
---@param data any
---@return string
function registry.describe(data)
  if type(data) == "number" or sizes.is_open(data) then return expressions.key(data) end
  if type(data) ~= "table" or data.is_region then
    return type(data) == "string" and ("%q"):format(data) or tostring(data)
  end
  if #data > 0 then return "{" .. table.concat(list.map(data, registry.describe), ",") .. "}" end
  local fields = list.map(list.keys(data), function(key) return key .. "=" .. registry.describe(data[key]) end)
  return "{" .. table.concat(fields, ",") .. "}"
end

---@param value glnn.Value # whose inputs have their keys
---@return string
local function hash(value)
  local origin = value.operator and value.operator.name .. registry.describe(value.attributes)
    or value.dtype .. shapes.format(value.shape) .. core.hash(array.bytes(value.array))
  return core.hash(origin .. table.concat(list.map(value.inputs, registry.key)))
end

local function unnamed_inputs(value) return not value.key and value.inputs or nil end

---Names a constant by its contents or by how it is computed, so that every trace finds the same weights.
---@param root glnn.Value
---@return string
function registry.key(root)
  if root.key then return root.key end
  for _, value in ipairs((walk({ root }, unnamed_inputs))) do
    value.key = hash(value)
  end
  return root.key
end

return registry
