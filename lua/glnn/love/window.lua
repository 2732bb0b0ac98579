-- The context for LÖVE's window: LÖVE's own where it can run compute shaders, and otherwise a headless one. It is one
-- context for the whole game, which recovers when LÖVE replaces its own.
local compiler_threads = require "glnn.device.compiler_threads"
local contexts = require "glnn.device.contexts"
local core = require "glnn.core"
local drawing = require "glnn.love.drawing"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local objects = require "glnn.love.objects"

local window = {}

---The functions of love.window that destroy LÖVE's context. updateMode does not go through setMode's Lua side.
local REPLACING = { "setMode", "updateMode", "close" }

---@type glnn.Context?
local current

---Why LÖVE's context could not be adopted.
---@type string?
local refusal

---What `current:losses()` gave when it was last asked.
local known_losses, known_replacements = 0, 0

---LÖVE's texture for each wrapped one, which also keeps it from being collected.
local owners = setmetatable({}, { __mode = "k" })

---@type fun(lost: boolean)[]
local listeners = {}

---Only the thread that booted LÖVE may draw.
---@return boolean
function window.is_open()
  local graphics = package.loaded["love.boot"] and package.loaded["love.graphics"]
  return graphics and graphics.isCreated() or false
end

---After a replacement, finds LÖVE's textures again and tells the game.
---@param context glnn.Context
local function catch_up(context)
  local losses, replacements = context:losses()
  if replacements == known_replacements then return end
  local lost = losses > known_losses
  known_losses = losses
  known_replacements = replacements
  for wrapped, texture in pairs(list.copy(owners)) do
    if not wrapped:closed() and not objects.is_released(texture) then wrapped:rewrap(drawing.name_of(texture)) end
  end
  for _, listener in ipairs(listeners) do
    listener(lost)
  end
end

---@return boolean
local function is_adopted() return current ~= nil and not current:closed() and not refusal end

---@param context glnn.Context
local function save(context)
  collectgarbage()
  compiler_threads.stop(context)
  context:save()
end

---@return any ...
local function after_replacing(...)
  if is_adopted() and window.is_open() then catch_up(assert(current)) end
  return ...
end

local is_watching = false

---LÖVE has no event before it destroys its context, and afterwards what the device computed is gone.
local function watch_window()
  if is_watching then return end
  is_watching = true
  local module = objects.module("window")
  for _, name in ipairs(REPLACING) do
    local original = module[name]
    module[name] = function(...)
      -- A context that is lost already cannot be saved, and the game must still be able to make a new one.
      if is_adopted() and window.is_open() then pcall(save, current) end
      return after_replacing(original(...))
    end
  end
end

---@return glnn.Context
local function open()
  local renderer = objects.module("graphics").getRendererInfo()
  local is_usable, reason = false, ("LÖVE draws with %s, not OpenGL"):format(renderer)
  if renderer:find "^OpenGL" then
    is_usable, reason = core.available { adopt = true }
  end
  refusal = not is_usable and assert(reason):gsub("^glnn: ", "") or nil
  known_losses, known_replacements = 0, 0
  watch_window()
  return core.context { adopt = is_usable, recover = true }
end

---Also sends the draws that LÖVE is holding back.
---@return glnn.Context
function window.context()
  local graphics = objects.module("graphics")
  if not window.is_open() then errors.raise("glnn.love needs an open window, and the thread that draws in it") end
  graphics.flushBatch()
  if not current or current:closed() then
    current = open()
    contexts.set_default(current)
  end
  catch_up(current)
  return current
end

---@param context glnn.Context
function window.before_run(context)
  if rawequal(context, current) and not refusal and window.is_open() then window.context() end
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

---@param listener fun(lost: boolean)
function window.listen(listener) listeners[#listeners + 1] = listener end

return window
