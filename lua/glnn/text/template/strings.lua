-- A template's strings, which remember the bytes that came from outside it, such as a player's words.
-- One without such bytes is a Lua string. Any other has its `text`, and a `mask` with a "1" for each of them.
-- So does one that `is_safe`: Jinja's Markup, which escapes as HTML any text that is added to it.
local errors = require "glnn.base.errors"
local unicode = require "glnn.base.unicode"

local strings = {}

---@alias glnn.TemplateString string|{ text: string, mask: string, is_safe: boolean? }

strings.MOST_BYTES = 2 ^ 24

local Marked = {}

local function marked(text, mask)
  return mask:find("1", 1, true) and setmetatable({ text = text, mask = mask }, Marked) or text
end

---@param value any
---@return boolean
function strings.is(value) return type(value) == "string" or getmetatable(value) == Marked end

---@param value glnn.TemplateString
---@return string
function strings.text(value) return type(value) == "string" and value or value.text end

---@param text string
---@return glnn.TemplateString
function strings.from_outside(text) return marked(text, ("1"):rep(#text)) end

---Whether any of the bytes from `first` to `last` came from outside.
---@param value glnn.TemplateString
---@param first integer
---@param last integer
---@return boolean
function strings.has_outside(value, first, last)
  return type(value) ~= "string" and value.mask:sub(first, last):find("1", 1, true) ~= nil
end

---Passes a string through a function. If any of it came from outside, all of the result has.
---@param value glnn.TemplateString
---@param change fun(text: string): string
---@return glnn.TemplateString
function strings.rewrite(value, change)
  local changed = change(strings.text(value))
  return strings.has_outside(value, 1, -1) and strings.from_outside(changed) or changed
end

---@param value glnn.TemplateString
---@param first integer
---@param last? integer
---@return glnn.TemplateString
function strings.sub(value, first, last)
  if type(value) == "string" then return value:sub(first, last) end
  return marked(value.text:sub(first, last), value.mask:sub(first, last))
end

---@param size number
function strings.check_size(size)
  if size > strings.MOST_BYTES then
    errors.unsupported("size: a text is past the limit of %d bytes", strings.MOST_BYTES)
  end
end

local function mask_of(value) return type(value) == "string" and ("0"):rep(#value) or value.mask end

---@param value any
---@return boolean
function strings.is_safe(value) return getmetatable(value) == Marked and value.is_safe == true end

---@param value glnn.TemplateString
---@return glnn.TemplateString
function strings.safe(value)
  return setmetatable({ text = strings.text(value), mask = mask_of(value), is_safe = true }, Marked)
end

local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;", [">"] = "&gt;", ["'"] = "&#39;", ['"'] = "&#34;" }

---@param value glnn.TemplateString
---@return glnn.TemplateString
function strings.escape(value)
  if strings.is_safe(value) then return value end
  return strings.safe(strings.rewrite(value, function(text) return (text:gsub("[&<>'\"]", ENTITIES)) end))
end

---@param pieces glnn.TemplateString[]
---@param separator? glnn.TemplateString
---@return glnn.TemplateString
function strings.join(pieces, separator)
  separator = separator or ""
  local texts, size, is_plain = {}, 0, type(separator) == "string"
  for index, piece in ipairs(pieces) do
    texts[index] = strings.text(piece)
    size = size + #texts[index] + #strings.text(separator)
    is_plain = is_plain and type(piece) == "string"
  end
  strings.check_size(size)
  local text = table.concat(texts, strings.text(separator))
  if is_plain then return text end
  local masks = {}
  for index, piece in ipairs(pieces) do
    masks[index] = mask_of(piece)
  end
  return marked(text, table.concat(masks, mask_of(separator)))
end

local MOST_COMPARISONS = 2 ^ 32

---@param value glnn.TemplateString
---@param wanted glnn.TemplateString
---@param from? integer
---@return integer? first
---@return integer? last
function strings.find(value, wanted, from)
  local text, needle = strings.text(value), strings.text(wanted)
  if (#text - #needle + 0.0) * #needle > MOST_COMPARISONS then errors.unsupported("size: a search is too long") end
  return text:find(needle, from, true)
end

local MOST_PIECES = 2 ^ 20

local function add_piece(pieces, value, first, last)
  if #pieces == MOST_PIECES then errors.unsupported("size: a text has more than %d pieces", MOST_PIECES) end
  pieces[#pieces + 1] = strings.sub(value, first, last)
end

---@param value glnn.TemplateString
---@param separator glnn.TemplateString # not empty
---@param most_cuts integer # negative for any number
---@return glnn.TemplateString[]
function strings.split(value, separator, most_cuts)
  local pieces, position = {}, 1
  while #pieces ~= most_cuts do
    local first, last = strings.find(value, separator, position)
    if not first then break end
    add_piece(pieces, value, position, first - 1)
    position = last + 1
  end
  add_piece(pieces, value, position)
  return pieces
end

---@param value glnn.TemplateString
---@param pattern string # Lua's
---@return glnn.TemplateString[]
function strings.matches(value, pattern)
  local pieces = {}
  for first, after in strings.text(value):gmatch("()" .. pattern .. "()") do
    add_piece(pieces, value, first --[[@as integer]], after - 1)
  end
  return pieces
end

---@param value glnn.TemplateString
---@return glnn.TemplateString[]
function strings.characters(value) return strings.matches(value, unicode.CHARACTER) end

---@param text string
---@return integer
function strings.count_characters(text) return select(2, text:gsub("[^\128-\191]", "")) end

return strings
