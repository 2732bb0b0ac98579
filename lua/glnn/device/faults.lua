-- The faults that a kernel can report, and the word in which it does so: see shaders/common/faults.glsl.
local array = require "glnn.array"
local list = require "glnn.base.list"

local faults = {}

---The word holds a code, the value at fault and its limit. The code is a step's number times this, plus the kind's.
faults.CODES_PER_STEP = 8

---The word of a run that has met no fault.
faults.NONE = ("\0"):rep(12)

---Their places in this list are their numbers in GLSL.
faults.KINDS = {
  { name = "INDEX_FAULT", message = "index %d is outside an axis of size %d" },
  { name = "POSITION_FAULT", message = "a part written at position %d does not fit in an axis of size %d" },
  { name = "INTEGER_FAULT", message = "integer overflow: a value does not fit in the 32 bits that the device has" },
  { name = "DIVISION_FAULT", message = "an integer is divided by zero" },
  {
    name = "HALF_FAULT",
    message = "overflow: a value is over 65504, the most that precision fp16 holds",
    remedy = "; name that layer in keep_fp32, or use precision fp32",
  },
  { name = "SHARE_FAULT", message = "a binary cross entropy needs targets from 0 to 1" },
}

---@param layer? glnn.Layer
---@return string
local function locate(layer)
  if not layer then return "" end
  local operators = table.concat(layer.operators, ", ")
  if #layer.names == 0 then return (", in %s"):format(operators) end
  return (", in layer '%s' (%s)"):format(table.concat(layer.names, "' or '"), operators)
end

---@param word string
---@param layers table<integer, glnn.Layer> # by step
---@return string? # nil if it holds no fault
function faults.explain(word, layers)
  if word == faults.NONE then return nil end
  local code, value, limit = list.unpack(array.to_list { dtype = "int32", shape = { 3 }, bytes = word })
  local kind = faults.KINDS[code % faults.CODES_PER_STEP]
  local layer = layers[math.floor(code / faults.CODES_PER_STEP)]
  return kind.message:format(value, limit) .. locate(layer) .. (kind.remedy or "")
end

return faults
