-- SoundData to and from samples, which are channels x frames from -1 to 1; and a player for a voice.
local array = require "glnn.array"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local clock = require("glnn.core").clock
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local objects = require "glnn.love.objects"
local pcm = require "glnn.array.pcm"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local sound = {}

---@param data any
---@return glnn.Array? samples # nil if it is not a SoundData
---@return integer? rate
function sound.read(data)
  if not objects.is(data, "SoundData") then return nil end
  local dtype = data:getBitDepth() == 16 and "int16" or "uint8"
  return pcm.decode(data:getString(), dtype, data:getChannelCount()), data:getSampleRate()
end

---Makes a 16-bit SoundData, for love.audio.newSource or a queueable Source.
---@param samples glnn.Tensor # floats from -1 to 1: frames, or channels x frames
---@param rate integer # frames a second
---@return any
function sound.to_sound(samples, rate)
  local shape = class.value(samples, "to_sound").shape
  local channels, frames = #shape == 2 and shape[1] or 1, shape[#shape]
  if #shape < 1 or #shape > 2 or channels > 2 or channels == 0 then
    errors.raise("to_sound: expected frames, or 1 or 2 channels x frames, got %s", shapes.format(shape))
  end
  check.whole("to_sound: the rate", rate, 1)
  -- LÖVE has no empty sound, so a voice with nothing to say gives one silent frame.
  local data = objects.module("sound").newSoundData(math.max(frames, 1), rate, 16, channels)
  local bytes = pcm.encode(array.reshape(tracing.read(samples, "to_sound"), { channels, frames }), "int16")
  require("ffi").copy(data:getFFIPointer(), bytes, #bytes)
  return data
end

---For each player, the time by the clock until which it is known to sound.
local sounding_until = setmetatable({}, { __mode = "k" })

---Tells whether any player has sounded since a time.
---@param time number # by the clock
---@return boolean
function sound.has_played_since(time)
  for _, ending in pairs(sounding_until) do
    if ending > time then return true end
  end
  return false
end

---The most that LÖVE allows.
local QUEUE_BUFFERS = 64

---A queue that has just run dry looks paused for up to this long, until LÖVE's audio thread empties it.
local SETTLING_SECONDS = 0.02

---Makes a player for a voice's `stream`. It plays one stream at a time.
---@param source? any # a queueable Source of one 16-bit channel at the voice's rate; by default it makes one
---@return glnn.Player
function sound.player(source)
  local audio = objects.module "audio"
  if source ~= nil and not (objects.is(source, "Source") and source:getType() == "queue") then
    errors.raise("player: expected a Source from love.audio.newQueueableSource, got %s", check.describe(source))
  end
  -- A queue's getDuration goes on counting what was stopped, so the seconds of the latest buffers are kept here.
  local player, lengths, capacity = {}, {}, source and source:getFreeBufferCount() or QUEUE_BUFFERS
  local function queued() return source and capacity - source:getFreeBufferCount() or 0 end
  local is_own, own_rate = source == nil, nil
  -- LÖVE plays only so many Sources at once, so one that it has refused is tried again.
  local is_refused = false
  local function start() is_refused = not source:play() end
  local function is_paused() return queued() > 0 and not (is_refused or source:isPlaying()) end
  local function wait()
    player.remaining()
    jobs.end_step()
  end
  local function change_rate(rate)
    while queued() > 0 do
      wait()
    end
    source = audio.newQueueableSource(rate, 16, 1, capacity)
    own_rate = rate
  end
  local function note_silence() sounding_until[player] = math.min(sounding_until[player] or -math.huge, clock()) end
  function player.play(_, samples, rate)
    local data = sound.to_sound(samples, rate)
    if is_own and rate ~= own_rate then change_rate(rate) end
    local settled = clock() + SETTLING_SECONDS
    while queued() == capacity or is_paused() and clock() < settled do
      wait()
    end
    local was_paused = is_paused()
    if not pcall(source.queue, source, data) then
      local wanted = ("love.audio.newQueueableSource(%d, 16, %d)"):format(rate, data:getChannelCount())
      errors.raise("player: the Source has another format than the sound; make it with %s", wanted)
    end
    table.insert(lengths, 1, data:getDuration())
    lengths[capacity + 1] = nil
    if not was_paused then start() end
    player.remaining() -- which notes when it will fall silent
  end
  function player.remaining()
    local count, seconds = queued(), 0
    if count == 0 then return 0 end
    if is_refused then start() end
    for index = 1, count do
      seconds = seconds + (lengths[index] or 0)
    end
    seconds = seconds - source:tell()
    -- LÖVE's audio thread may have taken a buffer back meanwhile.
    if queued() ~= count then return player.remaining() end
    seconds = math.max(seconds, 0)
    note_silence()
    if source:isPlaying() then sounding_until[player] = clock() + seconds end
    return seconds
  end
  function player.stop()
    if source then source:stop() end
    is_refused = false
    note_silence()
  end
  return player
end

return sound
