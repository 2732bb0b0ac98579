-- Decoders, which turn tokens back into text. They stream: decoding a list is streaming all of it.
-- Each builder gives a function that starts a stage. A stage takes tokens, then nil, and passes what it can to `emit`.
-- A `raw` stage holds nothing back, and may pass on parts of characters.
local byte_level = require "glnn.text.tokenizer.byte_level"
local list = require "glnn.base.list"
local parts = require "glnn.text.tokenizer.parts"
local patterns = require "glnn.text.patterns"
local tokens = require "glnn.tokens"

local decoders = {}

local REPLACEMENT = "\239\191\189"

-- stylua: ignore
local CLEANUP = {
  { " %.", "." }, { " %?", "?" }, { " !", "!" }, { " ,", "," }, { " ' ", "'" }, { " n't", "n't" }, { " 'm", "'m" },
  { " 's", "'s" }, { " 've", "'ve" }, { " 're", "'re" },
}

local function close_gaps(text)
  for _, rule in ipairs(CLEANUP) do
    text = text:gsub(rule[1], rule[2])
  end
  return text
end

decoders.close_gaps = close_gaps

local function clean_up(text) return (close_gaps(text):gsub(" do not", " don't")) end

---A stage that cleans up the whole text. No rule reaches across three bytes that are not spaces.
local function closing_gaps(emit, raw)
  local held = ""
  return function(token)
    if token and raw then return emit(token) end
    local text = held .. (token or "")
    local settled = token and (text:match("^.*[^ ][^ ][^ ]") or "") or text
    held = text:sub(#settled + 1)
    emit(close_gaps(settled))
  end
end

---A stage that rewrites each token alone.
---@param rewrite fun(token: string, previous: string?): string
local function each_token(rewrite)
  return function(emit)
    local previous
    return function(token)
      if token then emit(rewrite(token, previous)) end
      previous = token
    end
  end
end

---A stage that passes everything on as one token, at the end.
local function gathering(emit, raw)
  local held = {}
  return function(token)
    if token and raw then return emit(token) end
    held[#held + 1] = token
    if not token then emit(table.concat(held)) end
  end
end

local builders = {}

function builders.ByteLevel()
  return function(emit, raw)
    local held = ""
    return function(token)
      if token and raw then return emit(byte_level.decode(token)) end
      local bytes = held .. byte_level.decode(token or "")
      local whole = #bytes - (token and tokens.unfinished(bytes) or 0)
      held = bytes:sub(whole + 1)
      emit(tokens.repair(bytes:sub(1, whole)))
    end
  end
end

-- A run of bytes is held to its end, because one wrong byte makes all of them U+FFFD.
function builders.ByteFallback()
  return function(emit, raw)
    local held = {}
    return function(token)
      local digits = token and token:match("^<0x(%x%x)>$")
      if digits then held[#held + 1] = string.char(tonumber(digits, 16)) end
      if digits and not raw then return end
      local bytes = table.concat(held)
      if #held > 0 then emit((raw or tokens.repair(bytes) == bytes) and bytes or REPLACEMENT:rep(#bytes)) end
      held = {}
      if token and not digits then emit(token) end
    end
  end
end

function builders.Fuse()
  return each_token(function(token) return token end)
end

function builders.Replace(part)
  local pattern, content = parts.pattern(part), parts.setting(part, "content", "string")
  return each_token(
    function(token) return tokens.repair(token) == token and patterns.replace(token, pattern, content) or token end
  )
end

function builders.Metaspace(part)
  local mark = patterns.literal(parts.setting(part, "replacement", "string"))
  local first_space = parts.prepend_scheme(part) == "never" and " " or ""
  return each_token(
    function(token, previous)
      return tokens.repair(token) == token and patterns.replace(token, mark, previous and " " or first_space) or token
    end
  )
end

function builders.WordPiece(part)
  local prefix = parts.setting(part, "prefix", "string", "##")
  return each_token(function(token, previous)
    if previous then token = token:sub(1, #prefix) == prefix and token:sub(#prefix + 1) or " " .. token end
    return part.cleanup and clean_up(token) or token
  end)
end

function builders.CTC(part)
  local padding = patterns.literal(parts.setting(part, "pad_token", "string"))
  local delimiter = patterns.literal(parts.setting(part, "word_delimiter_token", "string"))
  return each_token(function(token, previous)
    local kept = token == previous and "" or patterns.replace(token, padding, "")
    return part.cleanup and patterns.replace(clean_up(kept), delimiter, " ") or kept
  end)
end

-- The suffix is a space, except in the last token.
function builders.BPEDecoder(part)
  local suffix = patterns.literal(parts.setting(part, "suffix", "string"))
  return function(emit, raw)
    local held
    return function(token)
      if token and raw then return emit(patterns.replace(token, suffix, " ")) end
      if held then emit(patterns.replace(held, suffix, token and " " or "")) end
      held = token
    end
  end
end

---@param part table
---@param fused boolean # the tokens are parts of one
function builders.Strip(part, fused)
  local content = parts.setting(part, "content", "string")
  local start, stop = parts.setting(part, "start", "number", 0), parts.setting(part, "stop", "number", 0)
  return function(emit)
    local leading = start
    return function(token)
      if not token then return end
      local first, last, trailing = 1, #token, stop
      while leading > 0 and first <= last and content ~= "" and token:sub(first, first + #content - 1) == content do
        first = first + #content
        leading = leading - 1
      end
      while trailing > 0 and first <= last and content ~= "" and token:sub(last - #content + 1, last) == content do
        last = last - #content
        trailing = trailing - 1
      end
      if not fused then leading = start end
      if fused and first <= #token then leading = 0 end
      emit(token:sub(first, last))
    end
  end
end

---@param part? table
---@return function[]
local function stages_of(part)
  if not part then return { each_token(function(token, previous) return previous and " " .. token or token end) } end
  local stages, fused = {}, false
  for _, member in ipairs(parts.flatten("decoder", part, "decoders", builders)) do
    -- Fused tokens are still passed on one by one, which serves for stripping the start, and for nothing else.
    local streams = member.type == "Fuse" or member.type == "Strip" and (member.stop or 0) == 0
    if fused and not streams then stages[#stages + 1] = gathering end
    stages[#stages + 1] = builders[member.type](member, fused)
    fused = fused or member.type == "Fuse" or member.type == "ByteLevel"
  end
  return stages
end

---Gives a function that starts decoding. What that gives takes tokens, then nil, and returns the new text each time.
---@param part? table
---@param cleans_up? boolean # the spaces before punctuation go, as with transformers' clean_up_tokenization_spaces
---@return fun(raw?: boolean): fun(token: string?): string
function decoders.build(part, cleans_up)
  local stages = stages_of(part)
  if cleans_up then table.insert(stages, closing_gaps) end
  return function(raw)
    local output = {}
    local running = list.filled(#stages + 1, function(text) output[#output + 1] = text end)
    for index = #stages, 1, -1 do
      running[index] = stages[index](running[index + 1], raw)
    end
    return function(token)
      for index = 1, token and 1 or #stages do
        running[index](token)
      end
      local text = table.concat(output)
      output = {}
      return text
    end
  end
end

return decoders
