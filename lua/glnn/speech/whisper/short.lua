-- Hears a short recording at a cost that follows its length. Whisper repeats itself if a window is cut, so the keys and
-- values of a silent window are computed once, and stand in for the silence after the sound.
local Features = require "glnn.speech.whisper.features"
local compose = require "glnn.model.compose"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local model = require "glnn.model.model"
local task = require "glnn.task"

local short = {}

---About the feature that silence has, after speech at a usual level.
local SILENT_FEATURE = -0.7

---This many frames of the silence are really computed, and lengths are rounded up so that kernels stay aligned.
local MARGIN_FRAMES, ROUNDING_FRAMES = 100, 8 * Features.FRAMES_PER_TICK

---@param frames integer # of a recording
---@return integer # how many must be computed
function short.frames(frames) return math.ceil((frames + MARGIN_FRAMES) / ROUNDING_FRAMES) * ROUNDING_FRAMES end

---@param recognizer glnn.WhisperRecognizer
---@param network glnn.Module
---@return fun(input: glnn.Tensor): ... # gives what the encoder would for a window that begins so, until the next call
function short.encoder(recognizer, network)
  local features, options = recognizer.features, task.model_options(recognizer)
  local dtype = recognizer.encoder.outputs[1].dtype
  local function stored(tensor) return tensor:to(dtype) end
  local function encode_silence(input) return list.map(list.join(network:encode(input)), stored) end
  local input = glnn.full({ features.mels, features.window_frames }, SILENT_FEATURE, { context = options.context })
  local once = compose.compile_beside(recognizer.encoder, encode_silence, { input }, options)
  model.execution(once).isolates = false -- or a stepped run would hold its results twice
  local silence = { once(input) }
  jobs.read(silence[1]:amax())
  once:close()

  local count = #network.decoder.layers * 2
  local function encode(start, ...)
    local given = { ... }
    start = start:flatten(2, 3)
    local heard = network:encode(start, { heard = list.slice(given, 1, count), seen = list.slice(given, count + 1) })
    return list.map(heard, stored)
  end
  local inputs = list.join({ { features.mels, -1, ROUNDING_FRAMES } }, silence)
  local encoder = task.own(recognizer, compose.compile_beside(recognizer.encoder, encode, inputs, options))
  -- The silence and the results are large, so they are neither copied for each run nor left to the collector.
  local runner = task.own(recognizer, encoder:runner { isolated = false })
  for index, part in ipairs(silence) do
    runner:bind(index + 1, task.own(recognizer, part))
  end
  return function(start)
    runner:bind(1, start:reshape(features.mels, -1, ROUNDING_FRAMES))
    runner:execute()
    return list.unpack(list.map(list.range(1, count), function(index) return runner:output(index) end))
  end
end

return short
