-- Usage: lua bench/recording.lua WHISPER_FOLDER [MINUTES]
-- The peak memory of transcribing a long 44.1 kHz stereo recording, an hour by default, after that of a short one. The
-- recording is silence between two tones, so all of it is decoded, resampled and analysed twice, but little is heard.
-- It needs Linux.
local glnn = require "glnn"

assert(arg[1], "usage: recording.lua WHISPER_FOLDER [MINUTES]")

local RATE = 44100

local function peak_megabytes()
  local status = assert(io.open "/proc/self/status")
  local kilobytes = status:read("*a"):match "VmHWM:%s*(%d+)"
  status:close()
  return kilobytes / 1024
end

local tone = glnn.audio.tobytes((glnn.arange(RATE) * 0.05):sin():expand(2, -1) * 0.3)
local silence = ("\0"):rep(#tone)

-- A header that counts no samples is what a recorder writes first.
local function record(path, seconds)
  local file = assert(io.open(path, "wb"))
  assert(file:write(glnn.audio.encode(glnn.zeros { 2, 0 }, RATE)))
  for second = 1, seconds do
    assert(file:write((second == 1 or second == seconds) and tone or silence))
  end
  assert(file:close())
end

local recognizer, path = glnn.speech.recognizer(arg[1]), os.tmpname()
for _, minutes in ipairs { 1, tonumber(arg[2]) or 60 } do
  record(path, minutes * 60)
  local started = os.clock()
  recognizer:transcribe(path, { language = "en", max_tokens = 4 })
  print(("%3g minutes: peak %.0f MB, %.0f s of CPU time"):format(minutes, peak_megabytes(), os.clock() - started))
end
os.remove(path)
