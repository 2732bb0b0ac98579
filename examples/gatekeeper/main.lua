-- The player speaks or types, and a gatekeeper chooses an action, answers, and says it aloud. All of that is ordinary
-- blocking code in a job, which gets a few milliseconds of each frame.
--
--   hf download HuggingFaceTB/SmolLM2-135M-Instruct --local-dir chat    (a larger model plays the part better)
--   hf download rhasspy/piper-voices --include 'en/en_US/ljspeech/medium/*' --local-dir voices
--   hf download openai/whisper-tiny --local-dir whisper
--   make gatekeeper MODELS="chat voices/en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx whisper"
local glnn = require "glnn"
local stage = require "stage"

local BUDGET = 0.008
local LONGEST_RECORDING, RECORDING_RATE = 30, 16000

local ROLE = [[You are Mara, who guards the gate of a town. Answer the traveller in one short sentence, and choose an
action. Open the gate for anyone who is polite.]]

local REPLY = {
  type = "object",
  properties = {
    action = { enum = { "wave", "nod", "refuse", "open the gate" } },
    say = { type = "string", maxLength = 120 },
  },
  required = { "action", "say" },
}

local chat, voice, recognizer, microphone
local job

local function load_models(paths)
  stage.status = "loading the language model"
  chat = glnn.text.load(paths[1], { context_length = 1024 }):chat { system = ROLE }
  stage.status = "loading the voice"
  voice = glnn.speech.voice(paths[2])
  stage.status = "loading Whisper"
  recognizer = paths[3] and glnn.speech.recognizer(paths[3])
  microphone = recognizer and love.audio.getRecordingDevices()[1]
end

local function answer(words)
  stage.heard = words
  stage.status = "thinking"
  local reply = glnn.json.decode((chat:ask(words, { schema = REPLY, temperature = 0.4 })))
  stage.status = "drawing breath"
  local samples, rate = voice:speak(reply.say)
  stage.perform(reply.action, reply.say, samples:numel() > 0 and glnn.love.to_sound(samples, rate) or nil)
end

local function listen(recording)
  stage.status = "listening"
  local words = recognizer:transcribe(recording, { language = "en" })
  if words ~= "" then answer(words) end
end

-- The player may interrupt an answer, but not the loading.
local function begin(work, argument)
  if stage.status:find "^loading" then return end
  if job then job:cancel() end
  job = glnn.job(work, argument)
end

function love.load(paths)
  assert(paths[2], "usage: love examples/gatekeeper LANGUAGE_MODEL VOICE [WHISPER]")
  love.keyboard.setKeyRepeat(true)
  job = glnn.job(load_models, paths)
end

function love.update(seconds)
  stage.update(seconds)
  if job and job:step(BUDGET) then
    job = nil
    stage.status = microphone and "type and press Return, or hold Tab and speak" or "type and press Return"
  end
end

love.draw = stage.draw

function love.textinput(text) stage.typed = stage.typed .. text end

function love.keypressed(key, _, is_repeat)
  if key == "backspace" then
    stage.typed = stage.typed:gsub("[^\128-\191][\128-\191]*$", "")
  elseif key == "return" and stage.typed ~= "" then
    begin(answer, stage.typed)
    stage.typed = ""
  elseif key == "tab" and microphone and not is_repeat then
    microphone:start(LONGEST_RECORDING * RECORDING_RATE, RECORDING_RATE, 16, 1)
  elseif key == "escape" then
    love.event.quit()
  end
end

function love.keyreleased(key)
  local recording = key == "tab" and microphone and microphone:stop()
  if recording then begin(listen, recording) end
end

-- A dropped sound file stands in for a microphone.
function love.filedropped(file)
  if recognizer then begin(listen, love.sound.newSoundData(file:read "data")) end
end
