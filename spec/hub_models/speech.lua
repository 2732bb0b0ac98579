local glnn = require "glnn"

local WAV_HEADER = 44

-- As speech.py makes it.
local function recording(case)
  local espeak = assert(io.popen(('espeak-ng --stdout -p 80 -s 200 "%s"'):format(case.say)))
  local bytes = espeak:read("*a"):sub(WAV_HEADER + 1):rep(case.times or 1)
  espeak:close()
  return glnn.audio.frombytes(bytes, { dtype = "int16" })
end

return {
  recognizer = {
    open = glnn.speech.recognizer,
    run = function(recognizer, case)
      local sound = recording(case)
      local text, words = recognizer:transcribe(sound)
      return { text = text, words = words, logits = case.logits and (recognizer.encoder(sound[1])) }
    end,
  },
}
