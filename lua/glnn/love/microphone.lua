-- What a listener hears in LÖVE: a recording device, or a recording in its place.
local check = require "glnn.base.check"
local clock = require("glnn.core").clock
local errors = require "glnn.base.errors"
local objects = require "glnn.love.objects"
local sound = require "glnn.love.sound"

---A recording device drops what is not read within this many seconds, as while a level loads.
local RECORDING_SECONDS, RECORDING_RATE = 30, 16000

---A sound may still reach the microphone this long after it was played, through the system's buffers and the room.
local ECHO_SECONDS = 0.4

---@param device any # a RecordingDevice
---@param has_headphones boolean
---@return glnn.Microphone
local function from_device(device, has_headphones)
  local microphone, read_at = {}, nil
  function microphone.read()
    if not (read_at or device:start(RECORDING_SECONDS * RECORDING_RATE, RECORDING_RATE, 16, 1)) then
      errors.raise("microphone: '%s' cannot record", device:getName())
    end
    local may_echo = not has_headphones and sound.has_played_since((read_at or clock()) - ECHO_SECONDS)
    read_at = clock()
    local data = device:getData()
    -- It is left out rather than silenced, since after a silence the room's own noise would stand out as speech does.
    return not may_echo and data or nil
  end
  function microphone.stop()
    if read_at then device:stop() end
    read_at = nil
  end
  return microphone
end

---@param data any # a SoundData
---@param first integer # from 0
---@param count integer # of frames
---@return any
local function part_of(data, first, count)
  local ffi, depth, channels = require "ffi", data:getBitDepth(), data:getChannelCount()
  local part = objects.module("sound").newSoundData(count, data:getSampleRate(), depth, channels)
  local start = ffi.cast("char *", data:getFFIPointer()) + first * channels * depth / 8
  ffi.copy(part:getFFIPointer(), start, part:getSize())
  return part
end

---@param data any # a SoundData
---@return glnn.Microphone
local function from_recording(data)
  local microphone, started_at, given = { has_ended = false }, nil, 0
  function microphone.read()
    started_at = started_at or clock()
    local first = given
    given = math.min(math.floor((clock() - started_at) * data:getSampleRate()), data:getSampleCount())
    microphone.has_ended = given == data:getSampleCount()
    return given > first and part_of(data, first, given - first) or nil
  end
  function microphone.stop() end
  return microphone
end

---@return any? # where the system has none, LÖVE may still list one without a name, which cannot record
local function default_device()
  local device = objects.module("audio").getRecordingDevices()[1]
  return device and device:getName() ~= "" and device or nil
end

---Makes a microphone for a recognizer's `listen`, which starts it and stops it. Unless the player has headphones, a
---device is deaf while one of glnn's players sounds, so that a voice is not taken for the player's.
---@param source? any # a RecordingDevice, by default the system's own; or a SoundData, to be heard at its own pace
---@param options? { headphones: boolean? }
---@return glnn.Microphone? # nil if there is no device
local function microphone(source, options)
  options = check.options("microphone", options, { "headphones" })
  local has_headphones = check.flag("microphone", "headphones", options.headphones, false)
  if objects.is(source, "SoundData") then return from_recording(source) end
  source = source or default_device()
  if not source then return nil end
  if not objects.is(source, "RecordingDevice") then
    errors.raise("microphone: expected a RecordingDevice or a SoundData, got %s", check.describe(source))
  end
  return from_device(source, has_headphones)
end

return microphone
