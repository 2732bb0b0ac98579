-- Writes down what is said in a recording, with times.
--   hf download openai/whisper-tiny --local-dir whisper-tiny
local glnn = require "glnn"

assert(arg[2], "usage: transcribe.lua FOLDER RECORDING [LANGUAGE]")

local function show(segment) print(("%6.2f to %6.2f  %s"):format(segment.start, segment.stop, segment.text)) end

glnn.speech.recognizer(arg[1]):transcribe(arg[2], { language = arg[3], on_segment = show })
