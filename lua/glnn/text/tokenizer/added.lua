-- Added tokens, which are found in text whole, before it is split into words.
local list = require "glnn.base.list"
local parts = require "glnn.text.tokenizer.parts"
local patterns = require "glnn.text.patterns"
local tokens = require "glnn.tokens"
local unicode = require "glnn.base.unicode"

local added = {}

local WORD = patterns.compile [=[[\p{L}\p{M}\p{Nd}\p{Pc}]]=]

---@class glnn.AddedToken
---@field id integer
---@field content string
---@field special? boolean # it controls the model, and is no part of the text
---@field normalized? boolean # it is looked for after normalising
---@field single_word? boolean
---@field lstrip? boolean # it takes the white space before it
---@field rstrip? boolean

---@param entries table[]
---@return glnn.AddedToken[]
function added.check(entries)
  for _, entry in ipairs(entries) do
    entry.content = tokens.repair(parts.setting(entry, "content", "string"))
    parts.id(entry.id)
  end
  return entries
end

local function touches_word(text, first, last)
  local before = text:sub(math.max(first - 4, 1), first - 1):match(unicode.CHARACTER .. "$") or ""
  local after = text:match("^" .. unicode.CHARACTER, last + 1) or ""
  return #WORD:matches(before .. after) > 0
end

---@alias glnn.TokenFilter fun(first: integer, last: integer): boolean # whether a special token may stand there

---Gives a function that splits text into ids and the text between them.
---@param entries glnn.AddedToken[]
---@param spelling_of fun(entry: glnn.AddedToken): string
---@return fun(text: string, allows?: glnn.TokenFilter): any[]
function added.splitter(entries, spelling_of)
  local special = {}
  for index, entry in ipairs(entries) do
    special[#special + 1] = entry.special and index - 1 or nil
  end
  local vocabulary = tokens.vocabulary { tokens = list.map(entries, spelling_of), special = special }

  local function find(text, from, allows)
    while true do
      local first, last, index = vocabulary:find(text, from)
      if not first then return nil end
      local entry = entries[index + 1]
      if entry.special and allows and not allows(first, last) then
        from = first + 1
      elseif entry.single_word and touches_word(text, first, last) then
        from = last + 1
      else
        return first, last, entry
      end
    end
  end

  return function(text, allows)
    local pieces, position, strips_start = {}, 1, false
    repeat
      local first, last, entry = find(text, position, allows)
      local between = text:sub(position, (first or 0) - 1)
      if strips_start then between = between:sub(patterns.leading_space(between) + 1) end
      if entry and entry.lstrip then between = between:sub(1, #between - patterns.trailing_space(between)) end
      pieces[#pieces + 1] = between ~= "" and between or nil
      if entry then
        pieces[#pieces + 1] = entry.id
        position = last + 1
        strips_start = entry.rstrip
      end
    until not entry
    return pieces
  end
end

return added
