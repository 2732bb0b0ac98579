-- An innkeeper who answers what you type, while the frames go on.
-- usage: love examples/character MODEL
-- MODEL is a GGUF file or a Hugging Face folder, such as that of HuggingFaceTB/SmolLM2-135M-Instruct (Apache-2.0).
local glnn = require "glnn"
local utf8 = require "utf8"

local SECONDS_EACH_FRAME = 0.008
local CHARACTER = "You keep an inn on a mountain road. Answer in one or two short sentences."

local loading, chat, reply
local typed = ""

function love.load(arguments)
  local path = assert(arguments[1], "usage: love examples/character MODEL")
  loading = glnn.job(function() return glnn.text.load(path, { weights = "q8" }):chat { system = CHARACTER } end)
  love.keyboard.setKeyRepeat(true)
  love.graphics.setFont(love.graphics.newFont(18))
end

function love.update()
  if not chat and loading:step(SECONDS_EACH_FRAME) then chat = loading:result() end
  if reply then reply:step(SECONDS_EACH_FRAME) end
end

function love.textinput(text)
  if #typed < 200 then typed = typed .. text end
end

function love.keypressed(key)
  if key == "backspace" then typed = typed:sub(1, (utf8.offset(typed, -1) or 1) - 1) end
  if key == "return" and chat and typed ~= "" then
    reply = chat:start(typed, { max_tokens = 60 })
    typed = ""
  end
end

local function draw_innkeeper(time, is_talking)
  local y = 190 + 4 * math.sin(2 * time)
  love.graphics.setColor(0.45, 0.25, 0.15)
  love.graphics.ellipse("fill", 130, y + 130, 85, 80)
  love.graphics.setColor(0.95, 0.75, 0.6)
  love.graphics.circle("fill", 130, y, 60)
  love.graphics.setColor(0.15, 0.1, 0.1)
  love.graphics.circle("fill", 110, y - 12, 6)
  love.graphics.circle("fill", 150, y - 12, 6)
  love.graphics.ellipse("fill", 130, y + 26, 16, is_talking and 7 + 5 * math.sin(14 * time) or 2)
end

function love.draw()
  local width, height = love.graphics.getDimensions()
  love.graphics.clear(0.12, 0.1, 0.14)
  draw_innkeeper(love.timer.getTime(), reply and not reply.reason and reply.text ~= "")
  love.graphics.setColor(1, 1, 1)
  love.graphics.print(("%d frames a second"):format(love.timer.getFPS()), 20, 20)
  if not chat then return love.graphics.rectangle("fill", 260, 180, (width - 300) * loading.progress, 8) end
  love.graphics.printf(reply and reply.text or "Type something, and press Enter.", 260, 120, width - 300)
  love.graphics.printf("> " .. typed, 20, height - 60, width - 40)
end
