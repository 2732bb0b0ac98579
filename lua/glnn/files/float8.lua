-- 8-bit floats, which are read as float16: that holds each of their values exactly.
local array = require "glnn.array"

local float8 = {}

local NAN = 0 / 0

-- `special` gives what the codes at the ends of the range stand for, by their bits without the sign.
local TYPES = {
  F8_E4M3 = { fractions = 8, bias = 7, special = { [127] = NAN } },
  F8_E5M2 = { fractions = 4, bias = 15, special = { [124] = math.huge, [125] = NAN, [126] = NAN, [127] = NAN } },
  F8_E4M3FNUZ = { fractions = 8, bias = 8, special = {}, unsigned_zero = true },
  F8_E5M2FNUZ = { fractions = 4, bias = 16, special = {}, unsigned_zero = true },
}

---@param layout table
---@return glnn.Array # the value of each of the 256 codes
local function values_of(layout)
  local values = {}
  for code = 0, 127 do
    local exponent = math.floor(code / layout.fractions)
    local significand = code % layout.fractions / layout.fractions + math.min(exponent, 1)
    local value = layout.special[code] or significand * 2 ^ (math.max(exponent, 1) - layout.bias)
    values[code + 1] = value
    values[code + 129] = -value
  end
  if layout.unsigned_zero then values[129] = NAN end
  return array.from_list(values, { 256 }, "float16")
end

---@param name string # of a type, as safetensors spells it
---@return boolean
function float8.knows(name) return TYPES[name] ~= nil end

---@param codes glnn.Array # uint8
---@param name string
---@return glnn.Array
function float8.widen(codes, name) return array.take(values_of(TYPES[name]), codes, 1) end

return float8
