-- Takes what is not for saying out of a reply, as its pieces come: Markdown, tags, code, thoughts and emoji.
local tokens = require "glnn.tokens"

local markup = {}

local EMOJI = [=[[\x{1F000}-\x{1FAFF}\x{2190}-\x{21FF}\x{2300}-\x{23FF}\x{25A0}-\x{27BF}\x{2B00}-\x{2BFF}]=]
  .. [=[\x{FE0E}\x{FE0F}\x{20E3}\x{E0020}-\x{E007F}]\x{200D}?]=]

local WHOLE = table.concat({
  [=[```(?:[^`]++|`(?!``))*+(?:```)?]=],
  [=[<think>(?:[^<]++|<(?!/think>))*+(?:</think>)?]=],
  [=[</?[A-Za-z|][^<>\n]{0,200}>]=],
  [=[!?\[|\](?:\([^)\s]{0,2000}\))?]=], -- around a link's words
  [=[(?<=\n)\h*+(?:[-=]{3,}+|>++|(?:#++|[-+•])\h)]=], -- a rule, a quotation, a heading or a bullet
  ([=[(?:[*_~|]|`(?!``)|%s)++]=]):format(EMOJI),
}, "|")

---What more text could turn into one of those.
local BEGUN = [=[(?:</?(?:[A-Za-z|][^<>\n]{0,200})?|!|\]\([^)\s]{0,2000}|(?<=\n)[-=+•#\h]++)\z]=]

local IN_WHOLE_TEXT, IN_UNFINISHED_TEXT = tokens.pattern(WHOLE), tokens.pattern(BEGUN .. "|" .. WHOLE)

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
      if has_gap and is_in_word and words:find "^%w" then kept[#kept + 1] = " " end
      kept[#kept + 1] = words
      is_in_word = words:find "%w$" ~= nil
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
