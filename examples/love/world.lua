-- The game itself, which knows nothing of glnn: fly a balloon through the rings.
local graphics = love.graphics
local noise = love.math.simplexNoise or love.math.noise -- LÖVE 12 renames it

local world = { WIDTH = 320, HEIGHT = 180 }

local SPEED, BALLOON_X, RING_SPACING = 45, 70, 90

local distance, altitude, score, next_ring = 0, 70, 0, 1

local function ring_place(index) return 60 + index * RING_SPACING - distance, 75 + 40 * math.sin(index * 2.4) end

function world.update(seconds, steering)
  distance = distance + SPEED * seconds
  altitude = math.min(math.max(altitude + 70 * steering * seconds, 20), 130)
  local x, y = ring_place(next_ring)
  if x < BALLOON_X then
    score, next_ring = score + (math.abs(y - altitude) < 18 and 1 or 0), next_ring + 1
  end
end

local function draw_sky()
  for y = 0, world.HEIGHT - 1 do
    local depth = y / world.HEIGHT
    graphics.setColor(0.25 + 0.85 * depth, 0.45 + 0.35 * depth, 0.8 - 0.2 * depth)
    graphics.rectangle("fill", 0, y, world.WIDTH, 1)
  end
  graphics.setColor(1, 0.95, 0.75)
  graphics.circle("fill", 262, 42, 17, 48)
end

-- A ridge that scrolls by at its own pace, with trees if it is near.
local function draw_ridge(level, pace, colour, tree_size)
  local shift, step = distance * pace, 8
  local function height(column) return level - 38 * noise(column / 11, level) end
  graphics.setColor(colour)
  for column = math.floor(shift / step) - 1, (shift + world.WIDTH) / step + 1 do
    local x, y = column * step - shift, height(column)
    graphics.polygon("fill", x, y, x + step, height(column + 1), x + step, world.HEIGHT, x, world.HEIGHT)
    if tree_size and noise(column * 0.7, level) > 0.55 then
      graphics.polygon("fill", x - tree_size / 4, y + 2, x, y - tree_size, x + tree_size / 4, y + 2)
    end
  end
end

local function draw_balloon(x, y)
  graphics.setColor(0.3, 0.2, 0.12)
  graphics.line(x - 11, y + 11, x - 3, y + 25, x + 3, y + 25, x + 11, y + 11)
  graphics.rectangle("fill", x - 4, y + 24, 8, 6, 1)
  for stripe = 4, 1, -1 do
    graphics.setColor(stripe % 2 == 0 and { 0.85, 0.18, 0.2 } or { 1, 0.96, 0.88 })
    graphics.ellipse("fill", x, y, 4.5 * stripe - 3, 17, 40)
  end
end

function world.draw()
  graphics.push("all")
  draw_sky()
  draw_ridge(135, 0.15, { 0.47, 0.5, 0.66 })
  draw_ridge(162, 0.4, { 0.25, 0.38, 0.45 }, 9)
  draw_ridge(190, 0.9, { 0.09, 0.22, 0.22 }, 18)
  draw_balloon(BALLOON_X, altitude)
  graphics.setColor(1, 0.85, 0.2)
  graphics.setLineWidth(2)
  for index = next_ring, next_ring + 3 do
    local x, y = ring_place(index)
    graphics.ellipse("line", x, y, 7, 18, 40)
  end
  graphics.setColor(1, 1, 1)
  graphics.print(("Rings: %d"):format(score), 8, 6)
  graphics.pop()
end

return world
