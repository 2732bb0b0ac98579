-- Reads ECMAScript's regular expressions, in which a schema's patterns are written.
-- A piece of one is a function: given the language that follows it, it gives its own.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local grammar = require "glnn.text.constraint.grammar"
local jobs = require "glnn.base.jobs"
local languages = require "glnn.text.constraint.languages"
local list = require "glnn.base.list"
local unicode = require "glnn.base.unicode"

local all_of, any_of, none_of = languages.all_of, languages.any_of, languages.none_of
local EVERYTHING = languages.EVERYTHING

local regex = {}

---@alias glnn.RegexPiece fun(after: glnn.Language): glnn.Language

local MOST_LEVELS = 64

---A class of characters is the language of the texts that start with one.
---@param ... integer[] # each a first and a last code, or one code
---@return glnn.Language
local function class_of(...)
  return any_of(list.map({ ... }, function(range) return languages.range(range[1], range[#range], EVERYTHING) end))
end

local CLASSES = {
  d = class_of { 0x30, 0x39 },
  w = class_of({ 0x30, 0x39 }, { 0x41, 0x5a }, { 0x5f }, { 0x61, 0x7a }),
  -- stylua: ignore
  s = class_of({ 0x09, 0x0d }, { 0x20 }, { 0xa0 }, { 0x1680 }, { 0x2000, 0x200a }, { 0x2028, 0x2029 }, { 0x202f },
    { 0x205f }, { 0x3000 }, { 0xfeff }),
}
CLASSES.D = none_of { CLASSES.d }
CLASSES.W = none_of { CLASSES.w }
CLASSES.S = none_of { CLASSES.s }

local NOT_NEWLINE = none_of { class_of({ 0x0a }, { 0x0d }, { 0x2028, 0x2029 }) }
local CONTROLS = { t = 9, n = 10, v = 11, f = 12, r = 13 }
local QUANTIFIERS = { ["*"] = { 0 }, ["+"] = { 1 }, ["?"] = { 0, 1 } }

---@param class glnn.Language
---@return glnn.RegexPiece
local function one_of(class)
  return function(after) return all_of { class, languages.range(0, languages.LAST_CODE, after) } end
end

local ANY_CHARACTER = one_of(EVERYTHING)

---@param piece glnn.RegexPiece
---@param least integer
---@param most? integer
---@return glnn.RegexPiece
local function repeated(piece, least, most)
  if (most or least) > grammar.MOST_STATES then grammar.refuse_size() end
  return function(after)
    local rest = after
    if not most then
      local loop
      loop = languages.deferred(function() return any_of { after, piece(loop) } end)
      rest = loop
    end
    for index = most or least, 1, -1 do
      jobs.checkpoint()
      rest = index > least and any_of { after, piece(rest) } or piece(rest)
    end
    return rest
  end
end

---@class glnn.RegexReader
---@field source string
---@field position integer
---@field pieces_left integer # that may still be built
---@field has_choice? boolean # at the top level
local Reader = {}
local metatable = { __index = Reader }

---Moves past a Lua pattern if it comes next, and gives what it matched.
---@param pattern string
---@return string?
function Reader:take(pattern)
  local found = self.source:match("^" .. pattern, self.position)
  self.position = self.position + #(found or "")
  return found
end

---@return any # never
function Reader:refuse(what)
  return errors.unsupported("schema pattern %s: it has %s", check.describe(self.source), what)
end

---Reads a character, or an escape.
---@return integer|glnn.Language # a code or a class
function Reader:character()
  if not self:take "\\" then return unicode.code(self:take(unicode.CHARACTER) or self:refuse "an open bracket") end
  local number = self:take "x%x%x" or self:take "u%x%x%x%x" or self:take "u{%x%x?%x?%x?%x?}"
  if number then
    local code = tonumber(number:match "%x+", 16)
    return (code < 0xd800 or code > 0xdfff) and code or self:refuse "a surrogate"
  end
  local letter = self:take(unicode.CHARACTER) or self:refuse "a backslash at its end"
  if not letter:find "^[A-Za-z0-9]" then return unicode.code(letter) end
  return CLASSES[letter] or CONTROLS[letter] or self:refuse("\\" .. letter)
end

---@return glnn.Language
function Reader:class()
  local join, members = self:take "%^" and none_of or any_of, {}
  while not self:take "%]" do
    if self.source:find("^%[:%l+:%]", self.position) then self:refuse "a POSIX class" end
    local member = self:character()
    if type(member) == "number" then
      local is_range = self.source:find("^%-[^%]]", self.position) and self:take "%-"
      local last = is_range and self:character() or member ---@type any
      if type(last) ~= "number" or last < member then self:refuse "a range that is out of order" end
      member = class_of { member, last }
    end
    table.insert(members, member)
  end
  return join(members)
end

---@param level integer
---@return glnn.RegexPiece
function Reader:group(level)
  local lookahead = self:take "%?[=!]"
  local is_known = lookahead or self:take "%?:" or self:take "%?P?<[%w_]+>"
  if not is_known and self:take "%?" then self:refuse "a flag or a lookbehind" end
  local inside = self:choice(level + 1)
  if not self:take "%)" then self:refuse "an open bracket" end
  if not lookahead then return inside end
  local ahead = inside(EVERYTHING)
  return function(after) return all_of { lookahead == "?=" and ahead or none_of { ahead }, after } end
end

---@param level integer
---@return glnn.RegexPiece
function Reader:atom(level)
  if self:take "%(" then return self:group(level) end
  if self:take "%[" then return one_of(self:class()) end
  if self:take "%." then return one_of(NOT_NEWLINE) end
  if self:take "%^" then return languages.at_start end
  if self:take "%$" then
    return function(after) return all_of { languages.EMPTY, after } end
  end
  if self:take "[*+?]" or self:take "{[%d,]+}" then self:refuse "a quantifier that is out of place" end
  local found = self:character()
  if type(found) ~= "number" then
    return one_of(found --[[@as glnn.Language]])
  end
  return function(after) return languages.range(found, found, after) end
end

---@param level integer
---@return glnn.RegexPiece
function Reader:term(level)
  local atom = self:atom(level)
  local function counted(after)
    self.pieces_left = self.pieces_left - 1
    if self.pieces_left < 0 then grammar.refuse_size() end
    return atom(after)
  end
  local quantifier = self:take "[*+?]" or self:take "{%d+,?%d*}"
  if not quantifier then return counted end
  self:take "%?" -- a lazy one matches the same texts
  local bounds = QUANTIFIERS[quantifier] or { tonumber(quantifier:match "%d+"), tonumber(quantifier:match "(%d*)}") }
  if bounds[2] and bounds[2] < bounds[1] then self:refuse "a range that is out of order" end
  return repeated(counted, bounds[1], bounds[2])
end

---@param level integer
---@return glnn.RegexPiece
function Reader:choice(level)
  if level > MOST_LEVELS then self:refuse(("over %d levels of brackets"):format(MOST_LEVELS)) end
  local alternatives = {}
  repeat
    local terms = {}
    while self.source:find("^[^|)]", self.position) do
      table.insert(terms, self:term(level))
    end
    table.insert(alternatives, terms)
  until not self:take "|"
  self.has_choice = #alternatives > 1
  return function(after)
    return any_of(list.map(alternatives, function(terms)
      local rest = after
      for index = #terms, 1, -1 do
        rest = terms[index](rest)
      end
      return rest
    end))
  end
end

---The texts in which a pattern is found.
---@param source string
---@return glnn.Language
function regex.search(source)
  local reader = setmetatable({ source = source, position = 1, pieces_left = grammar.MOST_STATES }, metatable)
  local language = reader:choice(1)(EVERYTHING)
  if reader.position <= #source then reader:refuse "a bracket that was never opened" end
  local is_anchored = source:find "^%^[^*?{]" and not reader.has_choice
  return is_anchored and language or repeated(ANY_CHARACTER, 0)(language)
end

---The texts with a number of characters.
---@param least integer
---@param most? integer
---@return glnn.Language
function regex.length(least, most)
  if most and most < least then return languages.NOTHING end
  return repeated(ANY_CHARACTER, least, most or least)(most and languages.EMPTY or EVERYTHING)
end

---A pattern that is found in just the texts where another is not.
---@param source string
---@return string
function regex.opposite(source) return ("^(?![^]*(?:%s))"):format(source) end

---A pattern that is found in every text but one.
---@param text string
---@return string
function regex.other_than(text) return ("^(?!%s$)"):format((text:gsub("[$(-+.?[-^{-}]", "\\%0"))) end

return regex
