-- Pre-tokenizers, which split text into the words that a model then spells one by one.
-- Each builder gives a function that appends one word's parts to a list, and is told if that word starts the text.
local aligned = require "glnn.text.tokenizer.aligned"
local byte_level = require "glnn.text.tokenizer.byte_level"
local check = require "glnn.base.check"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local parts = require "glnn.text.tokenizer.parts"
local patterns = require "glnn.text.patterns"
local unicode = require "glnn.base.unicode"

local pre_tokenizers = {}

local PUNCTUATION = [=[[\p{P}!-/:-@\[-`{-~]]=]

-- Whether a run joins the one before it, given which of the two are delimiters.
local JOINS = {
  Removed = function() return false end,
  Isolated = function() return false end,
  MergedWithPrevious = function(before, this) return this and not before end,
  MergedWithNext = function(before, this) return before and not this end,
  Contiguous = function(before, this) return before == this end,
}

---@param pattern glnn.tokens.Pattern
---@param behavior string # what becomes of a delimiter
---@param invert? boolean # the delimiters are what the pattern does not match
---@return fun(text: string, words: string[])
local function splitting(pattern, behavior, invert)
  local joins = JOINS[check.choice("a tokenizer's split behavior", behavior, list.keys(JOINS))]
  return function(text, words)
    local start, position, was_delimiter = 1, 1, nil
    local function end_word()
      local is_removed = behavior == "Removed" and was_delimiter
      if position > start and not is_removed then words[#words + 1] = text:sub(start, position - 1) end
      start = position
    end
    local function add_run(last, is_delimiter)
      if not joins(was_delimiter, is_delimiter) then end_word() end
      position = last + 1
      was_delimiter = is_delimiter
    end

    local bounds = pattern:matches(text)
    for index = 1, #bounds, 2 do
      if bounds[index] > position then add_run(bounds[index] - 1, invert == true) end
      add_run(bounds[index + 1], not invert)
    end
    if position <= #text then add_run(#text, invert == true) end
    end_word()
  end
end

local function keep_whole(text, words) words[#words + 1] = text end

local builders = {}

function builders.Split(part)
  return splitting(parts.pattern(part), parts.setting(part, "behavior", "string"), part.invert == true)
end

function builders.Whitespace()
  local word = [[\p{L}\p{M}\p{Nd}\p{Nl}\p{Pc}\x{200C}\x{200D}\x{24B6}-\x{24E9}]]
  return splitting(patterns.compile(("[%s]+|[^%s\\s]+"):format(word, word)), "Removed", true)
end

function builders.WhitespaceSplit() return splitting(patterns.compile [[\s+]], "Removed") end

function builders.BertPreTokenizer()
  return splitting(patterns.compile(PUNCTUATION .. "|[^\\s" .. PUNCTUATION:sub(2) .. "+"), "Removed", true)
end

function builders.Punctuation(part) return splitting(patterns.compile(PUNCTUATION), part.behavior or "Isolated") end

function builders.Digits(part)
  return splitting(patterns.compile(part.individual_digits and [[\p{N}]] or [[\p{N}+]]), "Isolated")
end

function builders.CharDelimiterSplit(part)
  return splitting(patterns.literal(parts.setting(part, "delimiter", "string")), "Removed")
end

function builders.ByteLevel(part)
  local split = part.use_regex ~= false and splitting(patterns.compile(byte_level.WORDS), "Isolated") or keep_whole
  return function(text, words)
    local before = #words
    split(part.add_prefix_space and text:sub(1, 1) ~= " " and " " .. text or text, words)
    for index = before + 1, #words do
      words[index] = byte_level.encode(words[index])
    end
  end
end

function builders.Metaspace(part)
  local mark, scheme = parts.setting(part, "replacement", "string"), parts.prepend_scheme(part)
  local split = part.split ~= false and splitting(patterns.literal(mark), "MergedWithNext") or keep_whole
  return function(text, words, starts_text)
    text = text:gsub(" ", { [" "] = mark })
    local prepends = scheme == "always" or scheme == "first" and starts_text
    split(prepends and text:sub(1, #mark) ~= mark and mark .. text or text, words)
  end
end

---What becomes one character, for those that also rewrite their words.
local UNITS = { ByteLevel = ".", Metaspace = unicode.CHARACTER }

---@class glnn.WordSplitter
---@field apply fun(text: string, starts_text: boolean): string[]
---@field align fun(text: glnn.Aligned, starts_text: boolean): glnn.Aligned[] # the same, keeping the origins

---@param part? table
---@return glnn.WordSplitter
function pre_tokenizers.build(part)
  local members = parts.flatten("pre-tokenizer", part, "pretokenizers", builders)
  local steps = list.map(members, function(member) return builders[member.type](member) end)
  local aligning_steps = list.map(steps, function(step, index)
    return function(text, words, starts_text)
      jobs.checkpoint()
      local plain = {}
      step(text.text, plain, starts_text)
      list.append(words, aligned.split(text, plain, UNITS[members[index].type]))
    end
  end)
  local function chain(chained)
    return function(text, starts_text)
      local words = { text }
      for _, step in ipairs(chained) do
        local finer = {}
        for index, word in ipairs(words) do
          step(word, finer, starts_text and index == 1)
        end
        words = finer
      end
      return words
    end
  end
  return { apply = chain(steps), align = chain(aligning_steps) }
end

return pre_tokenizers
