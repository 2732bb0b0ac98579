---@meta glnn.ffmpeg
-- luacheck: ignore 212 241
-- The native module for sound files. Samples are interleaved float32.

local ffmpeg = {}

---@class glnn.ffmpeg.Decoder
local Decoder = {}

---Decodes at least this many bytes of samples, or all the rest. It raises an error if the file is damaged.
---@param size integer
---@return string samples
---@return integer channels
---@return integer rate
function Decoder:read(size) end

function Decoder:rewind() end

function Decoder:close() end

---@param path string
---@param offset? integer # with the size, the sound's range in an archive
---@param size? integer
---@return glnn.ffmpeg.Decoder
function ffmpeg.open_file(path, offset, size) end

---@param bytes string
---@return glnn.ffmpeg.Decoder
function ffmpeg.open_bytes(bytes) end

---@param samples string
---@param channels integer
---@param rate integer
---@param format string # a container and an encoding, such as "wav int16"
---@return string
function ffmpeg.encode(samples, channels, rate, format) end

return ffmpeg
