-- Added tokens, which are found in text whole, before it is split into words.
local build_vocabulary = require "glnn.text.vocabulary"
local jobs = require "glnn.base.jobs"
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
---@field controls_chat? boolean # the settings list it as a marker
---@field normalized? boolean # it is looked for after normalising
---@field single_word? boolean
---@field lstrip? boolean # it takes the white space before it
---@field rstrip? boolean

---Checks a file's added tokens. One without an id takes the model's for its text, or else a new one.
---@param entries table[]
---@param model glnn.TokenizerModel
---@return glnn.AddedToken[]
function added.check(entries, model)
  local size = #model.tokens
  for _, entry in ipairs(entries) do
    jobs.checkpoint()
    entry.content = tokens.repair(parts.setting(entry, "content", "string"))
    entry.id = parts.id(entry.id or model.ids[entry.content] or size)
    size = math.max(size, entry.id + 1)
  end
  return entries
end

local function touches_word(text, first, last)
  local before = text:sub(math.max(first - 4, 1), first - 1):match(unicode.CHARACTER .. "$") or ""
  local after = text:match("^" .. unicode.CHARACTER, last + 1) or ""
  return #WORD:matches(before .. after) > 0
end

---@alias glnn.TokenFilter fun(first: integer, last: integer): boolean # whether a marker may stand there

---A part of a text: an added token, with any white space that it takes, or what is between two.
---@alias glnn.TextPiece { id: integer?, first: integer, last: integer }

---Gives a function that splits text into added tokens and the text between them.
---@param entries glnn.AddedToken[]
---@param spelling_of fun(entry: glnn.AddedToken): string
---@param is_marker table<glnn.AddedToken, boolean>
---@return fun(text: string, allows?: glnn.TokenFilter): glnn.TextPiece[]
function added.splitter(entries, spelling_of, is_marker)
  local vocabulary = build_vocabulary { tokens = list.map(entries, spelling_of) }

  local function find(text, from, allows)
    while true do
      local first, last, index = vocabulary:find(text, from)
      if not first then return nil end
      local entry = entries[index + 1]
      if is_marker[entry] and allows and not allows(first, last) then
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
      local start, stop = position, entry and first - 1 or #text
      if strips_start then
        start = start + patterns.leading_space(text:sub(start, stop))
        pieces[#pieces].last = start - 1
      end
      if entry and entry.lstrip then stop = stop - patterns.trailing_space(text:sub(start, stop)) end
      if start <= stop then table.insert(pieces, { first = start, last = stop }) end
      if entry then
        table.insert(pieces, { id = entry.id, first = stop + 1, last = last })
        position = last + 1
        strips_start = entry.rstrip
      end
    until not entry
    return pieces
  end
end

return added
