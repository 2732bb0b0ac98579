-- Usage: lua bench/utterances.lua WHISPER_FOLDER PIPER_VOICE [short]
-- Whisper on the short utterances of sentences.txt, with and without the rest of its window, or only without: the words
-- that it gets wrong, and the processor time, which with a software renderer is all the work. The voice, which may be
-- packed, says them at several levels, over a little noise.
local english = require "glnn.speech.pronouncer.english"
local glnn = require "glnn"
local support = require "bench.support"

assert(arg[2], "usage: utterances.lua WHISPER_FOLDER PIPER_VOICE [short]")

local RATE, LEVELS = 16000, { 1, 0.3, 0.05 }

-- stylua: ignore
local DIGITS = {
  one = "1", two = "2", three = "3", four = "4", five = "5", six = "6", seven = "7", eight = "8", nine = "9",
  ten = "10", eleven = "11", twelve = "12", first = "1st", second = "2nd", third = "3rd", tenth = "10th",
}

-- Whisper may write "$3" or "three dollars".
local function words_of(text)
  local words = {}
  for word in english.read(text):lower():gmatch "[%w']+" do
    words[#words + 1] = DIGITS[word] or word
  end
  return words
end

local recognizer, voice = glnn.speech.recognizer(arg[1]), glnn.speech.voice(arg[2])

local function timed(sound, full_window)
  local started = os.clock()
  local text = recognizer:transcribe(sound, { language = "en", timestamps = false, full_window = full_window })
  return text, os.clock() - started
end

local ways = { { name = "short", full_window = false, wrong = 0 } }
if arg[3] ~= "short" then ways[2] = { name = "full", full_window = true, wrong = 0 } end
local sounds, count = {}, 0
for sentence in io.lines "bench/sentences.txt" do
  local index, wanted = #sounds + 1, words_of(sentence)
  local sound = glnn.audio.resample(voice:speak(sentence, { noise_scale = 0, noise_w = 0 }), voice.rate, RATE)
  sound = sound:pad { 0.3 * RATE, 0.3 * RATE }
  glnn.manual_seed(index)
  sounds[index] = (sound + glnn.randn(sound.shape) * 0.01) * LEVELS[index % #LEVELS + 1]
  count = count + #wanted
  for _, way in ipairs(ways) do
    local text = timed(sounds[index], way.full_window)
    local wrong = support.edit_distance(wanted, words_of(text))
    way.wrong = way.wrong + wrong
    if wrong > 0 then io.stderr:write(("%d, %s: %d wrong in: %s\n"):format(index, way.name, wrong, text)) end
  end
end

local joined = glnn.concat(sounds, 2)
for _, way in ipairs(ways) do
  local _, seconds = timed(sounds[5]:narrow(2, 1, 2 * RATE), way.full_window)
  local line = "%s window: %d of %d words wrong (%.1f%%); 2 s take %.2f s"
  print(line:format(way.name, way.wrong, count, 100 * way.wrong / count, seconds))
end
print(("30 s take %.2f s"):format(select(2, timed(joined:narrow(2, 1, 30 * RATE), true))))
