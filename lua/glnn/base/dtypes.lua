-- The element types, and which one an operation between two of them gives.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"

local dtypes = {}

---@alias glnn.Dtype string # NumPy's names: "float32", "int32", "uint8", "bool", ...

---@class glnn.DtypeFacts
---@field size integer # bytes on the host
---@field device glnn.Dtype # how a tensor of this type is held on the device
---@field float? boolean
---@field low? integer # the range of the types that are narrower than their arithmetic
---@field high? integer

---@type table<glnn.Dtype, glnn.DtypeFacts>
dtypes.facts = {
  float32 = { size = 4, device = "float32", float = true },
  float16 = { size = 2, device = "float16", float = true },
  bfloat16 = { size = 2, device = "float32", float = true },
  float64 = { size = 8, device = "float32", float = true },
  bool = { size = 1, device = "bool", low = 0, high = 1 },
  int8 = { size = 1, device = "int8", low = -128, high = 127 },
  uint8 = { size = 1, device = "uint8", low = 0, high = 255 },
  int16 = { size = 2, device = "int32", low = -32768, high = 32767 },
  uint16 = { size = 2, device = "int32", low = 0, high = 65535 },
  int32 = { size = 4, device = "int32" },
  uint32 = { size = 4, device = "int32" },
  int64 = { size = 8, device = "int32" },
  uint64 = { size = 8, device = "int32" },
}

---@param dtype any
---@return glnn.Dtype
function dtypes.check(dtype)
  if not dtypes.facts[dtype] then
    errors.unsupported("dtype %s (use a NumPy name, such as float32, int32, uint8 or bool)", check.describe(dtype))
  end
  return dtype
end

---@param dtype glnn.Dtype
---@return boolean
function dtypes.is_float(dtype) return dtypes.facts[dtype].float == true end

---Whether it is an integer type whose arithmetic has more bits than the device's, which therefore must not wrap.
---@param dtype glnn.Dtype
---@return boolean
function dtypes.is_narrowed(dtype) return dtype == "int64" or dtype == "uint64" end

---The type that shaders compute this one in.
---@param dtype glnn.Dtype
---@return glnn.Dtype
function dtypes.computed(dtype) return dtypes.is_float(dtype) and "float32" or "int32" end

---The type that holds the values of both.
---@param a glnn.Dtype
---@param b glnn.Dtype
---@return glnn.Dtype
function dtypes.common(a, b)
  if a == b or b == "bool" then return a end
  if a == "bool" then return b end
  local first, second = dtypes.facts[a], dtypes.facts[b]
  if first.float ~= second.float then return first.float and a or b end
  if first.size == 8 or second.size == 8 then return first.float and "float64" or "int64" end
  return dtypes.computed(a)
end

---The type of sums and products: 8-bit types widen.
---@param dtype glnn.Dtype
---@return glnn.Dtype
function dtypes.widened(dtype) return dtypes.facts[dtype].size == 1 and "int32" or dtype end

---The type of quotients, roots and the like.
---@param dtype glnn.Dtype
---@return glnn.Dtype
function dtypes.floating(dtype) return dtypes.is_float(dtype) and dtype or "float32" end

return dtypes
