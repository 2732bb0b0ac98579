-- The town's wall at dusk. What never moves is painted once.
local items = require "items"
local paint = require "paint"

local graphics = love.graphics

local scenery = {}

local WIDTH, HEIGHT, GROUND = 960, 480, 400
local WALL_X, WALL_TOP = 560, 150
local GATE_X, GATE_RADIUS, ARCH_Y = 800, 70, 285

local backdrop
local lift = 0 -- of the portcullis, from 0 to 1

local function draw_sky(random)
  for y = 0, GROUND do
    local low = (y / GROUND) ^ 2
    graphics.setColor(0.1 + 0.85 * low, 0.11 + 0.42 * low, 0.27 + 0.15 * low)
    graphics.rectangle("fill", 0, y, WIDTH, 1)
  end
  for _ = 1, 90 do
    local y = random:random(220)
    paint.colour(0xFFFFFF, 1 - y / 220)
    graphics.circle("fill", random:random(WIDTH), y, 0.6 + random:random())
  end
  paint.oval(0xFBF0D0, 640, 62, 26)
  paint.oval(0xE9DCB6, 632, 56, 6)
  paint.oval(0xE9DCB6, 650, 71, 4)
end

local function draw_land(random)
  paint.oval(0x6B4A6E, 120, 420, 330, 120)
  paint.oval(0x54406A, 520, 430, 340, 110)
  for x = -10, WALL_X, 24 do
    paint.shape(0x2E3350, x - 20, GROUND, x, GROUND - random:random(40, 80), x + 20, GROUND)
  end
  paint.box(0x35483F, 0, GROUND, WIDTH, HEIGHT - GROUND)
  paint.shape(0x75604F, GATE_X - GATE_RADIUS, GROUND, GATE_X + GATE_RADIUS, GROUND, 820, HEIGHT, 330, HEIGHT)
end

local function draw_wall(random)
  paint.box(0x3D3A52, WALL_X, WALL_TOP, WIDTH - WALL_X, GROUND - WALL_TOP)
  for x = WALL_X, WIDTH, 60 do
    paint.box(0x5C5873, x, WALL_TOP - 26, 38, 26, 3)
  end
  local stones = { 0x5C5873, 0x55516B, 0x635E7A }
  for row = 0, 9 do
    for x = WALL_X - row % 2 * 25, WIDTH, 50 do
      local left = math.max(x, WALL_X)
      paint.box(stones[random:random(#stones)], left, WALL_TOP + 25 * row + 1, x + 48 - left, 23, 3)
    end
  end
end

local function draw_arch(rgb, radius)
  paint.oval(rgb, GATE_X, ARCH_Y, radius)
  paint.box(rgb, GATE_X - radius, ARCH_Y, 2 * radius, GROUND - ARCH_Y)
end

local function draw_town()
  draw_arch(0x837C96, GATE_RADIUS + 14)
  draw_arch(0xF7C777, GATE_RADIUS)
  for x = GATE_X - 64, GATE_X + 30, 45 do
    paint.box(0xC98348, x, 335, 38, GROUND - 335)
    paint.shape(0x9C4F3A, x - 4, 335, x + 19, 305, x + 42, 335)
    paint.box(0xFFF0B8, x + 13, 348, 12, 15)
  end
end

local function draw_stall()
  paint.box(0x4A3226, 40, 280, 7, 150)
  paint.box(0x4A3226, 173, 280, 7, 150)
  for stripe = 0, 6 do
    local rgb = stripe % 2 == 0 and 0xB8473D or 0xEBD9B4
    paint.box(rgb, 26 + 24 * stripe, 262, 24, 30)
    paint.oval(rgb, 38 + 24 * stripe, 292, 12, 9)
  end
  paint.box(0x6E4A32, 34, 378, 152, 54, 3)
  paint.box(0x8C6242, 28, 372, 164, 10, 3)
  for place, ware in ipairs { "apple", "fish", "candle" } do
    paint.at(20 + 45 * place, 357, 0.4, items[ware])
  end
end

local function draw_backdrop()
  local random = love.math.newRandomGenerator(7)
  draw_sky(random)
  draw_land(random)
  draw_wall(random)
  draw_town()
  draw_stall()
end

local function draw_portcullis()
  local bottom = GROUND - 150 * lift
  for offset = -54, 54, 18 do
    local top = ARCH_Y - math.sqrt(GATE_RADIUS ^ 2 - offset ^ 2)
    paint.box(0x2A2230, GATE_X + offset - 3, top, 6, bottom - top)
  end
  for y = bottom - 16, ARCH_Y - GATE_RADIUS + 6, -34 do
    local reach = math.sqrt(GATE_RADIUS ^ 2 - math.max(ARCH_Y - y, 0) ^ 2)
    paint.box(0x2A2230, GATE_X - reach, y, 2 * reach, 5)
  end
end

local function draw_torch(x)
  local flicker = love.math.noise(x, 5 * love.timer.getTime())
  for radius = 14, 44, 10 do
    paint.colour(0xFFB050, 0.06)
    graphics.circle("fill", x, 262, radius + 4 * flicker, 40)
  end
  paint.box(0x2A2230, x - 3, 268, 6, 30)
  paint.oval(0xF59A2E, x, 261, 7, 10 + 4 * flicker)
  paint.oval(0xFFE9A0, x, 264, 3, 6)
end

function scenery.update(seconds, is_gate_open)
  if is_gate_open then lift = math.min(lift + seconds / 3, 1) end
end

function scenery.draw()
  if not backdrop then
    backdrop = paint.canvas(WIDTH, HEIGHT, draw_backdrop)
    backdrop:setFilter "nearest"
  end
  paint.colour(0xFFFFFF)
  graphics.setBlendMode "replace"
  graphics.draw(backdrop)
  graphics.setBlendMode "alpha"
  draw_portcullis()
  draw_torch(GATE_X - 108)
  draw_torch(GATE_X + 108)
end

return scenery
