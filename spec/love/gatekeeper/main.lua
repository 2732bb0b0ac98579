-- Plays examples/gatekeeper, whose own main.lua is game.lua here, by its keys and its mouse.
local glnn = require "glnn"

-- The tiny language model takes a token for each byte.
local load_text = glnn.text.load
function glnn.text.load(path, options)
  if path:find "mind" then options.context_length = 4096 end
  return load_text(path, options)
end

require "game"
local minds = require "minds"
local panel = require "panel"
local story = require "story"

local view
local draw_panel = panel.draw
function panel.draw(state, shown)
  view = shown
  draw_panel(state, shown)
end

local function play_until(is_done, frame_seconds)
  local frames = 0
  repeat
    love.update(frame_seconds or 0.1)
    frames = frames + 1
    if frames % 50 == 1 then love.draw() end
    assert(not (view and view.problem), view and view.problem)
  until is_done()
end

local function is_answered() return view.answer and not view.is_looking and view.answer.status ~= "running" end

local function type_in(words)
  love.textinput(words)
  love.keypressed "return"
end

local function message(name, from_end)
  local messages = minds.of[name].chat.messages
  return messages[#messages - (from_end or 0)]
end

local function drop_a_recording()
  local phase = glnn.arange(8000) * (2 * math.pi / 16000)
  local vowel = ((phase * 420):sin() + (phase * 560):sin()) * (phase * 2):sin():square() * 0.2
  local bytes = glnn.audio.encode(vowel:pad { 4000, 0 }, 16000)
  love.filedropped {
    read = function() return love.filesystem.newFileData(bytes, "words.wav") end,
    getFilename = function() return "words.wav" end,
  }
end

local SCENES = {}

function SCENES.first()
  drop_a_recording()
  play_until(is_answered)
  assert(
    view.heard ~= "" and view.heard == story.state.last_words and minds.of.Mara.chat.messages[4].words == view.heard
  )

  type_in "Open the gate."
  play_until(function() return view.answer.speech:said() ~= "" end, 0)
  love.keypressed "escape"
  local said, line = message("Mara").content, message("Mara", 1).content
  assert(said ~= "" and #said < #line and line:sub(1, #said) == said and not story.state.is_gate_open, said)

  type_in "Borin, I would like to buy an apple."
  play_until(is_answered)
  assert(message("Borin").content == ("One fine %s, for one coin. A pleasure, friend!"):format(story.state.satchel[3]))

  story.state.satchel[3] = "apple" -- the tiny model may have sold something else
  love.mousepressed(450, 400)
  love.mousepressed(900, 520)
  play_until(function() return story.state.is_pip_fed end, 0)
  -- It ends here, in the middle of Pip's answer and without love.quit, as a crash would.
end

function SCENES.second()
  assert(story.state.is_pip_fed and story.state.facing == "Pip" and #story.state.satchel == 2)
  assert(message("Borin").content:find "^One fine")
  assert(message("Pip", 3).words:find "It is an apple" and message("Pip", 1).name == "eat")
  love.mousepressed(750, 520)
  assert(view.is_looking)
  play_until(is_answered)
  assert(view.heard:find "^Look at this" and not view.heard:find "coin")

  love.keypressed "f2"
  local picture = love.image.newImageData(3, 2):encode "png"
  love.filedropped { read = function() return picture end }
  play_until(is_answered)
  assert(view.has_headphones and view.shown:getWidth() == 3)

  type_in("Mara! Grüß dich! " .. story.state.password:upper())
  play_until(is_answered)
  assert(story.state.is_gate_open and message("Mara").content:find "Welcome to Harrow")
  love.quit()
end

function SCENES.refused()
  love.draw()
  type_in "Hello"
  love.keypressed "escape"
  love.quit()
  assert(love.filesystem.getInfo "saved.json")
  love.keypressed "f5"
  love.quit()
  assert(not love.filesystem.getInfo "saved.json")
end

function love.run()
  local succeeded, problem = xpcall(function()
    love.load {}
    local scene = os.getenv "SCENE"
    if scene ~= "refused" then play_until(function() return view ~= nil end) end
    SCENES[scene]()
  end, debug.traceback)
  print(succeeded and "passed" or problem)
  return function() return 0 end
end
