-- What all element-wise operators share: broadcasting, and indifference to the order of axes.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"
local shapes = require "glnn.base.shapes"

local pointwise = {}

---What an operator's expression calls an input.
---@param index integer
---@return string
function pointwise.argument_name(index) return index <= 26 and string.char(96 + index) or ("a%d"):format(index) end

---@param what string
---@param inputs glnn.Value[]
---@return integer[]
function pointwise.broadcast(what, inputs)
  local shape = {}
  for _, input in ipairs(inputs) do
    local both = shapes.broadcast(shape, input.shape)
    if not both then
      local all = list.map(inputs, function(value) return shapes.format(value.shape) end)
      errors.raise("%s: shapes %s do not broadcast", what, table.concat(all, " and "))
    end
    shape = assert(both)
  end
  return shape
end

---Whether its elements may fill all 32 bits of a word, whose top bit the device takes as a sign.
---@param value glnn.Value
---@return boolean
function pointwise.has_unsigned_words(value) return value.dtype == "uint32" or value.dtype == "uint64" end

---Defines an operator whose result has the dtype in its attributes and the broadcast shape of its inputs.
---@param name string
---@param operator table # its `glsl`, and any of `can_fault`, `fold`, `gradient` and `saved`
function pointwise.define(name, operator)
  local whole = list.copy(operator) --[[@as glnn.Operator]]
  function whole.infer(attributes, ...) return pointwise.broadcast(name, { ... }), attributes.dtype end
  function whole.permuted(attributes) return attributes end
  registry.define(name, whole)
end

return pointwise
