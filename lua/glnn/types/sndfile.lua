---@meta glnn.sndfile
-- luacheck: ignore 212 241
-- The native module for sound files. Samples are interleaved float32.

local sndfile = {}

---@param bytes string
---@return string samples
---@return integer channels
---@return integer rate
function sndfile.decode(bytes) end

---@param samples string
---@param channels integer
---@param rate integer
---@param format string # a container and an encoding, such as "wav int16"
---@return string
function sndfile.encode(samples, channels, rate, format) end

return sndfile
