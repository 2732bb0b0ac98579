-- What the player sees and hears: a gate, its keeper, and the conversation. Nothing here uses glnn.
local graphics = love.graphics

local stage = { status = "loading", typed = "", heard = "", said = "" }

local GROUND, ACTION_SECONDS = 330, 2.5

local time, action_time, gate_height = 0, math.huge, 0
local is_open, sound, source = false, nil, nil

function stage.perform(action, words, spoken)
  if source then source:stop() end
  stage.action = action
  stage.said = words
  action_time = 0
  is_open = action == "open the gate" or is_open and action ~= "refuse"
  sound = spoken
  source = spoken and love.audio.newSource(spoken)
  if source then source:play() end
end

function stage.update(seconds)
  time = time + seconds
  action_time = action_time + seconds
  gate_height = math.max(0, math.min(gate_height + (is_open and 80 or -240) * seconds, 150))
end

local function swing(action)
  return stage.action == action and action_time < ACTION_SECONDS and math.sin(9 * action_time) or 0
end

local function loudness()
  if not (source and source:isPlaying()) then return 0 end
  local first, peak = source:tell "samples", 0
  for index = first, math.min(first + 400, sound:getSampleCount() - 1) do
    peak = math.max(peak, math.abs(sound:getSample(index)))
  end
  return math.min(3 * peak, 1)
end

local function draw_gate()
  graphics.setColor(0.5, 0.48, 0.45)
  graphics.rectangle("fill", 440, 90, 280, GROUND - 90)
  graphics.setColor(0.95, 0.8, 0.5)
  graphics.rectangle("fill", 510, GROUND - 160, 130, 160)
  graphics.setColor(0.25, 0.17, 0.1)
  for x = 514, 630, 19 do
    graphics.rectangle("fill", x, GROUND - 160, 8, 160 - gate_height)
  end
  graphics.setColor(0.3, 0.45, 0.25)
  graphics.rectangle("fill", 0, GROUND, 720, 20)
end

local function draw_keeper(x)
  local head_x, head_y = x + 7 * swing "refuse", GROUND - 135 + 2 * math.sin(2 * time) + 6 * swing "nod"
  local wave = swing "wave"
  graphics.setColor(0.6, 0.2, 0.2)
  graphics.polygon("fill", x - 38, GROUND, x - 20, GROUND - 110, x + 20, GROUND - 110, x + 38, GROUND)
  graphics.setLineWidth(11)
  graphics.line(x - 18, GROUND - 100, x - 55 + 12 * wave, GROUND - (wave == 0 and 55 or 150))
  graphics.setColor(0.93, 0.75, 0.6)
  graphics.circle("fill", head_x, head_y, 30)
  graphics.setColor(0.15, 0.1, 0.1)
  graphics.circle("fill", head_x - 13, head_y - 6, 3)
  graphics.circle("fill", head_x + 7, head_y - 6, 3)
  graphics.ellipse("fill", head_x - 3, head_y + 13, 8, 1 + 8 * loudness())
end

function stage.draw()
  graphics.clear(0.13, 0.16, 0.25)
  draw_gate()
  draw_keeper(370)
  graphics.setColor(0.7, 0.8, 1)
  graphics.printf(stage.heard ~= "" and "You: " .. stage.heard or "", 20, 20, 400)
  graphics.setColor(1, 1, 1)
  graphics.printf(stage.action and ("Mara (%s): %s"):format(stage.action, stage.said) or "", 20, 80, 400)
  graphics.print("> " .. stage.typed .. (time % 1 < 0.5 and "_" or ""), 20, 365)
  graphics.setColor(0.6, 0.6, 0.6)
  graphics.print(stage.status, 20, 392)
  graphics.printf(("%d frames a second"):format(love.timer.getFPS()), 0, 392, 700, "right")
end

return stage
