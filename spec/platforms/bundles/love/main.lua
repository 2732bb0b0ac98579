-- Draws a frame of the example game, whose own main.lua is game.lua here, and uses glnn on another thread.
-- luacheck: globals love
local function check()
  require "game"
  local glnn = require "glnn"
  love.load()
  repeat -- the game may load in the background
    local before = glnn.love.context():stats().dispatches
    love.update(0.1)
    love.draw()
    love.graphics.present()
  until glnn.love.context():stats().dispatches > before
  assert(glnn.love.shares_textures(), "the game's textures are not shared")

  local worker = love.thread.newThread [[
    local glnn = require "glnn"
    love.thread.getChannel("sum"):push(glnn.ones({ 7 }):sum():item())
  ]]
  worker:start()
  worker:wait()
  local sum = love.thread.getChannel("sum"):pop()
  assert(
    sum == 7 or os.getenv "WITHOUT_EGL" and worker:getError():find "libEGL.so.1 cannot be loaded",
    worker:getError()
  )
end

function love.run()
  local succeeded, problem = xpcall(check, debug.traceback)
  print(succeeded and "the game ran" or problem)
  return function() return succeeded and 0 or 1 end
end
