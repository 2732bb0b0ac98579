-- Normalisers, which rewrite text before it is split. Each builder gives a function from text to text.
local byte_level = require "glnn.text.tokenizer.byte_level"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local parts = require "glnn.text.tokenizer.parts"
local patterns = require "glnn.text.patterns"
local tokens = require "glnn.tokens"

local normalizers = {}

local BASE64 = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

local CHINESE = [=[[\x{4E00}-\x{9FFF}\x{3400}-\x{4DBF}\x{20000}-\x{2A6DF}\x{2A700}-\x{2B81F}\x{2B920}-\x{2CEAF}]=]
  .. [=[\x{F900}-\x{FAFF}\x{2F800}-\x{2FA1F}]]=]

local function chain(steps)
  return function(text)
    for _, step in ipairs(steps) do
      text = step(text)
    end
    return text
  end
end

local function replacing(source, replacement)
  local pattern = patterns.compile(source)
  return function(text) return patterns.replace(text, pattern, replacement) end
end

---@param text string
---@return string
local function from_base64(text)
  local values = {}
  for index = 1, #BASE64 do
    values[BASE64:byte(index)] = index - 1
  end
  local digits, padding = text:match("^([A-Za-z0-9+/]*)(=?=?)$")
  if not digits or #text % 4 ~= 0 then errors.raise("damaged tokenizer: its charsmap is not base64") end
  local bytes = (digits .. ("A"):rep(#padding)):gsub("....", function(group)
    local a, b, c, d = group:byte(1, 4)
    local bits = ((values[a] * 64 + values[b]) * 64 + values[c]) * 64 + values[d]
    return string.char(math.floor(bits / 65536), math.floor(bits / 256) % 256, bits % 256)
  end)
  return bytes:sub(1, #bytes - #padding)
end

local builders = {}

for _, form in ipairs { "NFC", "NFD", "NFKC", "NFKD" } do
  builders[form] = function()
    return function(text) return tokens.normalize(text, form) end
  end
end

function builders.Lowercase() return tokens.lower end

function builders.ByteLevel() return byte_level.encode end

function builders.StripAccents() return replacing([[\p{M}+]], "") end

function builders.Strip(part)
  return function(text)
    if part.strip_left then text = text:sub(patterns.leading_space(text) + 1) end
    return part.strip_right and text:sub(1, #text - patterns.trailing_space(text)) or text
  end
end

function builders.Replace(part)
  local pattern, content = parts.pattern(part), parts.setting(part, "content", "string")
  return function(text) return patterns.replace(text, pattern, content) end
end

function builders.Prepend(part)
  local prefix = parts.setting(part, "prepend", "string")
  return function(text) return text == "" and text or prefix .. text end
end

function builders.Nmt()
  return chain {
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
    list.append(steps, { builders.NFD(), replacing([[\p{Mn}+]], "") })
  end
  steps[#steps + 1] = lowercase and tokens.lower or nil
  return chain(steps)
end

-- A GGUF file has the table's bytes, where tokenizer.json has base64.
function builders.Precompiled(part)
  local charsmap = parts.setting(part, "bytes", "string", false)
    or from_base64(parts.setting(part, "precompiled_charsmap", "string", ""))
  if charsmap == "" then return chain {} end
  tokens.map_characters("", charsmap) -- refuses a damaged one now
  return function(text) return tokens.map_characters(text, charsmap) end
end

---@param part? table
---@return fun(text: string): string
function normalizers.build(part)
  local members = parts.flatten("normalizer", part, "normalizers", builders)
  return chain(list.map(members, function(member) return builders[member.type](member) end))
end

return normalizers
