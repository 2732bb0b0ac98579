-- Where each token of a word lies in the text that it came from.
local jobs = require "glnn.base.jobs"
local unicode = require "glnn.base.unicode"

local spans = {}

---A token and its bytes, so that `text:sub(start, stop)` is its part of the text. That of [CLS] and the like is empty.
---@class glnn.TokenSpan
---@field id integer
---@field start integer # from 1
---@field stop integer
---@field in_pair? boolean # it is from the second text

---@param id integer
---@param text glnn.Aligned
---@return glnn.TokenSpan
function spans.whole(id, text) return { id = id, start = text.starts[1], stop = text.stops[#text.text] } end

---@param model glnn.TokenizerModel
---@param word string
---@param ids integer[] # that spell it
---@param index integer
---@param position integer # the first byte that no token has taken
---@return integer? first # nil for a token that stands for unknown characters
---@return integer? last
local function find(model, word, ids, index, position)
  local token, spelling = model.tokens[ids[index] + 1] or "", model.spelling
  if ids[index] == spelling.unknown and word:sub(position, position + #token - 1) ~= token then return nil end
  if index > 1 then token = token:sub(#(spelling.prefix or "") + 1) end
  local suffix = spelling.suffix or ""
  if index == #ids and token:sub(#token - #suffix + 1) == suffix then token = token:sub(1, #token - #suffix) end
  local byte = spelling.byte_fallback and token:match "^<0x(%x%x)>$"
  return word:find(byte and string.char(tonumber(byte, 16)) or token, position, true)
end

---Spells words, and appends the span of each token.
---@param model glnn.TokenizerModel
---@param words glnn.Aligned[]
---@param literal boolean
---@param found glnn.TokenSpan[]
function spans.spell(model, words, literal, found)
  for _, word in ipairs(words) do
    jobs.checkpoint()
    local ids, size, position, unknown = {}, #word.text, 1, nil
    model.spell({ word.text }, literal, ids)
    for index, id in ipairs(ids) do
      local first, last = find(model, word.text, ids, index, position)
      local is_known = first ~= nil
      if not (first and last) then -- it has one character for now, and takes more until the next token
        first = math.min(position, size)
        last = first + #(word.text:match("^" .. unicode.CHARACTER, first) or " ") - 1
      end
      if unknown and first > 1 then unknown.stop = word.stops[first - 1] end
      table.insert(found, { id = id, start = word.starts[math.min(first, size)], stop = word.stops[math.max(last, 1)] })
      unknown = not is_known and found[#found] or nil
      position = last + 1
    end
    if unknown then unknown.stop = word.stops[size] end
  end
end

---Leaves out the spaces that byte-level tokens begin or end with.
---@param found glnn.TokenSpan[] # they are changed
---@param text string
---@param keeps_first boolean # one space at the start of the text stays, as if the tokenizer had put it there
---@param space_id? integer # of the token that is only a space
function spans.trim(found, text, keeps_first, space_id)
  for _, span in ipairs(found) do
    local part = text:sub(span.start, span.stop)
    local leading = #part:match "^ *"
    if keeps_first and span.start == 1 and leading == 1 then leading = 0 end
    span.start = span.start + leading
    span.stop = span.stop - #part:sub(leading + 1):reverse():match "^ *"
    if span.id == space_id and part ~= " " then span.stop = span.start - 1 end -- the text had none there
  end
end

return spans
