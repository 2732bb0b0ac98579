-- The ways to make a tensor.
local array = require "glnn.array"
local arrays = require "glnn.device.arrays"
local capacity = require "glnn.device.capacity"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local contexts = require "glnn.device.contexts"
local core = require "glnn.core"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local storage = require "glnn.device.storage"
local tracing = require "glnn.tensor.tracing"

local compile = lazy.require "glnn.compile"
local ops = lazy.require "glnn.ops"

local create = {}

---@alias glnn.TensorOptions glnn.Dtype|{ dtype: glnn.Dtype?, context: glnn.Context? }

---@param what string
---@param options? glnn.TensorOptions
---@param known? string[]
---@return glnn.Dtype
---@return table options
function create.options(what, options, known)
  options =
    check.options(what, type(options) == "string" and { dtype = options } or options, known or { "dtype", "context" })
  return dtypes.check(options.dtype or "float32"), options
end

---A tensor that stays on the host until an operator needs it, and that folds while tracing.
---@param host glnn.Array
---@return glnn.Tensor
function create.constant(host) return class.wrap(ops.constant(host)) end

---A constant from a flat list of numbers. With open sizes among them, it is made for each run's sizes.
---@param numbers (number|boolean|glnn.OpenSize)[]
---@param dtype glnn.Dtype
---@param shape? integer[] # by default, that of a list
---@return glnn.Tensor
function create.numbers(numbers, dtype, shape)
  shape = shape or { #numbers }
  if sizes.any_open(numbers) then
    return tracing.apply("numbers", {}, { shape = shape, dtype = dtype, values = numbers })
  end
  return create.constant(array.from_list(numbers, shape, dtype))
end

---A tensor that a function of sizes lists the elements of: once, or for each run's sizes if any is open.
---@param shape glnn.Size[]
---@param dtype glnn.Dtype
---@param make fun(...: any): number[] # given plain numbers
---@param ... any # its arguments: sizes and plain data
---@return glnn.Tensor
function create.tabulated(shape, dtype, make, ...)
  local attributes = { shape = shapes.check("a table", shape), dtype = dtype, make = make, arguments = { ... } }
  attributes = sizes.replace(attributes, sizes.simplest)
  if sizes.any_open(attributes) then return tracing.apply("table", {}, attributes) end
  return create.numbers(make(list.unpack(attributes.arguments)), dtype, attributes.shape)
end

---Refuses a tensor that the device has no room for, before the host spends memory on it.
---@param what string
---@param shape integer[]
---@param dtype glnn.Dtype
---@param context? glnn.Context
function create.check_room(what, shape, dtype, context)
  local scope = tracing.scope()
  capacity.check(what, shape, dtype, contexts.resolve(context or scope and scope.context))
end

---A tensor on the device or, while tracing, a constant.
---@param host glnn.Array
---@param context? glnn.Context
---@return glnn.Tensor
function create.from_array(host, context)
  shapes.check_limits("a tensor", host.shape)
  if tracing.scope() and not context then return create.constant(host) end
  return class.wrap(arrays.upload(contexts.resolve(context), host))
end

---Makes a tensor from a number or from nested lists of numbers.
---@param data table|number|boolean
---@param options? glnn.TensorOptions # float32 by default, or bool for booleans
---@return glnn.Tensor
function create.tensor(data, options)
  local dtype, given = create.options("tensor", options)
  local first = data
  for _ = 1, shapes.MOST_AXES do
    if type(first) == "table" then first = first[1] end
  end
  return create.from_array(
    array.from_nested(data, not given.dtype and type(first) == "boolean" and "bool" or dtype),
    given.context
  )
end

---Makes a tensor with one value everywhere.
---@param shape integer[]
---@param value number|boolean
---@param options? glnn.TensorOptions
---@return glnn.Tensor
function create.full(shape, value, options)
  local dtype, given = create.options("full", options)
  shape = shapes.check("full", shape)
  local filled = tracing.apply("expand", { create.numbers({ value }, dtype, {}) }, { shape = shape })
  if tracing.scope() and not given.context or not tracing.is_constant(filled) then return filled end
  return create.from_array(compile.evaluate(class.value(filled), contexts.resolve(given.context)), given.context)
end

---A shape comes as one list or, as in PyTorch, size by size.
---@return integer[] shape
---@return any options
function create.shape_and_options(...)
  if not sizes.is_size((...)) then return ... end
  local shape = { ... }
  if sizes.is_size(shape[#shape]) then return shape, nil end
  return shape, table.remove(shape)
end

local function filled_with(value, shape, options) return create.full(shape, value, options) end

---Makes a tensor of zeros.
---@param shape integer[]|integer # a list, or the sizes one by one
---@param ... glnn.TensorOptions|integer
---@return glnn.Tensor
function create.zeros(shape, ...) return filled_with(0, create.shape_and_options(shape, ...)) end

---Makes a tensor of ones.
---@param shape integer[]|integer # a list, or the sizes one by one
---@param ... glnn.TensorOptions|integer
---@return glnn.Tensor
function create.ones(shape, ...) return filled_with(1, create.shape_and_options(shape, ...)) end

local LONG_COUNT = 1048576

---An operator rather than an array, so that a saved graph need not hold its elements.
---@return glnn.Tensor
local function counted(count, start, step, dtype)
  return tracing.apply("arange", {}, { shape = { sizes.for_shape(count) }, dtype = dtype, start = start, step = step })
end

---The int32 constant 0, 1, 2, ... A long one is the sum of two short ones, so it takes no memory unless a plan fits.
---@param count integer
---@return glnn.Tensor
function create.counting(count)
  if sizes.is_open(count) or count <= LONG_COUNT then return counted(count, 0, 1, "int32") end
  local rows = counted(shapes.pieces(count, LONG_COUNT), 0, LONG_COUNT, "int32")
  return (rows:unsqueeze(2) + create.counting(LONG_COUNT)):flatten():narrow(1, 1, count)
end

---Makes a list of numbers from `start` (0 if only one number is given) up to, but without, `stop`.
---@param start number
---@param stop? number|glnn.TensorOptions
---@param step? number|glnn.TensorOptions # 1 by default
---@param options? glnn.TensorOptions
---@return glnn.Tensor
function create.arange(start, stop, step, options)
  if not sizes.is_size(stop) then
    if not sizes.is_size(start) then check.type("arange: the end", start, "number") end
    return create.arange(0, start, 1, stop --[[@as glnn.TensorOptions]])
  end
  if not sizes.is_size(step) then
    return create.arange(start, stop, 1, step --[[@as glnn.TensorOptions]] or options)
  end
  local dtype, given = create.options("arange", options)
  start, stop, step = sizes.simplest(start), sizes.simplest(stop), sizes.fix(step)
  if sizes.any_open { start, stop } and step ~= 0 then
    return counted(sizes.max(-sizes.quotient(start - stop, step), 0), start, step, dtype)
  end
  local steps = (stop - check.type("arange: the start", start, "number")) / step
  if step == 0 or steps ~= steps then errors.raise("arange: steps of %g never get from %g to %g", step, start, stop) end
  shapes.check_limits("arange", { steps })
  local count = math.ceil(math.max(steps, 0))
  if not tracing.scope() or given.context then
    create.check_room("arange", { count }, dtype, given.context)
    return create.from_array(array.arange(count, start, step, dtype), given.context)
  end
  if count <= LONG_COUNT then return counted(count, start, step, dtype) end
  return (create.counting(count):to "float64" * step + start):to(dtype)
end

---Makes a list of `count` evenly spaced numbers from `first` to `last`.
---@param first number
---@param last number
---@param count integer
---@param options? glnn.TensorOptions
---@return glnn.Tensor
function create.linspace(first, last, count, options)
  local dtype, given = create.options("linspace", options)
  count = shapes.check("linspace", { check.whole("linspace: the count", count, 0) })[1]
  local span = check.type("linspace: the last", last, "number") - check.type("linspace: the first", first, "number")
  return create.from_array(
    array.convert(array.arange(count, first, span / math.max(count - 1, 1), "float64"), dtype),
    given.context
  )
end

---Makes an identity matrix.
---@param size integer
---@param options? glnn.TensorOptions
---@return glnn.Tensor
function create.eye(size, options)
  local dtype, given = create.options("eye", options)
  size = shapes.check("eye", { check.whole("eye: the size", size, 0), size })[1]
  create.check_room("eye", { size, size }, dtype, given.context)
  local places = array.arange(size, 0, 1, "int32")
  return create.from_array(array.map("eq", dtype, array.reshape(places, { size, 1 }), places), given.context)
end

---@param what string
---@param tensor glnn.Tensor
---@param options? glnn.TensorOptions|glnn.RandomOptions
---@return integer[] shape
---@return table options
function create.like(what, tensor, options)
  local value = class.value(tensor, what)
  local _, given = create.options(what, options, { "dtype", "context", what:find "^rand" and "seed" or nil })
  local context = given.context or not tracing.scope() and value.context or nil
  return value.shape, { dtype = given.dtype or value.dtype, context = context, seed = given.seed }
end

---Makes a tensor of zeros with another's shape, dtype and context.
---@param tensor glnn.Tensor
---@param options? glnn.TensorOptions
---@return glnn.Tensor
function create.zeros_like(tensor, options) return filled_with(0, create.like("zeros_like", tensor, options)) end

---Makes a tensor of ones with another's shape, dtype and context.
---@param tensor glnn.Tensor
---@param options? glnn.TensorOptions
---@return glnn.Tensor
function create.ones_like(tensor, options) return filled_with(1, create.like("ones_like", tensor, options)) end

---Makes a tensor of one value with another's shape, dtype and context.
---@param tensor glnn.Tensor
---@param value number|boolean
---@param options? glnn.TensorOptions
---@return glnn.Tensor
function create.full_like(tensor, value, options)
  local shape, given = create.like("full_like", tensor, options)
  return create.full(shape, value, given)
end

---An array over bytes that must be exactly its size.
---@param what string
---@param bytes string
---@param shape integer[]
---@param dtype glnn.Dtype
---@return glnn.Array
function create.checked_array(what, bytes, shape, dtype)
  local size = shapes.count(shape) * dtypes.facts[dtype].size
  bytes = check.bytes(what .. ": the bytes", bytes)
  if #bytes ~= size then
    errors.raise("%s: a %s %s tensor takes %d bytes, got %d", what, shapes.format(shape), dtype, size, #bytes)
  end
  return { dtype = dtype, shape = shape, bytes = bytes }
end

---Makes a tensor from little-endian bytes in C order.
---@param bytes string
---@param shape integer[]
---@param options? glnn.TensorOptions
---@return glnn.Tensor
function create.frombytes(bytes, shape, options)
  local dtype, given = create.options("frombytes", options)
  return create.from_array(
    create.checked_array("frombytes", bytes, shapes.check("frombytes", shape), dtype),
    given.context
  )
end

---Makes a tensor that shares a buffer's memory.
---@param buffer glnn.Buffer
---@param shape integer[]
---@param dtype? glnn.Dtype
---@return glnn.Tensor
function create.frombuffer(buffer, shape, dtype)
  if core.type(buffer) ~= "buffer" then
    errors.raise("frombuffer: expected a buffer, got %s", check.describe(buffer))
  end
  local value = { shape = shapes.check("frombuffer", shape), dtype = dtypes.check(dtype or "float32") }
  local device, size = dtypes.facts[value.dtype].device, storage.dense_bytes(value.shape, value.dtype)
  if device ~= value.dtype then
    errors.unsupported("dtype %s in frombuffer: the device holds it as %s", dtype, device)
  end
  if buffer:size() < size then
    errors.raise("frombuffer: a %s %s tensor takes %d bytes, got %d", shapes.format(shape), device, size, buffer:size())
  end
  value.buffer, value.context, value.borrowed = buffer, buffer:context(), true
  return class.wrap(value)
end

return create
