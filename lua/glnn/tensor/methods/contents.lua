-- Reading and writing a tensor's contents.
local array = require "glnn.array"
local arrays = require "glnn.device.arrays"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local opaque = require "glnn.sizes.opaque"
local parameters = require "glnn.tensor.parameters"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

---@class glnn.Tensor
local Tensor = class.methods

---Gives the size of an axis or, without one, the shape. In a compiled function, the plan then serves only that size.
---@param axis? integer
---@return any
function Tensor:size(axis)
  local shape = class.value(self, "size").shape
  return axis and sizes.fix(shape[shapes.axis("size", axis, #shape)]) or self.shape
end

---Gives the size of an axis without fixing it. Methods take it as they take a number, but it never is one.
---@param axis integer
---@return glnn.OpenSize
function Tensor:open_size(axis) return opaque.wrap(self:bare_size(axis)) end

---Gives the sizes of all the axes, likewise.
---@return glnn.OpenSize[]
function Tensor:open_shape() return class.printable_shape(list.map(self:bare_shape(), opaque.wrap)) end

---Gives the number of axes.
---@return integer
function Tensor:dim() return #class.value(self, "dim").shape end

---Gives the number of elements.
---@return integer
function Tensor:numel() return sizes.fix(shapes.count(class.value(self, "numel").shape)) end

---Reads the elements back as nested lists.
---@return any
function Tensor:totable() return array.to_nested(tracing.read(self, "totable")) end

---The same as totable, by its name in PyTorch.
---@return any
function Tensor:tolist() return Tensor.totable(self) end

---Reads the elements back as little-endian bytes in C order.
---@return string
function Tensor:tobytes() return array.bytes(tracing.read(self, "tobytes")) end

---Reads back the only element.
---@return any # a number, or a boolean
function Tensor:item()
  if Tensor.numel(self) ~= 1 then
    errors.raise("item: expected one element, got a %s tensor", shapes.format(self.shape))
  end
  return array.to_list(tracing.read(self, "item"))[1]
end

---@param tensor glnn.Tensor
---@param what string
---@return glnn.DeviceArray
local function real_value(tensor, what)
  local value = class.value(tensor, what)
  if not value.buffer then
    errors.raise("%s: a constant, or a tensor made inside glnn.compile, has no memory of its own", what)
  end
  return value
end

---Gives the buffer that holds the tensor, and shares its memory.
---@return glnn.Buffer
function Tensor:buffer() return real_value(self, "buffer").buffer end

---@param value glnn.DeviceArray
---@param source any
---@return any # a host array or, for a tensor, contents of the same kind as `value`
local function contents_for(value, source)
  if not class.unwrap(source) then
    local is_bytes = type(source) == "string" or type(source) == "userdata"
    return is_bytes and create.checked_array("write", source, value.shape, value.dtype)
      or array.from_nested(source, value.dtype)
  end
  source = source:to(value.dtype)
  if value.buffer then return tracing.on_device(source, "write", value.context) end
  return tracing.is_constant(source) and class.value(source) or tracing.read(source, "write")
end

---Refuses a write that would not do what it seems to.
---@param tensor glnn.Tensor
local function check_writable(tensor)
  if (tracing.scope() or {}).records then
    errors.raise(
      "write: a compiled function cannot change a tensor; keep what lasts from run to run in a glnn.state, and make a "
        .. "changed copy with put"
    )
  end
  if (class.unwrap(tensor) or {}).is_unused_part then
    errors.raise(
      "write: a part of a tensor is a copy, so the whole would not change; use whole:write(part, axis, position), or "
        .. "clone the part first"
    )
  end
end

---Replaces the tensor's contents or, given an axis and a position, the part of them that `put` would.
---@param source any # bytes, nested or flat lists, or a tensor of the same shape
---@param axis? integer
---@param position? integer|glnn.Tensor
---@return glnn.Tensor self
function Tensor:write(source, axis, position)
  check_writable(self)
  local value = class.value(self, "write")
  if not (value.constant and value.is_parameter) then real_value(self, "write") end
  if axis ~= nil then
    return Tensor.write(self, self:put(axis, position --[[@as integer]], source --[[@as table]]))
  end
  local given = contents_for(value, source)
  local flat = not given.buffer and list.equal(given.shape, { shapes.count(value.shape) })
  if not flat and not list.equal(given.shape, value.shape) then
    errors.raise("write: expected %s, got %s", shapes.format(value.shape), shapes.format(given.shape))
  end
  if not value.buffer then
    parameters.replace(self, (given.constant and class.wrap(given) or create.constant(given)):reshape(value.shape))
    return self
  end
  parameters.note_write(value)
  if not given.buffer then
    arrays.write(value, given)
  else
    arrays.copy(value, given)
  end
  return self
end

local contents = {}

---A tensor's elements under another shape: a copy of its buffer, which needs no kernel, or else a node of the trace.
---@param tensor glnn.Tensor
---@param shape integer[]
---@return glnn.Tensor
function contents.copy(tensor, shape)
  local value, scope = class.value(tensor), tracing.scope()
  if not value.buffer or scope and scope.records then return tracing.apply("reshape", { tensor }, { shape = shape }) end
  return class.wrap(arrays.clone(value, shape))
end

---Makes a copy.
---@return glnn.Tensor
function Tensor:clone() return contents.copy(self, class.value(self, "clone").shape) end

return contents
