-- Textures and a host's pictures, behind one interface.
local core = require "glnn.core"
local host = require "glnn.base.host"

local surfaces = {}

---Whether it is a texture, or one of the host's pictures.
---@param object any
---@return boolean
function surfaces.accepts(object) return core.type(object) == "texture" or host.is_picture(object) end

local function nothing() end

---@param format string
---@return integer
local function channel_count(format) return #(format:match "^s?(rg?b?a?)%d" or "rgba") end

---@param object any # one that `accepts` accepts
---@param access "read"|"write"
---@param context? glnn.Context
---@return glnn.Surface # with every field
function surfaces.open(object, access, context)
  local surface = core.type(object) == "texture" and { texture = object } or host.surface(object, access, context)
  surface.channels = surface.channels or channel_count(surface.texture:info().format)
  surface.linear = surface.linear or false
  surface.before = surface.before or nothing
  surface.after = surface.after or nothing
  surface.close = surface.close or nothing
  return surface
end

return surfaces
