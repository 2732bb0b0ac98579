-- A conversation as plain data: the part of it that a model reads, and its saved form.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local pictures = require "glnn.text.model.pictures"
local template_data = require "glnn.text.template.data"

local MOST_BYTES = require("glnn.files.json.values").MOST_BYTES

local history = {}

---Only a chat with pictures has the second, so that no release reads it without them.
local VERSION, VERSION_WITH_PICTURES = 1, 2

---Most conversations have fewer turns than this, and so are encoded only once.
local USUAL_TURNS = 32

---Up to this share of the turns that would fit may be left unread.
local SLACK = 1 / 4

---@param what string
---@param messages any
---@return glnn.ChatMessage[] # a copy
function history.check(what, messages)
  return list.map(check.list(what .. ": messages", messages), function(message)
    check.type(what .. ": a message", message, "table")
    check.type(what .. ": a message's role", message.role, "string")
    check.type(what .. ": a message's content", message.content, "string")
    if message.words ~= nil then check.type(what .. ": a message's words", message.words, "string") end
    if message.tool_calls ~= nil then check.list(what .. ": a message's tool_calls", message.tool_calls) end
    return list.copy(message)
  end)
end

---Many templates refuse two of the user's messages in a row, so one that got no answer is read as part of the next.
---@param messages glnn.ChatMessage[]
---@return glnn.ChatMessage[]
local function join_unanswered(messages)
  local joined = {}
  for _, message in ipairs(messages) do
    local last = joined[#joined]
    if last and last.unanswered and message.role == "user" then
      message = list.copy(message)
      message.content = table.remove(joined).content .. "\n\n" .. message.content
      if last.pictures then message.pictures = list.join(last.pictures, message.pictures or {}) end
    end
    joined[#joined + 1] = message
  end
  return joined
end

---The largest count, from 1 to `most`, for which `fits` holds; 1 if there is none.
---@param most integer
---@param fits fun(count: integer): boolean
---@return integer
local function largest_that_fits(most, fits)
  local low, high = 1, math.min(USUAL_TURNS, most)
  while fits(high) do
    if high == most then return most end
    low = high
    high = math.min(2 * high, most)
  end
  while high - low > 1 do
    local middle = math.floor((low + high) / 2)
    if fits(middle) then
      low = middle
    else
      high = middle
    end
  end
  return low
end

---The ids of the system message and of the latest turns that fit. A turn runs from one of the user's to the next.
---The first turn moves on in strides, since the whole text is read again when it does. It depends on the messages
---alone, so a chat that was saved or edited goes on as one that never was.
---@param messages glnn.ChatMessage[]
---@param room integer # in tokens
---@param encode fun(messages: glnn.ChatMessage[]): integer[]
---@return integer[] ids
---@return glnn.ChatMessage[] unread # those that were left out
function history.fit(messages, room, encode)
  local system = messages[1].role == "system" and { messages[1] } or {}
  local starts = { #system + 1 }
  for index = #system + 2, #messages do
    if messages[index].role == "user" then starts[#starts + 1] = index end
  end
  local encoded = {}
  local function latest(turns)
    local first = starts[#starts - turns + 1]
    encoded[turns] = encoded[turns] or encode(list.join(system, join_unanswered(list.slice(messages, first))))
    return encoded[turns]
  end

  local fitting, stride = largest_that_fits(#starts, function(turns) return #latest(turns) <= room end), 1
  while 2 * stride <= SLACK * fitting do
    stride = 2 * stride
  end
  local skipped = math.ceil((#starts - fitting) / stride) * stride
  return latest(#starts - skipped), list.slice(messages, starts[1], starts[skipped + 1] - 1)
end

---@param path string
---@param messages glnn.ChatMessage[]
---@param variables? table
function history.save(path, messages, variables)
  local saved = { messages = pictures.map(messages, pictures.save), variables = variables }
  saved.glnn_chat = list.any(messages, pictures.are_in) and VERSION_WITH_PICTURES or VERSION
  local text = json.encode(template_data.settle(saved), { indent = 2 })
  if #text > MOST_BYTES then
    errors.raise("save: the chat takes %d bytes, and at most %d can be loaded; remove pictures", #text, MOST_BYTES)
  end
  files.write(path, text)
end

---@param path string
---@return glnn.ChatOptions
function history.load(path)
  local saved = json.load(path)
  if type(saved) ~= "table" or not saved.glnn_chat then errors.raise("'%s' is not a saved chat", path) end
  if saved.glnn_chat ~= VERSION and saved.glnn_chat ~= VERSION_WITH_PICTURES then
    errors.unsupported("version of the saved chat '%s'", path)
  end
  local messages = history.check("chat", saved.messages or {})
  return { messages = pictures.map(messages, pictures.restore), variables = saved.variables }
end

return history
