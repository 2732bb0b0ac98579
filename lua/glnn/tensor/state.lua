-- Tensors that a compiled function keeps from run to run. Each runner has its own copy, and so has the model.
local array = require "glnn.array"
local arrays = require "glnn.device.arrays"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local contexts = require "glnn.device.contexts"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local opaque = require "glnn.sizes.opaque"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local state = {}

---A tensor that is kept from run to run. Outside a compiled function it is one copy more, of its own.
---@class glnn.State
---@field shape integer[]
---@field dtype glnn.Dtype
---@field name? string
---@field initial? glnn.Array|fun(): glnn.Array # not public; zeros by default
---@field stream? { seed: number? } # not public; it is the key of random numbers
---@field is_partial? boolean # not public; runs touch only a start of it, which is all that a runner needs
---@field version integer # not public; copies of an older one start again
---@field own? glnn.DeviceArray # not public
---@field own_version? integer # not public
local State = {}
local metatable = { __name = "glnn.State", __index = State }

---What a trace, a loop's body or a host step has made of the states so far.
---@class glnn.StateValues
---@field open fun(which: glnn.State): glnn.Tensor # its value at the start
---@field current table<glnn.State, glnn.Tensor>
---@field written glnn.State[]

---@param open fun(which: glnn.State): glnn.Tensor
---@return glnn.StateValues
function state.values(open) return { open = open, current = {}, written = {} } end

---@param object any
---@return boolean
function state.is(object) return getmetatable(object) == metatable end

---@class glnn.StateOptions
---@field dtype? glnn.Dtype # float32 by default
---@field initial? glnn.Tensor|table|number # at the start and after a reset; zeros by default
---@field name? string # for messages

---For a caller that sees to it that every trace gets the same one.
---@param shape integer[]
---@param options? glnn.StateOptions|glnn.Dtype
---@return glnn.State
function state.new(shape, options)
  options =
    check.options("state", type(options) == "string" and { dtype = options } or options, { "dtype", "initial", "name" })
  local initial = options.initial
  local self =
    { shape = list.map(shapes.check("state", shape), function(size) return check.whole("state: a size", size) end) }
  self.dtype = dtypes.check(options.dtype or class.unwrap(initial) and initial.dtype or "float32")
  self.name, self.version = options.name and check.type("state: the name", options.name, "string"), 0
  if initial ~= nil then
    local given = create.constant(
      class.unwrap(initial) and tracing.read(initial, "state") or array.from_nested(initial, self.dtype)
    )
    self.initial = tracing.read(promotion.cast(given, self.dtype):expand(self.shape), "state")
  end
  return setmetatable(self, metatable)
end

---Makes a state, which compiled functions read and write in place. Make it outside the function.
---@param shape integer[]
---@param options? glnn.StateOptions|glnn.Dtype
---@return glnn.State
function state.declare(shape, options)
  if tracing.scope() then errors.raise "state: make it outside the function that is compiled" end
  return state.new(shape, options)
end

---Gives a copy of a state its first contents.
---@param which glnn.State
---@param copy glnn.DeviceArray
function state.initialise(which, copy)
  local initial = which.initial
  if not initial then return copy.buffer:fill "\0" end
  arrays.write(copy, type(initial) == "function" and initial() or initial --[[@as glnn.Array]])
end

---@param which glnn.State
---@param context glnn.Context
---@return glnn.DeviceArray
function state.new_copy(which, context)
  local copy = arrays.new(context, which.shape, which.dtype)
  if which.initial then state.initialise(which, copy) end
  return copy
end

---@param self glnn.State
---@param context? glnn.Context
---@return glnn.Tensor
local function own_tensor(self, context)
  if not self.own or arrays.is_closed(self.own) or self.own_version ~= self.version then
    self.own = state.new_copy(self, context or contexts.default())
    self.own_version = self.version
  end
  return class.wrap(self.own)
end

---@param self any
---@return glnn.StateValues?
local function values_now(self)
  if not state.is(self) then
    errors.raise("expected a state, got %s; call its methods with a colon", check.describe(self))
  end
  local scope = tracing.scope()
  return scope and scope.states
end

---Gives its present contents, which a later write does not change.
---@return glnn.Tensor
function State:read()
  local values = values_now(self)
  if not values then return own_tensor(self):clone() end
  values.current[self] = values.current[self] or values.open(self)
  return values.current[self]
end

---Replaces its contents or, given an axis and a position, a part of them as Tensor:put does.
---@param source glnn.Tensor|table|number
---@param axis? integer
---@param position? glnn.Size|glnn.Tensor # from 1
function State:write(source, axis, position)
  local values = values_now(self)
  if not class.unwrap(source) then source = create.constant(array.from_nested(source, self.dtype)) end
  ---@cast source glnn.Tensor
  local given = class.value(source)
  if axis == nil and not shapes.equal(given.shape, self.shape) then
    errors.raise("write: the state is %s, got %s", shapes.format(self.shape), shapes.format(given.shape))
  end
  if not values then
    own_tensor(self, given.context):write(source, axis, position)
    return
  end
  values.current[self] = axis and self:read():put(axis, position --[[@as integer]], source)
    or source:to(self.dtype):reshape(self.shape)
  if not list.find(values.written, self) then values.written[#values.written + 1] = self end
end

---Returns the copy that is used outside compiled functions to its first contents. A model or a runner resets its own.
function State:reset()
  if values_now(self) then
    errors.raise "reset: a state cannot be reset inside glnn.compile; write its first contents"
  end
  self.own = nil
end

opaque.accept_in(State)

function metatable.__tostring(self) return ("glnn.State (%s %s)"):format(shapes.format(self.shape), self.dtype) end

---Makes a tensor that compiled functions read at each run, rather than once. Change it with `write`.
---@param data table|number|boolean
---@param options? glnn.TensorOptions
---@return glnn.Tensor
function state.uniform(data, options)
  if tracing.scope() then errors.raise "uniform: make it outside the function that is compiled" end
  local tensor = create.tensor(data, options)
  class.value(tensor).uniform = true
  return tensor
end

return state
