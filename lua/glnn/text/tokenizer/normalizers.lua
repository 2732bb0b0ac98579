-- Normalisers, which rewrite text before it is split. Each builder gives a list of steps.
local aligned = require "glnn.text.tokenizer.aligned"
local base64 = require "glnn.base.base64"
local byte_level = require "glnn.text.tokenizer.byte_level"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local parts = require "glnn.text.tokenizer.parts"
local patterns = require "glnn.text.patterns"
local tokens = require "glnn.tokens"

local normalizers = {}

local CHINESE = [=[[\x{4E00}-\x{9FFF}\x{3400}-\x{4DBF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}\x{2B920}-\x{2CEAF}]=]
  .. [=[\x{F900}-\x{FAFF}\x{2F800}-\x{2FA1F}]]=]

---@class glnn.NormalizerStep
---@field apply fun(text: string): string
---@field align fun(text: glnn.Aligned): glnn.Aligned # the same, for a text that keeps its origins

---@param rewrite fun(text: string): string # it changes characters where they stand
---@return glnn.NormalizerStep
local function rewriting(rewrite)
  return { apply = rewrite, align = function(text) return aligned.rewrite(text, rewrite) end }
end

---@param pattern string|glnn.tokens.Pattern
---@param replacement string|fun(match: string): string
---@return glnn.NormalizerStep
local function replacing(pattern, replacement)
  local compiled = type(pattern) == "string" and patterns.compile(pattern) or pattern --[[@as glnn.tokens.Pattern]]
  return {
    apply = function(text) return patterns.replace(text, compiled, replacement) end,
    align = function(text) return aligned.replace(text, compiled, replacement) end,
  }
end

local builders = {}

for _, form in ipairs { "NFC", "NFD", "NFKC", "NFKD" } do
  builders[form] = function()
    return { rewriting(function(text) return tokens.normalize(text, form) end) }
  end
end

function builders.Lowercase() return { rewriting(tokens.lower) } end

function builders.ByteLevel() return { rewriting(byte_level.encode) } end

function builders.StripAccents() return { replacing([[\p{M}+]], "") } end

function builders.Strip(part)
  local left = { part.strip_left and replacing(patterns.LEADING_SPACE, "") or nil }
  return list.join(left, { part.strip_right and replacing(patterns.TRAILING_SPACE, "") or nil })
end

function builders.Replace(part) return { replacing(parts.pattern(part), parts.setting(part, "content", "string")) } end

function builders.Prepend(part)
  local prefix = parts.setting(part, "prepend", "string")
  return { replacing([[(?s)\A.]], function(first) return prefix .. first end) }
end

function builders.Nmt()
  return {
    replacing([=[[\x01-\x08\x0B\x0E-\x1F\x7F\x8F\x9F]]=], ""),
    replacing([=[[\t\n\f\r\x{1680}\x{200B}-\x{200F}\x{2028}\x{2029}\x{2581}\x{FEFF}\x{FFFD}]]=], " "),
  }
end

function builders.BertNormalizer(part)
  local lowercase = parts.setting(part, "lowercase", "boolean", true)
  local steps = {}
  if parts.setting(part, "clean_text", "boolean", true) then
    list.append(steps, { replacing([=[(?![\t\n\r])[\p{Cc}\p{Cf}\p{Co}\x{FFFD}]]=], ""), replacing([[(?! )\s]], " ") })
  end
  if parts.setting(part, "handle_chinese_chars", "boolean", true) then
    steps[#steps + 1] = replacing(CHINESE, function(character) return " " .. character .. " " end)
  end
  if parts.setting(part, "strip_accents", "boolean", lowercase) then
    list.append(steps, { builders.NFD()[1], replacing([[\p{Mn}+]], "") })
  end
  steps[#steps + 1] = lowercase and rewriting(tokens.lower) or nil
  return steps
end

-- A GGUF file has the table's bytes, where tokenizer.json has base64.
function builders.Precompiled(part)
  local charsmap = parts.setting(part, "bytes", "string", false)
    or base64.decode(parts.setting(part, "precompiled_charsmap", "string", ""))
    or errors.raise("damaged tokenizer: its charsmap is not base64")
  if charsmap == "" then return {} end
  tokens.map_characters("", charsmap) -- refuses a damaged one now
  return { rewriting(function(text) return tokens.map_characters(text, charsmap) end) }
end

---@param part? table
---@return glnn.NormalizerStep # all of them in turn
function normalizers.build(part)
  local steps = {}
  for _, member in ipairs(parts.flatten("normalizer", part, "normalizers", builders)) do
    list.append(steps, builders[member.type](member))
  end
  local function chain(method)
    return function(text)
      for _, step in ipairs(steps) do
        text = step[method](text)
      end
      return text
    end
  end
  return { apply = chain "apply", align = chain "align" }
end

return normalizers
