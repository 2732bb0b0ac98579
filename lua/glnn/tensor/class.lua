-- The Tensor type: a userdata around a graph's value or a device's array. The files of methods/ give it its methods.
local check = require "glnn.base.check"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local opaque = require "glnn.sizes.opaque"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local verdicts = require "glnn.device.verdicts"

---@class glnn.Tensor
---@field shape integer[] # a copy, which prints and compares by value; reading it fixes open sizes
---@field dtype glnn.Dtype
---@field context glnn.Context
---@field ndim integer
---@field T glnn.Tensor # with its axes reversed
---@field mT glnn.Tensor # with its last two axes swapped
---@field bare_size fun(self: glnn.Tensor, axis: integer): glnn.Size # not public
---@field bare_shape fun(self: glnn.Tensor): glnn.Size[] # not public
---@field positions fun(self: glnn.Tensor, axis: integer): glnn.Tensor # not public; as addressing.positions
---@field new_zeros fun(self: glnn.Tensor, shape: glnn.Size[]): glnn.Tensor # not public; in float32
---@field pad_axes fun(self: glnn.Tensor, before: glnn.Size[], after: glnn.Size[]): glnn.Tensor # not public
---@field attend_by_products fun(self: glnn.Tensor, ...: any): glnn.Tensor # not public
---@field subscript fun(self: glnn.Tensor, entries: table): glnn.Tensor # not public
---@operator add(glnn.Operand): glnn.Tensor
---@operator sub(glnn.Operand): glnn.Tensor
---@operator mul(glnn.Operand): glnn.Tensor
---@operator div(glnn.Operand): glnn.Tensor
---@operator mod(glnn.Operand): glnn.Tensor
---@operator pow(glnn.Operand): glnn.Tensor
---@operator unm: glnn.Tensor
---@operator len: integer
local Tensor = {}

---@alias glnn.Operand glnn.Tensor|number|boolean|glnn.OpenSize

---What a tensor holds: a real one has a buffer, and a placeholder or a constant is a value of a graph.
---@class glnn.Contents: glnn.Value, glnn.DeviceArray
---@field is_unused_part? boolean # it was cut from another tensor, and nothing has looked at it since

local class = { methods = Tensor, metatable = { __name = "glnn.Tensor" } }

local SHAPE = {
  is_plain = true,
  __eq = opaque.accepting(shapes.equal),
  __tostring = function(shape) return "{" .. table.concat(list.map(shape, tostring), ", ") .. "}" end,
}

---@param shape integer[]
---@return integer[] # a copy that prints and compares by value
function class.printable_shape(shape) return setmetatable(list.slice(shape), SHAPE) end

---@param value glnn.Value|glnn.DeviceArray
---@return glnn.Tensor
function class.wrap(value) return core.wrap(class.metatable, value) end

---@param object any
---@return glnn.Contents? # nil if it is not a tensor
function class.unwrap(object) return core.unwrap(class.metatable, object) end

---The value of an open tensor.
---@param object any
---@param what? string
---@return glnn.Contents
function class.value(object, what)
  local value = class.unwrap(object)
  if not value then errors.raise("%sexpected a tensor, got %s", what and what .. ": " or "", check.describe(object)) end
  ---@cast value -nil
  if value.closed or value.buffer and value.buffer:closed() then
    errors.raise(
      value.context and value.context:closed() and "the tensor's context is closed" or "the tensor is closed"
    )
  end
  if value.is_unused_part then value.is_unused_part = nil end
  return value
end

---The methods that are not public. Some serve the operators' gradients, which lie below this layer and can reach it
---only through a tensor.
local Internal = {}
class.internal = Internal

---Gives a size as glnn's own code wants it: a plain number unless it is open, and always where it is 0 or 1.
function Internal:bare_size(axis)
  local shape = class.value(self, "open_size").shape
  return sizes.simplest(shape[shapes.axis("open_size", axis, #shape)])
end

function Internal:bare_shape()
  return class.printable_shape(sizes.replace(class.value(self, "open_shape").shape, sizes.simplest))
end

---@type table<string, fun(tensor: glnn.Tensor, value: glnn.Contents): any>
local FIELDS = {
  shape = function(_, value) return class.printable_shape(sizes.replace(value.shape, sizes.fix)) end,
  dtype = function(_, value) return value.dtype end,
  context = function(_, value) return value.context or value.scope and value.scope.context end,
  ndim = function(_, value) return #value.shape end,
  mT = function(tensor) return tensor:transpose(-2, -1) end,
  T = function(tensor, value)
    return tensor:permute(list.map(value.shape, function(_, axis) return -axis end))
  end,
}

---Fields that PyTorch's and NumPy's arrays have, with what to use here. Any other name is nil, as in any Lua object.
local FOREIGN_FIELDS = {
  H = "T",
  mH = "mT",
  backward = "glnn.grad or glnn.trainer",
  base = "clone",
  data = "the tensor itself, totable or tobytes",
  device = "context",
  flat = "flatten",
  grad = "glnn.grad",
  imag = "select",
  is_cuda = "context",
  itemsize = "dtype",
  nbytes = "numel and dtype",
  ndims = "ndim",
  rank = "ndim",
  real = "select",
  requires_grad = "glnn.grad",
  strides = "shape: elements are in C order",
}

---@param tensor glnn.Tensor
---@param index glnn.Size
---@return any # nil past the end, as in a list
local function item_at(tensor, index)
  local value = class.value(tensor)
  local length = value.shape[1]
  if length and (sizes.less(length, index) or sizes.less(length, -index)) then return nil end
  local item = tensor:select(1, index)
  if #value.shape == 1 and not value.scope then return item:item() end
  return item
end

---@param tensor glnn.Tensor
---@param key any
function class.metatable.__index(tensor, key)
  local method = Tensor[key] or Internal[key]
  if method then return method end
  if FIELDS[key] then return FIELDS[key](tensor, assert(class.unwrap(tensor))) end
  if FOREIGN_FIELDS[key] then errors.raise("a tensor has no field '%s'; use %s", key, FOREIGN_FIELDS[key]) end
  local is_name = type(key) == "string" and key:find "^[%a_][%w_]*$"
  if is_name then return nil end
  key = opaque.unwrap(key)
  if sizes.is_size(key) then return item_at(tensor, key) end
  if class.unwrap(key) then return tensor:subscript { key } end
  if type(key) == "table" then return tensor:subscript(key) end
  local message = "a tensor's index is a whole number, a tensor, or a list as in x[{ {}, { 1, 2 } }]; got %s"
  errors.raise(message, check.describe(key))
end

function class.metatable.__newindex()
  errors.raise("a tensor cannot be assigned into; use write(part, axis, position), put, scatter or where")
end

function class.metatable.__lt() errors.raise("< and > cannot compare tensors; use lt, le, gt or ge") end
class.metatable.__le = class.metatable.__lt

---@param tensor glnn.Tensor
function class.metatable.__len(tensor)
  return sizes.fix(class.value(tensor).shape[1]) or errors.raise("a tensor of rank 0 has no length; use item")
end

---Releases the tensor's device memory now, rather than when it is collected.
function Tensor:close()
  local value = class.unwrap(self) or class.value(self)
  if value.buffer and not value.borrowed then value.buffer:close() end
  verdicts.replace(value)
  value.closed = value.buffer ~= nil
end
class.metatable.__close = Tensor.close

return class
