-- Host arrays: immutable plain data, with every loop over their elements in C. Axes count from 1 (negative ones from
-- the end), element offsets and index values from 0. glnn/types/array.lua describes the functions that come from C.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local native = require("glnn.core").array --[[@as glnn.core.array]]
local nested = require "glnn.array.nested"
local paced = require "glnn.array.paced"

local array = {
  arange = native.arange,
  concat = native.concat,
  convert = paced.convert,
  from_list = native.from_list,
  item_size = native.item_size,
  map = paced.map,
  maps = native.maps,
  narrow = paced.narrow,
  nonzero = native.nonzero,
  pad = paced.pad,
  random = native.random,
  reduce = paced.reduce,
  take = native.take,
  to_list = native.to_list,
  view = paced.view,
}

---Makes an array from a number, or from lists of numbers nested to any depth.
---@param data table|number|boolean
---@param dtype string
---@return glnn.Array
function array.from_nested(data, dtype)
  local values, shape = nested.flatten(data)
  return native.from_list(values, shape, dtype)
end

---Gives nested lists, or one value at rank 0.
---@param a glnn.Array
---@return any
function array.to_nested(a) return nested.build(native.to_list(a), a.shape) end

---The nearest float32, for arithmetic that must round as another runtime's does.
---@param number number
---@return number
function array.to_float32(number) return native.to_list(native.from_list({ number }, {}, "float32"))[1] end

---Gives exactly the array's bytes, with no copy if they are its whole string.
---@param a glnn.Array
---@return string
function array.bytes(a)
  local size, offset = native.byte_size(a), a.offset or 0
  return size == #a.bytes and a.bytes or a.bytes:sub(offset + 1, offset + size)
end

---Gives the same bytes another shape.
---@param a glnn.Array
---@param shape integer[]
---@return glnn.Array
function array.reshape(a, shape)
  local count = native.byte_size(a) / native.item_size(a.dtype)
  local wanted, sizes = 1.0, {}
  for axis, size in ipairs(check.type("reshape: the shape", shape, "table")) do
    sizes[axis] = check.whole("a size", size, 0)
    wanted = wanted * size
  end
  if wanted ~= count then
    errors.raise("reshape: %d elements do not fill shape {%s}", count, table.concat(sizes, ", "))
  end
  local result = { dtype = a.dtype, shape = sizes, bytes = a.bytes, offset = a.offset }
  native.byte_size(result) -- refuses too many axes
  return result
end

---Chooses each class's best boxes that do not overlap a better one, as ONNX's NonMaxSuppression does.
---@param boxes glnn.Array # float32, batch x n x 4: two opposite corners
---@param scores glnn.Array # float32, batch x classes x n
---@param options { limit: number?, iou_threshold: number?, score_threshold: number? } # the first two default to 0
---@return glnn.Array # int32, count x 3: batch, class and box
function array.non_max_suppression(boxes, scores, options)
  options = check.options("non_max_suppression", options, { "limit", "iou_threshold", "score_threshold" })
  return native.suppress(boxes, scores, options.limit or 0, options.iou_threshold or 0, options.score_threshold)
end

return array
