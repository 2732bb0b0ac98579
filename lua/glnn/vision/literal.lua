-- Reads the Python literals that exporters write into a model's metadata. Nothing in one is run.
local errors = require "glnn.base.errors"
local unicode = require "glnn.base.unicode"

local WORDS = { True = true, False = false }
local CLOSERS = { ["["] = "]", ["("] = ")", ["{"] = "}" }
local ESCAPES = { n = "\n", r = "\r", t = "\t", ["\\"] = "\\", ["'"] = "'", ['"'] = '"' }
local HEX_DIGITS = { x = 2, u = 4, U = 8 }

local MOST_LEVELS = 8

---@param place integer
---@return any # never
local function refuse(place) return errors.raise("expected a Python literal at byte %d", place) end

---@param letter string # after a backslash
---@param digits string # any that follow it
---@return string?
local function unescape(letter, digits)
  if ESCAPES[letter] then return ESCAPES[letter] .. digits end
  local count = HEX_DIGITS[letter]
  local code = count and #digits >= count and tonumber(digits:sub(1, count), 16)
  return code and code <= 0x10ffff and unicode.character(code) .. digits:sub(count + 1) or nil
end

---@param text string
---@param first integer # of the opening quote
---@return string
---@return integer next
local function read_string(text, first)
  local quote, place = text:sub(first, first), first + 1
  while true do
    place = text:find("[\\" .. quote .. "]", place) or refuse(first)
    if text:sub(place, place) == quote then
      return (text:sub(first + 1, place - 1):gsub("\\(.)(%x*)", unescape)), place + 1
    end
    place = place + 2
  end
end

---@param text string
---@param place integer
---@param level integer
---@return any value
---@return integer next
local function read(text, place, level)
  place = text:find("%S", place) or refuse(place)
  local first = text:sub(place, place)
  if first == "'" or first == '"' then return read_string(text, place) end
  if not CLOSERS[first] or level == MOST_LEVELS then
    local word = text:match("^[%w.+_-]+", place) or refuse(place)
    return tonumber(word) or WORDS[word], place + #word
  end

  local items, count = {}, 0
  place = text:match("^%s*()", place + 1)
  while text:sub(place, place) ~= CLOSERS[first] do
    count = count + 1
    local key = count ---@type any
    if first == "{" then
      key, place = read(text, place, level + 1)
      place = key ~= nil and text:match("^%s*:()", place) or refuse(place)
    end
    items[key], place = read(text, place, level + 1)
    place = text:match("^%s*,?%s*()", place)
  end
  return items, place + 1
end

---@param text string
---@return any # a dictionary or a list is a table, and None is nil
local function literal(text) return (read(text, 1, 0)) end

return literal
