-- Finds where speech starts and ends in live sound. Speech is louder than the recent background, and some of it has a
-- pitch, which a knock or a gust has not. This runs on the host, so listening to a quiet room costs the device nothing.
local array = require "glnn.array"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

---@class glnn.HeardFrame
---@field bytes string # float32
---@field wave number[] # its band from about 300 to 2000 Hz
---@field earlier number[] # that of the frame before
---@field power number # in that band
---@field is_voiced? boolean # once it has been asked

---@class glnn.HeardSpeech
---@field bytes string # float32
---@field start number # seconds
---@field stop number

---@class glnn.Endpoints
---@field frame_bytes integer
---@field frame_seconds number
---@field is_speaking boolean
---@field count integer # of all the frames so far
---@field package stride integer # the samples that are averaged into one of a wave
---@field package wave_rate number
---@field package silence number
---@field package frames glnn.HeardFrame[] # the latest, which no utterance has taken
---@field package powers number[] # a ring of the recent frames'
---@field package wave number[] # the last frame's
---@field package mean? number # the last one that went into it
local Endpoints = {}
Endpoints.__index = Endpoints

local FRAME_SECONDS, WAVE_RATE = 0.02, 4000

---The background is the quietest frame of this many seconds, or this power. A loud frame has 8 dB more.
local BACKGROUND_SECONDS, LEAST_BACKGROUND, LOUD = 2, 1e-9, 6.3

---A voiced frame correlates this well with itself at the period of some pitch, and speech has this many.
local LOWEST_PITCH, HIGHEST_PITCH, LEAST_CORRELATION, FEWEST_VOICED = 70, 400, 0.55, 4

---An utterance is given with this much around it, for its quiet consonants.
local MARGIN_SECONDS = 0.3

---One that reaches this length, which fits a window of Whisper's, is cut at its quietest recent frame.
local LONGEST_SECONDS = 28

---@param rate integer
---@param silence number # the seconds that end an utterance
---@return glnn.Endpoints
function Endpoints.new(rate, silence)
  local stride = math.max(math.floor(rate / WAVE_RATE + 0.5), 1)
  local samples = stride * math.floor(FRAME_SECONDS * rate / stride + 0.5)
  return setmetatable({
    frame_bytes = 4 * samples,
    frame_seconds = samples / rate,
    is_speaking = false,
    count = 0,
    stride = stride,
    wave_rate = rate / stride,
    silence = silence,
    frames = {},
    powers = {},
    wave = {},
  }, Endpoints)
end

---@param self glnn.Endpoints
---@param seconds number
---@return integer
local function frames_in(self, seconds) return math.ceil(seconds / self.frame_seconds) end

---Averaging takes out the highs, and differences take out hum and rumble.
---@param self glnn.Endpoints
---@param bytes string
---@return glnn.HeardFrame
local function analyse(self, bytes)
  local samples = array.to_list { dtype = "float32", shape = { math.floor(#bytes / 4) }, bytes = bytes }
  local frame = { bytes = bytes, wave = {}, earlier = self.wave, power = 0 }
  for first = 1, #samples, self.stride do
    local mean = 0
    for index = first, first + self.stride - 1 do
      mean = mean + samples[index] / self.stride
    end
    local change = mean - (self.mean or mean)
    frame.wave[#frame.wave + 1] = change
    frame.power = frame.power + change * change * self.stride / #samples
    self.mean = mean
  end
  local is_finite = frame.power < math.huge
  if not is_finite then errors.raise "listen: the sound holds NaN or infinity" end
  self.wave = frame.wave
  return frame
end

---@param self glnn.Endpoints
---@param frame glnn.HeardFrame
---@return boolean
local function has_pitch(self, frame)
  local wave, earlier = frame.wave, frame.earlier
  for period = math.floor(self.wave_rate / HIGHEST_PITCH), math.ceil(self.wave_rate / LOWEST_PITCH) do
    local product, energy = 0, 0
    for index = 1, #wave do
      local past = wave[index - period] or earlier[#earlier + index - period] or 0
      product = product + wave[index] * past
      energy = energy + past * past
    end
    if product > LEAST_CORRELATION * math.sqrt(energy * frame.power * #wave) then return true end
  end
  return false
end

---The latest run of loud frames, with gaps that are too short to end an utterance.
---@param self glnn.Endpoints
---@param threshold number
---@return integer? first # nil if it ended long enough ago
---@return integer voiced # how many of them are
local function latest_run(self, threshold)
  local first, voiced, gap = nil, 0, frames_in(self, self.silence)
  for index = #self.frames, 1, -1 do
    local frame = self.frames[index]
    if (first or #self.frames + 1) - index > gap then break end
    if frame.power > threshold then
      first = index
      if self.is_speaking then break end
      if frame.is_voiced == nil then frame.is_voiced = has_pitch(self, frame) end
      voiced = voiced + (frame.is_voiced and 1 or 0)
    end
  end
  return first, voiced
end

---@param self glnn.Endpoints
---@return number # the power of a loud frame
local function threshold_of(self) return LOUD * math.max(math.min(list.unpack(self.powers)), LEAST_BACKGROUND) end

---Gives the utterance in progress.
---@param last? integer # frame; by default the latest
---@return glnn.HeardSpeech
function Endpoints:so_far(last)
  local parts = list.map(list.slice(self.frames, 1, last), function(frame) return frame.bytes end)
  local start = (self.count - #self.frames) * self.frame_seconds
  return { bytes = table.concat(parts), start = start, stop = start + #parts * self.frame_seconds }
end

---@param self glnn.Endpoints
---@param last integer
---@return glnn.HeardSpeech
local function take(self, last)
  local speech = self:so_far(last)
  self.frames = list.slice(self.frames, last + 1)
  return speech
end

---Ends the utterance in progress. A frame is also measured against those after it, since a background that is louder
---than the speech may have set in.
---@return glnn.HeardSpeech? # nil if there is none, or if it has turned out to be a new background, such as a hum
function Endpoints:finish()
  if not self.is_speaking then return nil end
  self.is_speaking = false
  local threshold = threshold_of(self)
  for last = #self.frames, 1, -1 do
    local power = self.frames[last].power
    if power > threshold then return take(self, math.min(last + frames_in(self, MARGIN_SECONDS), #self.frames)) end
    threshold = math.min(threshold, LOUD * math.max(power, LEAST_BACKGROUND))
  end
  self.frames = {}
  return nil
end

---@param self glnn.Endpoints
---@return integer
local function quietest_recent(self)
  local quietest = #self.frames
  for index = #self.frames - frames_in(self, BACKGROUND_SECONDS), #self.frames do
    if self.frames[index].power < self.frames[quietest].power then quietest = index end
  end
  return quietest
end

---Takes the next frame. Earlier ones are judged again, since a sound may begin with speech, before any background.
---@param bytes string # `frame_bytes` of float32
---@return glnn.HeardSpeech? # an utterance that it ends
function Endpoints:add(bytes)
  local frame, remembered = analyse(self, bytes), frames_in(self, BACKGROUND_SECONDS)
  self.powers[self.count % remembered + 1] = frame.power
  self.count = self.count + 1
  table.insert(self.frames, frame)
  local first, voiced = latest_run(self, threshold_of(self))
  if self.is_speaking then
    if not first then return self:finish() end
    if #self.frames >= frames_in(self, LONGEST_SECONDS) then return take(self, quietest_recent(self)) end
  elseif first and voiced >= FEWEST_VOICED then
    self.is_speaking = true
    self.frames = list.slice(self.frames, math.max(first - frames_in(self, MARGIN_SECONDS), 1))
  elseif #self.frames > remembered then
    table.remove(self.frames, 1)
  end
  return nil
end

return Endpoints
