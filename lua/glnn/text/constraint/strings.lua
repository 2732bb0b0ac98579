-- The strings that a shape allows, and how JSON spells their characters in bytes.
local errors = require "glnn.base.errors"
local formats = require "glnn.text.constraint.formats"
local grammar = require "glnn.text.constraint.grammar"
local json = require "glnn.files.json"
local keywords = require "glnn.text.constraint.keywords"
local languages = require "glnn.text.constraint.languages"
local list = require "glnn.base.list"
local regex = require "glnn.text.constraint.regex"

local connect = grammar.connect

local strings = {}

-- Counting the characters of a format multiplies its states, and pydantic allows a URL 2,083.
local LONGEST_FORMAT = 128

-- Each is a first and a last code, the bits of their first byte, and the count of bytes after it.
-- stylua: ignore
local UNESCAPED = {
  { 0x20, 0x21, 0, 0 }, { 0x23, 0x5b, 0, 0 }, { 0x5d, 0x7e, 0, 0 }, { 0x80, 0x7ff, 0xc0, 1 },
  { 0x800, 0xd7ff, 0xe0, 2 }, { 0xe000, 0xffff, 0xe0, 2 }, { 0x10000, 0x3ffff, 0xf0, 3 },
}
local ESCAPED, ESCAPES = '"\\/\b\f\n\r\t', '"\\/bfnrt'

---@param new fun(): glnn.GrammarState
---@return fun(state: glnn.GrammarState, first: integer, last: integer, target: glnn.GrammarState)
local function speller(new)
  local before = {} -- by state: the one from which any continuation byte leads to it

  local function any_bytes(count, target)
    for _ = 1, count do
      before[target] = before[target] or connect(new(), 0x80, 0xbf, target)
      target = before[target]
    end
    return target
  end

  local function spell(state, first, last, bits, count, target)
    local size = math.floor(64 ^ count)
    while first <= last do
      local byte, whole_bytes = bits + math.floor(first / size), math.floor((last + 1 - first) / size)
      if first % size == 0 and whole_bytes > 0 then
        connect(state, byte, byte + whole_bytes - 1, any_bytes(count, target))
        first = first + whole_bytes * size
      else
        local inner, limit = new(), math.min(last, first - first % size + size - 1)
        connect(state, byte, byte, inner)
        spell(inner, first % size, limit % size, 0x80, count - 1, target)
        first = limit + 1
      end
    end
  end

  return function(state, first, last, target)
    for _, kind in ipairs(UNESCAPED) do
      spell(state, math.max(first, kind[1]), math.min(last, kind[2]), kind[3], kind[4], target)
    end
    local escaped
    for index = 1, #ESCAPED do
      if first <= ESCAPED:byte(index) and ESCAPED:byte(index) <= last then
        escaped = connect(escaped or new(), ESCAPES:byte(index), ESCAPES:byte(index), target)
      end
    end
    if escaped then connect(state, 0x5c, 0x5c, escaped) end
  end
end

---The texts of a language, as they stand between a string's quotes.
---@param language glnn.Language
---@return glnn.Grammar
function strings.spelled(language)
  local automaton = languages.automaton(language)
  return function(after, new)
    local states, spell = list.map(automaton, new), speller(new)
    for index, state in ipairs(automaton) do
      states[index].also[1] = state.may_end and after or nil
      for _, edge in ipairs(state.edges) do
        spell(states[index], edge[1], edge[2], states[edge[3]])
      end
    end
    return states[1]
  end
end

---@param shape glnn.SchemaShape
---@return string[] patterns
---@return boolean has_format
local function patterns_of(shape)
  local patterns, has_format = {}, false
  for _, part in ipairs(shape.parts) do
    if part.format == "regex" then errors.unsupported("schema format 'regex'") end
    local format = formats[part.pattern and part.format == "time" and "time beside a pattern" or part.format]
    patterns[#patterns + 1] = part.pattern
    patterns[#patterns + 1] = format and ("^(%s)$"):format(format)
    has_format = has_format or format ~= nil
  end
  return patterns, has_format
end

---@param shape glnn.SchemaShape
---@param text string
---@param document glnn.SchemaDocument
---@return boolean
function strings.allows(shape, text, document)
  local least, most = keywords.count_range(shape.parts, "Length")
  local _, length = text:gsub("[^\128-\191]", "")
  local function matches(pattern) return document:matches(pattern, text) end
  return length >= least and length <= (most or length) and list.all(patterns_of(shape), matches)
end

---@param shape glnn.SchemaShape
---@param document glnn.SchemaDocument
---@return glnn.Grammar
function strings.unquoted(shape, document)
  local least, most = keywords.count_range(shape.parts, "Length")
  local patterns, has_format = patterns_of(shape)
  if most and has_format then most = math.min(most, least + LONGEST_FORMAT) end
  return document:once(json.encode { least, most or false, patterns }, function()
    local language = languages.all_of(list.join({ regex.length(least, most) }, list.map(patterns, regex.search)))
    return strings.spelled(language)
  end)
end

---@param shape glnn.SchemaShape
---@param document glnn.SchemaDocument
---@return glnn.Grammar
function strings.rule(shape, document)
  return grammar.sequence { grammar.text '"', strings.unquoted(shape, document), grammar.text '"' }
end

return strings
