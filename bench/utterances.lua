-- Usage: lua bench/utterances.lua WHISPER_FOLDER PIPER_VOICE
-- Whisper on short utterances, with and without the rest of its window: the words that it gets wrong, and the processor
-- time, which with a software renderer is all the work. The voice says them at several levels, over a little noise.
local glnn = require "glnn"

assert(arg[2], "usage: utterances.lua WHISPER_FOLDER PIPER_VOICE")

local RATE, LEVELS = 16000, { 1, 0.3, 0.05 }

local SENTENCES = {
  "Yes.",
  "No, thank you.",
  "Open the gate.",
  "Who goes there?",
  "Where can I find the blacksmith?",
  "I would like to buy a sword, please.",
  "How much is a room for the night?",
  "My horse has lost a shoe on the mountain road.",
  "Tell the captain that the bridge is on fire.",
  "Have you seen a tall man in a green cloak?",
  "The river rose past the old mill during the night, and nobody saw it.",
  "If you let me through before dark, I will bring you apples from the market.",
}

local function words_of(text)
  local words = {}
  for word in text:lower():gmatch "[%w']+" do
    words[#words + 1] = word
  end
  return words
end

local function edit_distance(a, b)
  local above = {}
  for row = 0, #a do
    local costs = { [0] = row }
    for column = 1, #b do
      local changed = row > 0 and above[column - 1] + (a[row] == b[column] and 0 or 1) or math.huge
      costs[column] = math.min(changed, costs[column - 1] + 1, (above[column] or math.huge) + 1)
    end
    above = costs
  end
  return above[#b]
end

local recognizer, voice = glnn.speech.recognizer(arg[1]), glnn.speech.voice(arg[2])
glnn.manual_seed(1)
local sounds = {}
for index, sentence in ipairs(SENTENCES) do
  local sound = glnn.audio.resample(voice:speak(sentence, { noise_scale = 0, noise_w = 0 }), voice.rate, RATE)
  sound = sound:pad { 0.3 * RATE, 0.3 * RATE }
  sounds[index] = (sound + glnn.randn(sound.shape) * 0.01) * LEVELS[index % #LEVELS + 1]
end

local function timed(sound, full_window)
  local started = os.clock()
  local text = recognizer:transcribe(sound, { language = "en", timestamps = false, full_window = full_window })
  return text, os.clock() - started
end

for _, full_window in ipairs { false, true } do
  local wrong, count = 0, 0
  for index, sound in ipairs(sounds) do
    local wanted = words_of(SENTENCES[index])
    wrong = wrong + edit_distance(wanted, words_of((timed(sound, full_window))))
    count = count + #wanted
  end
  local _, seconds = timed(sounds[5]:narrow(2, 1, 2 * RATE), full_window)
  print(
    ("full_window = %s: %d of %d words wrong; 2 s take %.1f s"):format(tostring(full_window), wrong, count, seconds)
  )
end
print(("30 s take %.1f s"):format(select(2, timed(glnn.concat(sounds, 2):narrow(2, 1, 30 * RATE), true))))
