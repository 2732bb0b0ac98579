-- What an embedder does with a text that is longer than its model reads at once.
local glnn = require "glnn"
local list = require "glnn.base.list"
local reading = require "glnn.text.reading"

local long_texts = {}

local NOTICE = "glnn: embed: a text of %d tokens was cut to the model's %d, as sentence-transformers cuts it; "
  .. "give truncate = false to read all of it, or truncate = true to cut it quietly\n"

---Windows of about equal length, which do not overlap, so that each token counts once.
---@param ids integer[] # of a prompt and a text
---@param prompt integer[] # those of the prompt alone, whose last may have joined the text's first
---@param room integer
---@return integer[][] # each begins with the prompt
local function split(ids, prompt, room)
  local shared = 0
  while shared < room - 1 and prompt[shared + 1] == ids[shared + 1] do
    shared = shared + 1
  end
  local length = #ids - shared
  local count = math.ceil(length / (room - shared))
  local function boundary(window) return shared + math.floor(length * window / count) end
  return list.map(
    list.range(1, count),
    function(window)
      return list.join(list.slice(ids, 1, shared), list.slice(ids, boundary(window - 1) + 1, boundary(window)))
    end
  )
end

---@param self glnn.Embedder
---@param ids integer[] # of a prompt and a text
---@param prompt integer[]
---@param truncate? boolean # the option
---@return glnn.Sequence[] # one, unless the text is too long and must be read whole
function long_texts.sequences(self, ids, prompt, truncate)
  local specials = #self.tokenizer:arrange { {} }
  local is_long = #ids + specials > self.max_length
  if is_long and truncate == nil and not self.has_told_of_cut then
    self.has_told_of_cut = true
    io.stderr:write(NOTICE:format(#ids + specials, self.max_length))
  end
  local parts = is_long and truncate == false and split(ids, prompt, self.max_length - specials) or { ids }
  return list.map(parts, function(part) return reading.sequence(self, { part }, true) end)
end

---@param vectors glnn.Tensor # a row for each sequence of each text
---@param groups glnn.Sequence[][] # each text's
---@return glnn.Tensor # a row for each text, which is the mean of its own
function long_texts.join(vectors, groups)
  if #vectors == #groups then return vectors end
  local taken = 0
  return glnn.stack(list.map(groups, function(group)
    taken = taken + #group
    return vectors:narrow(1, taken - #group + 1, #group):mean(1)
  end))
end

return long_texts
