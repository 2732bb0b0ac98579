-- Runs inside LÖVE, with sound: a stream plays through a queue, which is paused so that the clock does not matter,
-- and a listener takes SoundData.
local glnn = require "glnn"

local RATE = 8000

-- The device is a stand-in that always has sound.
local function check_echo(player)
  local objects = require "glnn.love.objects"
  local device, is = { start = function() return true end, getData = function() return "sound" end }, objects.is
  function objects.is(value, kind) return value == device and kind == "RecordingDevice" or is(value, kind) end
  local usual, with_headphones = glnn.love.microphone(device), glnn.love.microphone(device, { headphones = true })
  player:play(glnn.zeros { 60 * RATE }, RATE)
  assert(not usual:read() and with_headphones:read())
  player:stop()
  assert(not usual:read())
  love.timer.sleep(0.5)
  usual:read() -- all since the last read, which may hold the echo
  assert(usual:read())
end

local function check_recording()
  local recording = glnn.love.to_sound(glnn.rand { 2, 400 }, RATE)
  local microphone, pieces = glnn.love.microphone(recording), {}
  repeat
    local piece = microphone:read()
    table.insert(pieces, piece and piece:getString() or "")
  until microphone.has_ended
  assert(table.concat(pieces) == recording:getString())
end

local function play_out(player)
  local deadline = love.timer.getTime() + 60
  repeat
    love.timer.sleep(0.01)
    assert(love.timer.getTime() < deadline, "the player never ends")
  until player:remaining() == 0
end

local function check_formats()
  local player = glnn.love.player()
  player:play(glnn.zeros { 80 }, RATE)
  player:play(glnn.zeros { 80 }, 2 * RATE)
  play_out(player)
  player = glnn.love.player(love.audio.newQueueableSource(44100, 16, 2))
  local _, problem = pcall(player.play, player, glnn.zeros { 80 }, RATE)
  assert(problem:find("newQueueableSource(8000, 16, 1)", 1, true), problem)
end

local function check_crowd()
  local player, others, long = glnn.love.player(), {}, love.sound.newSoundData(60 * RATE, RATE, 8, 1)
  repeat
    table.insert(others, others[1] and others[1]:clone() or love.audio.newSource(long))
  until not others[#others]:play()
  player:play(glnn.zeros { 80 }, RATE)
  assert(player:remaining() > 0)
  love.audio.stop(others)
  play_out(player)
end

local function main()
  local inputs = { { "input", { 1, -1 }, "int64" }, { "input_lengths", { 1 }, "int64" }, { "scales", { 3 } } }
  local model = glnn.compile(function(ids) return ids:float():sin():tile { 1, RATE / 2 } end, inputs)
  local ids = { _ = { 0 }, ["^"] = { 1 }, ["$"] = { 2 }, a = { 3 } }
  local config = { audio = { sample_rate = RATE }, phoneme_type = "text", phoneme_id_map = ids }
  local source = love.audio.newQueueableSource(RATE, 16, 1)
  local player = glnn.love.player(source)
  local function pause()
    source:pause()
    source:seek(1.25)
  end
  local speech = glnn.speech.voice(model, { config = config }):stream { player = player, pause = 0, on_sound = pause }

  speech:push "a, "
  speech:step(math.huge)
  assert(player:remaining() == 1.25 and speech:phoneme() == "a")
  player:play(glnn.zeros { RATE }, RATE)
  assert(player:remaining() == 2.25 and not source:isPlaying())
  speech:interrupt()
  assert(player:remaining() == 0)

  player:play(glnn.zeros { RATE }, RATE)
  assert(player:remaining() <= 1)
  player:stop()

  player = glnn.love.player()
  player:play(glnn.zeros { 80 }, RATE)
  play_out(player)
  check_formats()
  check_crowd()
  check_echo(player)
  check_recording()
  assert(not pcall(glnn.love.player, {}) and not pcall(glnn.love.microphone, source))

  local vowel = (glnn.arange(RATE / 4) * 0.4):sin():pad { RATE / 4, 0 }
  local microphone = { read = function() return glnn.love.to_sound(vowel, RATE) end, stop = function() end }
  local listener = glnn.speech.recognizer("spec/speech/fixtures/wav2vec2"):listen { microphone = microphone }
  listener:step(math.huge)
  assert(listener.is_speaking and not pcall(listener.push, listener, love.sound.newSoundData(9, 2 * RATE, 16, 1)))
end

function love.run()
  print(select(2, xpcall(main, debug.traceback)) or "passed")
  return function() return 0 end
end
