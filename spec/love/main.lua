-- Runs inside LÖVE for spec/love_spec.lua: plays the example game, saves its screen, then tries the rest of glnn.love.
local glnn = require "glnn"
require "support"

local function frame(seconds, path)
  love.update(seconds)
  love.graphics.origin()
  love.graphics.clear()
  love.draw()
  if path then
    love.graphics.captureScreenshot(function(pixels)
      local file = assert(io.open(path, "wb"))
      file:write(pixels:encode("png"):getString())
      file:close()
    end)
  end
  love.graphics.present()
  love.timer.step()
end

local function play(stem)
  require "game"
  love.load()
  local context, loading_frames = glnn.love.context(), 0
  local printf = love.graphics.printf
  local is_loading = true
  function love.graphics.printf(text, ...)
    is_loading = text:find "^loading" ~= nil
    return printf(text, ...)
  end
  while is_loading do
    frame(0)
    loading_frames = loading_frames + 1
  end
  love.graphics.printf = printf
  assert(loading_frames > 1, "the game showed no loading screen")
  local before = context:stats()
  for _ = 1, 3 do
    frame(0.2)
  end
  frame(0, stem .. "_glnn.png")
  local after = context:stats()
  assert(after.dispatches > before.dispatches, "the frames ran nothing")
  assert(after.readbacks == before.readbacks or not glnn.love.shares_textures(), "the frames read back")
  assert(after.objects <= before.objects and after.peak_bytes == before.peak_bytes, "the frames allocated")

  love.keypressed("space")
  love.keypressed("space")
  frame(0, stem .. "_nearest.png")
  love.keypressed("space")
  love.keypressed("z")
  frame(0)
  love.keypressed("z")
  frame(0, stem .. "_recovered.png")
  assert(not package.loaded["glnn.formats"], "a .glnn model needs only glnn.core")
end

function love.run()
  local succeeded, problem = xpcall(function()
    local _, version = love.graphics.getRendererInfo()
    assert(glnn.love.to_canvas(glnn.rand { 8, 8, 3 }):getWidth() == 8, "a game's first call")
    play(arg[#arg])
    require "textures"
    require "sounds"
    require "modes"
    require "threads"
    print(("passed on %s, sharing %s"):format(version, glnn.love.shares_textures()))
  end, debug.traceback)
  if not succeeded then print(problem) end
  return function() return succeeded and 0 or 1 end
end
