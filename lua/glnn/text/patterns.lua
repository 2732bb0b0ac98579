-- Regular expressions over UTF-8, as tokenizer files write them.
local errors = require "glnn.base.errors"
local tokens = require "glnn.tokens"

local patterns = {}

local MOST_BYTES = 32 * 2 ^ 20

-- Unicode's white space. PCRE2's own \s also takes U+180E.
local SPACE = [[\t-\r\x{85}\p{Z}]]

---@param source string
---@return glnn.tokens.Pattern
function patterns.compile(source)
  local in_class = false
  local translated = source:gsub("\\?.", function(item)
    if item == "[" or item == "]" then in_class = item == "[" end
    if item == "\\s" then return in_class and SPACE or "[" .. SPACE .. "]" end
    if item == "\\S" and not in_class then return "[^" .. SPACE .. "]" end
  end)
  return tokens.pattern(translated)
end

---@param text string
---@return glnn.tokens.Pattern
function patterns.literal(text) return tokens.pattern(text, true) end

---Replaces each match.
---@param text string
---@param pattern glnn.tokens.Pattern
---@param replacement string|fun(match: string): string
---@return string
function patterns.replace(text, pattern, replacement)
  local bounds = pattern:matches(text)
  if #bounds == 0 then return text end
  if type(replacement) == "string" and #bounds / 2 * #replacement > MOST_BYTES then
    errors.unsupported("text: it grows past the limit of %d bytes", MOST_BYTES)
  end
  local pieces, position = {}, 1
  for index = 1, #bounds, 2 do
    local first, last = bounds[index], bounds[index + 1]
    pieces[index] = text:sub(position, first - 1)
    pieces[index + 1] = type(replacement) == "string" and replacement or replacement(text:sub(first, last))
    position = last + 1
  end
  return table.concat(pieces) .. text:sub(position)
end

patterns.LEADING_SPACE = patterns.compile [[\A\s+]]
patterns.TRAILING_SPACE = patterns.compile [[(?<!\s)\s++\z]]

---@param text string
---@return integer bytes
function patterns.leading_space(text) return patterns.LEADING_SPACE:matches(text)[2] or 0 end

---@param text string
---@return integer bytes
function patterns.trailing_space(text)
  local first = patterns.TRAILING_SPACE:matches(text)[1]
  return first and #text - first + 1 or 0
end

return patterns
