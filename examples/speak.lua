-- Reads a text aloud, into a file. It needs a packed voice, or the espeak-ng program and a voice with its JSON:
--   hf download rhasspy/piper-voices --include 'en/en_US/ljspeech/medium/*' --local-dir voices
local glnn = require "glnn"

assert(arg[2], "usage: speak.lua VOICE.onnx TEXT [OUTPUT.wav]")
local output_path = arg[3] or "speech.wav"

local samples, rate = glnn.speech.voice(arg[1]):speak(arg[2])
glnn.audio.save(output_path, samples, rate)

print(("wrote %s, of %.1f seconds"):format(output_path, samples:size(2) / rate))
