-- The context for LÖVE's window: LÖVE's own where it can run compute shaders, and otherwise a headless one.
local contexts = require "glnn.device.contexts"
local core = require "glnn.core"
local drawing = require "glnn.love.drawing"
local errors = require "glnn.base.errors"
local objects = require "glnn.love.objects"

local window = {}

---@type glnn.Context?
local current

---Why LÖVE's context could not be adopted.
---@type string?
local refusal

---A wrapped texture keeps LÖVE's own from being collected.
local owners = setmetatable({}, { __mode = "k" })

---Only the thread that booted LÖVE may draw.
---@return boolean
function window.is_open()
  local graphics = package.loaded["love.boot"] and package.loaded["love.graphics"]
  return graphics and graphics.isCreated() or false
end

---@return glnn.Context
local function open()
  local renderer = objects.module("graphics").getRendererInfo()
  refusal = not renderer:find "^OpenGL" and ("LÖVE draws with %s, not OpenGL"):format(renderer) or nil
  if not refusal then
    local adopted, result = pcall(core.context, { adopt = true })
    if adopted then return result end
    refusal = result:match "glnn: (.*)"
  end
  return core.context()
end

---@return glnn.Context
function window.context()
  local graphics = objects.module("graphics")
  if not window.is_open() then errors.raise("glnn.love needs an open window, and the thread that draws in it") end
  graphics.flushBatch()
  if current and not pcall(current.collect, current) then current:close() end
  if not current or current:closed() then
    current = open()
    contexts.set_default(current)
  end
  return current
end

---@return boolean shared
---@return string? reason
function window.shares_textures()
  window.context()
  return refusal == nil, refusal
end

---@param texture any # an Image or a Canvas
---@return glnn.Texture
function window.wrap(texture)
  local context = window.context()
  if refusal then errors.unsupported("sharing of LÖVE's textures: %s", refusal) end
  local wrapped = context:wrap_texture { name = drawing.name_of(texture) }
  owners[wrapped] = texture
  return wrapped
end

return window
