-- A caller's messages and variables, as a template's values. Their strings are marked as coming from outside.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local json = require "glnn.files.json.values"
local list = require "glnn.base.list"
local strings = require "glnn.text.template.strings"
local tokens = require "glnn.tokens"
local values = require "glnn.text.template.values"

local data = {}

-- A table that was not read from JSON has no order, so its keys are sorted, but for those that usually come first.
local LEADING_KEYS = { "role", "type", "name", "description" }

-- In such a table, an empty one under these keys is a tool's object, and no list.
local OBJECT_KEYS = { "parameters", "properties", "arguments" }

-- Templates build special tokens from these, as in `'<|' + message.role + '|>'`.
local NAMING_KEYS = { "role", "type" }

-- transformers takes a message's reasoning from any of these.
local REASONING_KEYS = { "reasoning_content", "thinking", "reasoning" }

-- What a model writes within its own turn.
local REPLY_TAGS =
  { "<think>", "</think>", "<tool_call>", "</tool_call>", "<|tool_call|>", "<|tool_call_start|>", "<|tool_call_end|>" }

---@param object table<string, any>
---@return string[]
local function keys_of(object)
  local keys = json.keys(object)
  if json.order(object) then return keys end
  local leading = list.filter(LEADING_KEYS, function(key) return object[key] ~= nil end)
  return list.join(leading, list.filter(keys, function(key) return not list.find(LEADING_KEYS, key) end))
end

---Copies data as a template reads it, so that JSON then holds the same: UTF-8, and objects in order.
---@param value any
---@param level? integer
---@return any
function data.settle(value, level)
  if type(value) == "string" then return tokens.repair(value) end
  if type(value) ~= "table" or value == json.null then return value end
  level = (level or 0) + 1
  if level > values.MOST_LEVELS then
    errors.raise("a template's data nests past %d levels, or holds itself", values.MOST_LEVELS)
  end
  if json.type(value) == "array" then
    return list.map(json.indices(value), function(index) return data.settle(value[index], level) end)
  end
  local keys, copy = keys_of(value), {}
  for _, key in ipairs(keys) do
    local item = data.settle(value[key], level)
    local is_empty = type(item) == "table" and item ~= json.null and next(item) == nil
    local is_object = is_empty and not getmetatable(value) and list.find(OBJECT_KEYS, key)
    copy[tokens.repair(key)] = is_object and json.object(item) or item
  end
  return json.object(copy, list.map(keys, tokens.repair))
end

---A message as transformers passes it on: without nulls, and with its reasoning under both of the usual keys.
---@param message any
---@return table
function data.message(message)
  if check.type("a message", message, "table")[1] then message = { role = message[1], content = message[2] } end
  message = data.settle(message)
  check.type("a message's role", message.role, "string")
  if message.content == nil and not message.tool_calls then errors.raise("a message must have a content") end
  local keys, reasoning = json.keys(message), nil
  for _, key in ipairs(keys) do
    if message[key] == json.null then message[key] = nil end
  end
  for _, key in ipairs(REASONING_KEYS) do
    reasoning = reasoning or message[key]
  end
  if not reasoning then return message end
  message.thinking = message.thinking or reasoning
  message.reasoning_content = reasoning
  return json.object(message, list.join({ "thinking" }, keys))
end

---@param text string
---@param first integer # of the tags that are still to be found
---@return glnn.TemplateString
local function reply_text(text, first)
  if first > #REPLY_TAGS then return strings.from_outside(text) end
  local between = strings.split(text, REPLY_TAGS[first], -1) --[[@as string[] ]]
  return strings.join(list.map(between, function(piece) return reply_text(piece, first + 1) end), REPLY_TAGS[first])
end

---@param value any # settled
---@return any
function data.value(value)
  local kind = json.type(value)
  if kind == "null" then return values.NONE end
  if kind == "string" then return strings.from_outside(value) end
  if kind == "number" or kind == "boolean" then return value end
  if kind == "array" then return values.list(list.map(value, data.value)) end
  if kind ~= "object" then errors.raise("a template cannot be given a %s", kind) end
  return values.dictionary(list.map(json.keys(value), function(key)
    local item = value[key]
    local is_name = type(item) == "string" and list.find(NAMING_KEYS, key) and item:find("^[A-Za-z_]+$")
    local is_reply = type(item) == "string" and key == "content" and value.role == "assistant"
    return { strings.from_outside(key), is_name and item or is_reply and reply_text(item, 1) or data.value(item) }
  end))
end

return data
