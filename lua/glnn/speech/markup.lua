-- Takes what is not for saying out of a reply, as its pieces come: Markdown, tags, code, thoughts and emoji.
local tokens = require "glnn.tokens"

local markup = {}

local EMOJI = [=[[\x{1F000}-\x{1FAFF}\x{2190}-\x{21FF}\x{2300}-\x{23FF}\x{25A0}-\x{27BF}\x{2B00}-\x{2BFF}]=]
  .. [=[\x{2139}\x{24C2}\x{2934}\x{2935}\x{3030}\x{303D}\x{3297}\x{3299}]=]
  .. [=[\x{FE0E}\x{FE0F}\x{20E3}\x{E0020}-\x{E007F}]\x{200D}?]=]

---A link's, which may hold a pair of brackets, and be followed by a title.
local ADDRESS = [=[[^()\s]{0,2000}+(?:\([^()\s]{0,200}+\)?+[^()\s]{0,200}+)?+(?: (?:"[^"\n]{0,200}+"?+)?+)?+]=]

local WHOLE = table.concat({
  [=[```(?:[^`]++|`(?!``))*+(?:```)?]=],
  [=[<think>(?:[^<]++|<(?!/think>))*+(?:</think>)?]=],
  [=[</?[A-Za-z|][^<>\n]{0,200}>]=],
  ([=[!?\[|\](?:\(%s\))?]=]):format(ADDRESS), -- around a link's words
  [=[(?<=\n)\h*+(?:[-=]{3,}+|>++|(?:#++|[-+•])\h)]=], -- a rule, a quotation, a heading or a bullet
  ([=[(?:[*_~|]|`(?!``)|%s)++]=]):format(EMOJI),
}, "|")

---What more text could turn into one of those.
local BEGUN = ([=[(?:</?(?:[A-Za-z|][^<>\n]{0,200})?|!|\]\(%s|(?<=\n)[-=+•#\h]++)\z]=]):format(ADDRESS)

local IN_WHOLE_TEXT, IN_UNFINISHED_TEXT = tokens.pattern(WHOLE), tokens.pattern(BEGUN .. "|" .. WHOLE)

---What is left out between these leaves a space. Scripts that are written without spaces need none.
local WORD_END = tokens.pattern [=[[\p{Ll}\p{Lu}\p{N}.,;:!?]\z]=]
local WORD_START = tokens.pattern [=[\A[\p{Ll}\p{Lu}\p{N}]]=]

---Makes a function that takes each piece of a text, and gives as much more of its words as is certain. Every line
---becomes a paragraph, since headings and the items of a list have no full stops.
---@return fun(piece: string, is_last: boolean): string
function markup.filter()
  -- The first byte stands for what came before, which tells whether a line begins.
  local held, is_in_word, has_gap = "\n", false, false
  return function(piece, is_last)
    local text = held .. piece
    local whole_length = #text - (is_last and 0 or tokens.unfinished(text))
    local tail = text:sub(whole_length + 1)
    text = tokens.repair(text:sub(1, whole_length))

    local kept, first, last = {}, 2, #text
    local function keep(words)
      if words == "" then return end
      if has_gap and is_in_word and WORD_START:matches(words)[1] then kept[#kept + 1] = " " end
      kept[#kept + 1] = words
      is_in_word = WORD_END:matches(words)[1] ~= nil
      has_gap = false
    end
    local found = (is_last and IN_WHOLE_TEXT or IN_UNFINISHED_TEXT):matches(text)
    for index = 1, #found, 2 do
      local start, stop = found[index], found[index + 1]
      if stop == #text and not is_last then
        last = start - 1
        break
      end
      keep(text:sub(first, start - 1))
      has_gap = true
      first = stop + 1
    end
    keep(text:sub(first, last))
    held = (text:sub(last, last) == "\n" and "\n" or " ") .. text:sub(last + 1) .. tail
    return (table.concat(kept):gsub("\r", ""):gsub("\n", "\n\n"))
  end
end

return markup
