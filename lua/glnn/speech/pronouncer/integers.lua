-- Little-endian numbers within a pronouncer's strings. LuaJIT has no string.pack.
local errors = require "glnn.base.errors"

local integers = {}

---@param value integer
---@param width integer
---@return string
function integers.encode(value, width)
  if width == 0 then return "" end
  return string.char(value % 256) .. integers.encode(math.floor(value / 256), width - 1)
end

---@param bytes string
---@param place integer
---@param width integer
---@return integer
function integers.decode(bytes, place, width)
  if place < 1 or place + width - 1 > #bytes then errors.raise "the voice's pronouncer is damaged" end
  local value = 0
  for index = place + width - 1, place, -1 do
    value = value * 256 + bytes:byte(index)
  end
  return value
end

return integers
