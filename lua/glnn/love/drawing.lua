-- Draws with LÖVE, and leaves the game's state as it was.
local core = require "glnn.core"
local objects = require "glnn.love.objects"

local drawing = {}

---LÖVE's own shader may round to half floats on OpenGL ES.
local EXACT_COPY = [[
uniform highp sampler2D MainTex;
void effect() { love_Canvases[0] = Texel(MainTex, VaryingTexCoord.xy); }
]]

local exact_copy, probes

---@param canvas any
---@param textures any[]
---@param shader? any
local function begin(canvas, textures, shader)
  local graphics = objects.module("graphics")
  graphics.push("all")
  graphics.reset()
  graphics.setCanvas(canvas)
  graphics.setBlendMode("replace", "premultiplied")
  graphics.setShader(shader)
  for _, texture in ipairs(textures) do
    local across = canvas:getWidth() / texture:getWidth()
    local down = canvas:getHeight() / texture:getHeight()
    graphics.draw(texture, 0, 0, 0, across, down)
    graphics.flushBatch()
  end
end

---Copies a texture over a Canvas of as many pixels.
---@param canvas any
---@param texture any
function drawing.copy(canvas, texture)
  local graphics = objects.module("graphics")
  local minifying, magnifying, anisotropy = texture:getFilter()
  exact_copy = exact_copy or graphics.newShader(EXACT_COPY)
  texture:setFilter("nearest", "nearest")
  begin(canvas, { texture }, exact_copy)
  graphics.pop()
  texture:setFilter(minifying, magnifying, anisotropy)
end

---Finds a texture's GL name, by having LÖVE bind it.
---@param texture any
---@return integer
function drawing.name_of(texture)
  local graphics = objects.module("graphics")
  probes = probes or { graphics.newCanvas(1, 1), graphics.newCanvas(1, 1) }
  -- LÖVE skips a binding that it believes is there already, so another texture goes first.
  begin(probes[1], { probes[2], texture })
  local name = core.bound_texture()
  graphics.pop()
  return name
end

return drawing
