-- Bytes as text, for JSON.
local jobs = require "glnn.base.jobs"

local base64 = {}

local ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

local CHARACTERS, VALUES = {}, {}
for value = 0, #ALPHABET - 1 do
  CHARACTERS[value] = ALPHABET:byte(value + 1)
  VALUES[ALPHABET:byte(value + 1)] = value
end

local floor = math.floor

local function encode_group(group)
  local a, b, c = group:byte(1, 3)
  local bits = (a * 256 + b) * 256 + c
  local first, second = CHARACTERS[floor(bits / 2 ^ 18)], CHARACTERS[floor(bits / 2 ^ 12) % 64]
  return string.char(first, second, CHARACTERS[floor(bits / 64) % 64], CHARACTERS[bits % 64])
end

local function decode_group(group)
  local a, b, c, d = group:byte(1, 4)
  local bits = ((VALUES[a] * 64 + VALUES[b]) * 64 + VALUES[c]) * 64 + VALUES[d]
  return string.char(floor(bits / 65536), floor(bits / 256) % 256, bits % 256)
end

---Whole groups of either kind.
local PIECE = 12 * 256

---@param text string
---@param group string # a pattern
---@param convert fun(group: string): string
---@return string
local function convert_groups(text, group, convert)
  local pieces = {}
  for first = 1, #text, PIECE do
    jobs.checkpoint()
    pieces[#pieces + 1] = text:sub(first, first + PIECE - 1):gsub(group, convert)
  end
  return table.concat(pieces)
end

---@param bytes string
---@return string
function base64.encode(bytes)
  local padding = -#bytes % 3
  local text = convert_groups(bytes .. ("\0"):rep(padding), "...", encode_group)
  return text:sub(1, #text - padding) .. ("="):rep(padding)
end

---@param text string
---@return string? # nil if it is not base64
function base64.decode(text)
  local padding = #text:sub(-2):match "=*$"
  local digits = text:sub(1, #text - padding)
  if #text % 4 ~= 0 or digits:find "[^A-Za-z0-9+/]" then return nil end
  local bytes = convert_groups(digits .. ("A"):rep(padding), "....", decode_group)
  return bytes:sub(1, #bytes - padding)
end

return base64
