-- A text that remembers where each of its bytes came from, through the steps that rewrite it.
local jobs = require "glnn.base.jobs"
local patterns = require "glnn.text.patterns"
local tokens = require "glnn.tokens"
local unicode = require "glnn.base.unicode"

local aligned = {}

---@class glnn.Aligned
---@field text string
---@field starts integer[] # for each byte, the first of those in the original that it stands for
---@field stops integer[]

---Words, then graphemes, then characters. A step that looks at a character's neighbours works within one of them.
local UNITS = { patterns.compile [[\s+|\S+]], patterns.compile [[\X]], patterns.compile [[(?s).]] }

---@return glnn.Aligned # whose text is set once it has all of its bytes
local function new() return { text = "", starts = {}, stops = {} } end

---Appends bytes that came from those from `first` to `last`, one from each.
local function keep(into, from, first, last)
  local count = #into.starts - first + 1
  for position = first, last do
    into.starts[count + position] = from.starts[position]
    into.stops[count + position] = from.stops[position]
  end
end

---Appends bytes that each came from all of those from `first` to `last`.
local function spread(into, from, first, last, size)
  local start, stop = from.starts[math.min(first, #from.text)], from.stops[math.max(last, 1)]
  for position = #into.starts + 1, #into.starts + size do
    into.starts[position] = start
    into.stops[position] = stop
  end
end

---Begins with a text that may not be UTF-8, and repairs it. Each byte stands for its whole character.
---@param original string
---@return glnn.Aligned
function aligned.of(original)
  local self, start = new(), 1
  self.text = tokens.repair(original)
  for character in self.text:gmatch(unicode.CHARACTER) do
    local stop = start + #character - 1
    while tokens.repair(original:sub(start, stop)) ~= character do -- U+FFFD stands for one to three bytes
      stop = stop - 1
    end
    for _ = 1, #character do
      table.insert(self.starts, start)
      table.insert(self.stops, math.min(stop, #original))
    end
    start = stop + 1
    jobs.checkpoint()
  end
  return self
end

---@param from glnn.Aligned
---@param first integer
---@param last integer
---@return glnn.Aligned
function aligned.part(from, first, last)
  local self = new()
  keep(self, from, first, last)
  self.text = from.text:sub(first, last)
  return self
end

---Replaces each match of a pattern. What it puts there stands for the match's last character.
---@param from glnn.Aligned
---@param pattern glnn.tokens.Pattern
---@param replacement string|fun(match: string): string
---@return glnn.Aligned
function aligned.replace(from, pattern, replacement)
  local self, bounds, position = new(), pattern:matches(from.text), 1
  self.text = patterns.replace(from.text, pattern, replacement)
  for index = 1, #bounds, 2 do
    local first, last = bounds[index], bounds[index + 1]
    keep(self, from, position, first - 1)
    local size = #(type(replacement) == "string" and replacement or replacement(from.text:sub(first, last)))
    spread(self, from, last, last, size)
    position = last + 1
  end
  keep(self, from, position, #from.text)
  return self
end

---Where characters have merged or changed places, the nth new one stands for the nth old one, as Hugging Face has it.
---@param bounds integer[] # of the old ones, from `first`
---@param result string
local function pair_off(into, from, first, bounds, result)
  local index = 0
  for character in result:gmatch(unicode.CHARACTER) do
    index = math.min(index + 2, #bounds)
    spread(into, from, first + bounds[index - 1] - 1, first + bounds[index] - 1, #character)
  end
end

---Applies a function that rewrites characters where they stand, as lowering their case does. The text is cut into ever
---smaller units, for as long as rewriting those one by one gives the same result.
---@param from glnn.Aligned
---@param rewrite fun(text: string): string
---@return glnn.Aligned
function aligned.rewrite(from, rewrite)
  local self = new()
  local function align(first, text, result, level)
    jobs.checkpoint()
    if text == result then return keep(self, from, first, first + #text - 1) end
    if level > #UNITS then return spread(self, from, first, first + #text - 1, #result) end
    local bounds, units, results = UNITS[level]:matches(text), {}, {}
    for index = 1, #bounds / 2 do
      units[index] = text:sub(bounds[2 * index - 1], bounds[2 * index])
      results[index] = rewrite(units[index])
    end
    if table.concat(results) == result then
      for index, unit in ipairs(units) do
        align(first + bounds[2 * index - 1] - 1, unit, results[index], level + 1)
      end
    elseif level < #UNITS then
      align(first, text, result, level + 1)
    else
      pair_off(self, from, first, bounds, result)
    end
  end
  self.text = rewrite(from.text)
  align(1, from.text, self.text, 1)
  return self
end

---Aligns the words that a step has cut out of a text.
---@param from glnn.Aligned
---@param words string[]
---@param unit? string # a Lua pattern: the step made one character of each of these, and may have put one more first
---@return glnn.Aligned[]
function aligned.split(from, words, unit)
  if unit then
    local mapped, positions = new(), {}
    mapped.text = table.concat(words)
    for position in from.text:gmatch("()" .. unit) do
      table.insert(positions, position)
    end
    local _, count = mapped.text:gsub(unicode.CHARACTER, "")
    local index = #positions - count
    for character in mapped.text:gmatch(unicode.CHARACTER) do
      index = index + 1
      local position = positions[math.max(index, 1)]
      spread(mapped, from, position, position, #character)
    end
    from = mapped
  end
  local parts, position = {}, 1
  for index, word in ipairs(words) do
    local first, last = from.text:find(word, position, true)
    parts[index] = aligned.part(from, assert(first), assert(last))
    position = last + 1
  end
  return parts
end

return aligned
