-- Models write int64's least and greatest values for "no bound", or as a mask's fill. On the device, int32's stand in
-- for them. What may hold those is marked (device/verdicts.lua), so that it reads back as it was, and so that
-- arithmetic on one is a fault.
local array = require "glnn.array"
local shapes = require "glnn.base.shapes"

local bounds = {}

---Lua is given no integer larger than this, so a bound that has been through Lua has this size.
bounds.IN_LUA = 2 ^ 53

local function long(number) return array.convert(array.from_list({ number }, {}, "float64"), "int64") end

local GREATEST, LEAST = long(math.huge), long(-math.huge)
local GREATEST_STAND_IN, LEAST_STAND_IN = long(2 ^ 31 - 1), long(-2 ^ 31)

---@param host glnn.Array
---@param old glnn.Array
---@param new glnn.Array
---@return glnn.Array
local function replace(host, old, new)
  local is_old = array.map("eq", "bool", host, old)
  return array.map("where", "int64", is_old, new, host)
end

---Whether an array has anything as large as a bound.
---@param host glnn.Array
---@return boolean
function bounds.are_in(host)
  local count = shapes.count(host.shape)
  if host.dtype ~= "int64" or count == 0 then return false end
  local function extreme(kind) return array.to_list(array.reduce(kind, array.reshape(host, { count }), 1))[1] end
  return extreme("max") >= bounds.IN_LUA or extreme("min") <= -bounds.IN_LUA
end

---An array in a dtype of the device's. Any other value that does not fit is refused.
---@param host glnn.Array
---@param dtype glnn.Dtype
---@return glnn.Array
function bounds.narrow(host, dtype)
  if dtype == "int32" and bounds.are_in(host) then
    for _, greatest in ipairs { GREATEST, long(bounds.IN_LUA) } do
      host = replace(host, greatest, GREATEST_STAND_IN)
      host = replace(host, array.map("neg", "int64", greatest), LEAST_STAND_IN)
    end
    host = replace(host, LEAST, LEAST_STAND_IN)
  end
  return host.dtype == dtype and host or array.narrow(host, dtype)
end

---@param host glnn.Array # int64, from the device
---@return glnn.Array
function bounds.widen(host) return replace(replace(host, GREATEST_STAND_IN, GREATEST), LEAST_STAND_IN, LEAST) end

return bounds
