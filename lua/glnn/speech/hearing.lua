-- What every kind of recognizer asks of its folder and of a recording.
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"

local hearing = {}

---Silence has a peak below this.
hearing.SILENCE = 1e-4

---@param folder string
---@return glnn.Config # the settings of transformers' feature extractor
function hearing.preprocessor(folder)
  return configs.optional(folder, "processor_config.json"):section "feature_extractor"
    or configs.optional(folder, "preprocessor_config.json")
end

---@param samples glnn.Tensor
function hearing.check_finite(samples)
  jobs.checkpoint()
  if not jobs.read(samples:isfinite():all()) then errors.raise "recognizer: the recording holds NaN or infinity" end
end

return hearing
