-- LÖVE's modules, and the kinds of its objects.
local errors = require "glnn.base.errors"

local objects = {}

---@param name string
---@return any
function objects.module(name)
  return package.loaded["love." .. name] or errors.raise("glnn.love needs LÖVE, with love.%s enabled", name)
end

---Whether a value is a LÖVE object of this type, released or not.
---@param value any
---@param kind string
---@return boolean
function objects.is(value, kind)
  local metatable = type(value) == "userdata" and getmetatable(value)
  return type(metatable) == "table" and rawget(metatable, "typeOf") ~= nil and value:typeOf(kind)
end

---@param picture any # a Texture or an ImageData
---@return boolean
function objects.is_released(picture) return not pcall(picture.getWidth, picture) end

---@param picture any
function objects.check_open(picture)
  if objects.is_released(picture) then errors.raise("the %s has been released", picture:type()) end
end

return objects
