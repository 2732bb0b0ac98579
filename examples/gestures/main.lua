-- Learns your gestures as you play: `make gestures`. Draw a stroke with the mouse, and press 1, 2 or 3 to say which
-- spell it casts. After a few of each, the stroke alone casts it.
local Learner = require "learner"
local glnn = require "glnn"

local SPELLS = {
  { name = "fire", colour = { 1, 0.4, 0.1 } },
  { name = "ice", colour = { 0.4, 0.8, 1 } },
  { name = "growth", colour = { 0.4, 1, 0.4 } },
}
local WHITE = { 1, 1, 1 }

local learner, scheduler = Learner.new(#SPELLS), glnn.scheduler()
local stroke, colour, status = {}, WHITE, "Draw a stroke."

function love.mousepressed(x, y)
  stroke = { { x, y } }
  colour = WHITE
end

function love.mousemoved(x, y)
  if love.mouse.isDown(1) then table.insert(stroke, { x, y }) end
end

local function cast(class, probability)
  colour = SPELLS[class].colour
  status = ("You cast %s (%.0f%%)."):format(SPELLS[class].name, 100 * probability)
end

function love.mousereleased()
  if #stroke < 2 or #learner.examples == 0 then return end
  scheduler:add(glnn.job(learner.guess, learner, stroke), { priority = 2, on_done = cast })
end

local function learn(drawn, class)
  local losses = learner:teach(drawn, class):result()
  status = ("Learnt %s. The loss is %.3f."):format(SPELLS[class].name, losses[#losses])
end

function love.keypressed(key)
  local class = tonumber(key)
  if not SPELLS[class] or #stroke < 2 then return end
  colour = SPELLS[class].colour
  status = "Learning..."
  scheduler:add(glnn.job(learn, stroke, class))
end

function love.update() scheduler:step(0.004) end

function love.draw()
  love.graphics.setColor(colour)
  love.graphics.setLineWidth(4)
  for index = 2, #stroke do
    love.graphics.line(stroke[index - 1][1], stroke[index - 1][2], stroke[index][1], stroke[index][2])
  end
  love.graphics.setColor(WHITE)
  love.graphics.print(status, 10, 10)
  love.graphics.print("Teach the last stroke: 1 fire, 2 ice, 3 growth", 10, 455)
end
