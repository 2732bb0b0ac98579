-- A game that draws a quarter of its pixels, and has a network make the rest. `make love` builds and runs it.
local glnn = require "glnn"
local world = require "world"

local VIEWS = { "glnn", "linear", "nearest" }
local BAR_HEIGHT = 28
local LOADING_SECONDS = 0.004 -- of each frame

local small, large, loading, upscaler
local view, zoom = 1, 1

function love.load()
  small = love.graphics.newCanvas(world.WIDTH, world.HEIGHT, { msaa = 4, dpiscale = 1 })
  large = love.graphics.newCanvas(2 * world.WIDTH, 2 * world.HEIGHT, { dpiscale = 1 })
  loading = glnn.love.effect_async("upscaler.glnn", small, large)
end

function love.update(seconds)
  if not upscaler then
    if loading:step(LOADING_SECONDS) then upscaler = loading:result() end
    return
  end
  local steering = (love.keyboard.isDown("down") and 1 or 0) - (love.keyboard.isDown("up") and 1 or 0)
  world.update(math.min(seconds, 0.25), steering)
end

function love.keypressed(key)
  if key == "space" then
    view = view % #VIEWS + 1
  elseif key == "z" then
    zoom = 3 - zoom
    love.window.setMode(zoom * large:getWidth(), zoom * large:getHeight() + BAR_HEIGHT)
  elseif key == "escape" then
    love.event.quit()
  end
end

local function draw_bar()
  local top, milliseconds = zoom * large:getHeight() + 7, 1000 * love.timer.getAverageDelta()
  love.graphics.print(("upscaled by: %s     frame: %.1f ms"):format(VIEWS[view], milliseconds), 10, top)
  love.graphics.printf("space: compare     up, down: fly     z: zoom", 0, top, love.graphics.getWidth() - 10, "right")
end

-- The glint keeps moving while a shader compiles on another thread, and the share that is done stands still.
local function draw_loading()
  local width, height = love.graphics.getDimensions()
  local left, top, length = width / 4, height / 2, width / 2
  local glint = (0.5 + 0.5 * math.sin(4 * love.timer.getTime())) * (length - 24)
  love.graphics.push("all")
  love.graphics.printf(("loading the upscaler  %.0f%%"):format(100 * loading.progress), 0, top - 28, width, "center")
  love.graphics.setColor(0.2, 0.2, 0.25)
  love.graphics.rectangle("fill", left, top, length, 10)
  love.graphics.setColor(1, 0.6, 0.25)
  love.graphics.rectangle("fill", left, top, length * loading.progress, 10)
  love.graphics.setColor(1, 1, 1, 0.5)
  love.graphics.rectangle("fill", left + glint, top, 24, 10)
  love.graphics.pop()
end

function love.draw()
  if not upscaler then return draw_loading() end
  small:renderTo(world.draw)
  if VIEWS[view] == "glnn" then
    upscaler:execute()
    love.graphics.draw(large, 0, 0, 0, zoom)
  else
    small:setFilter(VIEWS[view])
    love.graphics.draw(small, 0, 0, 0, 2 * zoom)
  end
  draw_bar()
end
