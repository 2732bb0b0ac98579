-- Draws with LÖVE, and leaves the game's state as it was.
local core = require "glnn.core"
local objects = require "glnn.love.objects"

local drawing = {}

---LÖVE's own shader may round to half floats on OpenGL ES.
local EXACT_COPY = [[
uniform highp sampler2D MainTex;
void effect() { love_Canvases[0] = Texel(MainTex, VaryingTexCoord.xy); }
]]

local exact_copy, decoy

---Copies a texture over a Canvas of as many pixels.
---@param canvas any
---@param texture any
function drawing.copy(canvas, texture)
  local graphics = objects.module("graphics")
  local minifying, magnifying, anisotropy = texture:getFilter()
  exact_copy = exact_copy or graphics.newShader(EXACT_COPY)
  texture:setFilter("nearest", "nearest")
  graphics.push("all")
  graphics.reset()
  graphics.setCanvas(canvas)
  graphics.setBlendMode("replace", "premultiplied")
  graphics.setShader(exact_copy)
  graphics.draw(texture, 0, 0, 0, canvas:getWidth() / texture:getWidth(), canvas:getHeight() / texture:getHeight())
  graphics.pop()
  texture:setFilter(minifying, magnifying, anisotropy)
end

---Finds a texture's GL name. Setting its filter makes LÖVE bind it, without the cost of a first draw.
---@param texture any
---@return integer
function drawing.name_of(texture)
  decoy = decoy or objects.module("graphics").newCanvas(1, 1)
  -- LÖVE skips a binding that it believes is there already, so another texture goes first.
  decoy:setFilter(decoy:getFilter())
  texture:setFilter(texture:getFilter())
  return core.bound_texture()
end

return drawing
