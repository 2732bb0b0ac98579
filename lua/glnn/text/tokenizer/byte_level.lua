-- GPT-2's alphabet, which gives each byte a visible character so that a vocabulary is text.
local unicode = require "glnn.base.unicode"

local byte_level = {}

local character_of, byte_of = {}, {}
local next_spare = 256
for byte = 0, 255 do
  local is_visible = byte > 32 and byte < 127 or byte > 160 and byte ~= 173
  local character = unicode.character(is_visible and byte or next_spare)
  if not is_visible then next_spare = next_spare + 1 end
  character_of[string.char(byte)] = character
  byte_of[character] = string.char(byte)
end

---How GPT-2 splits text into words.
byte_level.WORDS = [['s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+]]

---@param bytes string
---@return string
function byte_level.encode(bytes) return (bytes:gsub("[^!-~]", character_of)) end

---A token with a character from outside the alphabet, as added tokens may have, stands for itself.
---@param token string
---@return string
function byte_level.decode(token)
  if not token:find("[\128-\255]") then return token end
  for character in token:gmatch(unicode.CHARACTER) do
    if not byte_of[character] then return token end
  end
  return (token:gsub(unicode.CHARACTER, byte_of))
end

return byte_level
