-- What text.c fuzzes. It passes in its own, sanitised build of glnn.tokens.
package.preload["glnn.tokens"] = ...
local constraint = require "glnn.text.constraint"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local tokenizers = require "glnn.text.tokenizer"
local tokens = require "glnn.tokens"

local function load(name) return tokenizers.load("spec/text/fixtures/" .. name) end

local BYTE_LEVEL = load "byte_level.json"
local OTHERS =
  list.map({ "roberta.json", "sentencepiece.gguf", "wordpiece.json", "unigram.json", "suffixes.json" }, load)
local MESSAGES = { { role = "system", content = " é <s>" }, { role = "user", content = "<|im_end|>" } }

-- Gives the result, or nothing for an error in glnn's own words.
local function attempt(body, ...)
  local succeeded, result = pcall(body, ...)
  if succeeded then return result end
  assert(result:find("glnn: ", 1, true) and not result:find("glnn: [^ ]*%.lua:%d"), result)
end

local function assert_utf8(text) assert(tokens.repair(text) == text, "not UTF-8") end

local targets = {}

function targets.tokenizer(bytes)
  attempt(function()
    local description = json.decode(bytes, { null = false })
    if type(description) ~= "table" then return end
    local tokenizer = tokenizers.build { description = description, named = {}, stop_ids = {} }
    assert_utf8(tokenizer:decode(tokenizer:encode(" The <s>é\204\129 12 🦊\n", { pair = "a" }), { special = true }))
    tokenizer:pieces()
  end)
end

function targets.encode(text)
  assert(BYTE_LEVEL:decode(BYTE_LEVEL:encode(text, { literal = true })) == tokens.repair(text), "no round trip")
  for _, tokenizer in ipairs(OTHERS) do
    assert_utf8(tokenizer:decode(tokenizer:encode(text)))
  end
  assert_utf8(attempt(tokens.map_characters, "aé\0🦊", text) or "")
end

function targets.template(source)
  BYTE_LEVEL.chat_template = source
  attempt(BYTE_LEVEL.encode_chat, BYTE_LEVEL, MESSAGES)
end

-- Whatever the schema, a reply that has few tokens to spare is JSON.
function targets.schema(text)
  local held = attempt(constraint.new, BYTE_LEVEL, { schema = text, stop_ids = { 2 } })
  local ids, needed = {}, 1
  while held and not pcall(held.mask, held, needed) do
    needed = needed * 2
  end
  while held and not held:finished() do
    local mask, id = held:mask(needed - #ids), 0
    while math.floor(mask:byte(math.floor(id / 8) + 1) / 2 ^ (id % 8)) % 2 == 0 do
      id = id + 1
    end
    held:accept(id)
    ids[#ids + 1] = id
  end
  local reply = BYTE_LEVEL:decode(ids)
  assert(not held or pcall(json.decode, reply), reply)
end

return targets
