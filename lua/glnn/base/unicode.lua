-- Single characters of UTF-8. LuaJIT has no utf8 library.
local unicode = {}

---Lua's pattern for one character.
unicode.CHARACTER = "[^\128-\191][\128-\191]*"

---@param code integer
---@return string
function unicode.character(code)
  if code < 0x80 then return string.char(code) end
  local tail, lead, room = "", 0x80, 0x40
  while code >= room do
    tail = string.char(0x80 + code % 64) .. tail
    code = math.floor(code / 64)
    lead = lead + room
    room = room / 2
  end
  return string.char(lead + code) .. tail
end

---@param character string
---@return integer
function unicode.code(character)
  if #character == 1 then return character:byte() end
  local code = math.floor(character:byte() % 2 ^ (7 - #character))
  for index = 2, #character do
    code = code * 64 + character:byte(index) % 64
  end
  return code
end

-- Every character of more than one byte, and the position after it.
local WIDE_CHARACTERS = {
  "^[\194-\223][\128-\191]()",
  "^[\225-\236\238\239][\128-\191][\128-\191]()",
  "^\224[\160-\191][\128-\191]()",
  "^\237[\128-\159][\128-\191]()",
  "^\240[\144-\191][\128-\191][\128-\191]()",
  "^[\241-\243][\128-\191][\128-\191][\128-\191]()",
  "^\244[\128-\143][\128-\191][\128-\191]()",
}

---@param text string
---@return boolean
function unicode.is_valid(text)
  local position = text:find("[\128-\255]")
  while position do
    local after
    for _, pattern in ipairs(WIDE_CHARACTERS) do
      after = text:match(pattern, position)
      if after then break end
    end
    if not after then return false end
    position = text:find("[\128-\255]", after)
  end
  return true
end

return unicode
