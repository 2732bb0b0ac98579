-- Usage: lua bench/speech.lua WHISPER_FOLDER VOICE.onnx
-- Whisper's encoder against the device's ceiling, and what a sentence of a new length costs a Piper voice. Times are
-- the process's CPU time on a software driver, and otherwise the clock's.
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "bench.support"

assert(arg[2], "usage: speech.lua WHISPER_FOLDER VOICE.onnx")

local ROUNDS = 3
local SENTENCES = {
  "The old bridge fell during the storm.",
  "Bring me three apples, and I will show you the way.",
  "Nobody has seen the miller since last winter.",
  "The road to the north is closed until the snow has melted.",
  "Take care in the forest.",
}

local context = glnn.default_context()
local clock = support.clock(context)
glnn.clock = clock -- which the ceiling reads

local function seconds_of(body, ...)
  context:finish()
  local started = clock()
  body(...)
  context:finish()
  return clock() - started
end

local recognizer, ceiling = glnn.speech.recognizer(arg[1]), require "glnn.doctor.ceiling"(context)
local window = glnn.rand(recognizer.encoder.inputs[1].shape)
recognizer.encoder(window)
local multiply_adds = recognizer.encoder:stats().multiply_adds -- of that run's plan
local share = support.median(
  list.map(
    list.range(1, ROUNDS),
    function() return multiply_adds / seconds_of(recognizer.encoder, window) / ceiling() end
  )
)
print(("Whisper's encoder: %.1f G multiply-adds, at %.1f%% of the ceiling"):format(multiply_adds / 1e9, 100 * share))
recognizer:close()

-- Without noise, a repeated sentence has exactly the same sizes.
local voice, steady = glnn.speech.voice(arg[2]), { noise_scale = 0, noise_w = 0 }
voice:speak("This first sentence is the longest, and it compiles the programs that the others will use.", steady)
local ratios = list.map(SENTENCES, function(sentence)
  local new = seconds_of(voice.speak, voice, sentence, steady)
  local repeated = seconds_of(voice.speak, voice, sentence, steady)
  print(("  %.2f s new, %.2f s repeated: %s"):format(new, repeated, sentence))
  return new / repeated
end)
print(("Piper: a new sentence costs %.2f times a repeated one"):format(support.median(ratios)))
