-- How tools, calls and results are put to a model: by its chat template if that knows them, and else in plain messages.
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local notation = require "glnn.text.tools.notation"
local template_data = require "glnn.text.template.data"

local form = {}

---@class glnn.ToolForm
---@field notation glnn.CallNotation
---@field knows_tools boolean # the template lists them, and shows their results
---@field writes_calls boolean
---@field package takes_system boolean
---@field package tags string[] # that mark calls and results
local Form = {}
Form.__index = Form

local PLAIN_CALL = '<tool_call>{"name": "%s", "arguments": %s}</tool_call>'
local PLAIN_RESULT = "<tool_response>%s</tool_response>"
local PLAIN_LISTING = "You have these tools:\n%s\nUse one only if it fits the request. For example:\n%s"

---Some templates list tools but leave calls to a message's content. A token of the model's then tells their notation.
local CONTENT_CALLS = {
  { token = "<|tool_call_start|>", call = "<|tool_call_start|>[%s(%s)]<|tool_call_end|>", is_python = true },
  { token = "<|tool_call|>", call = '<|tool_call|>[{"name": "%s", "arguments": %s}]' },
  { token = "<tool_call>", call = '<tool_call>\n{"name": "%s", "arguments": %s}\n</tool_call>' },
}

local NAME, WORDS, ID = notation.SAMPLE_NAME, "sample_words", "call00000"
local QUESTION = { role = "user", content = "?" }
local RESULT = { role = "tool", name = NAME, tool_call_id = ID, content = WORDS }
local TOOLS = {
  {
    type = "function",
    ["function"] = { name = NAME, description = "", parameters = { type = "object", properties = {} } },
  },
}

---@param arguments table
---@return glnn.ChatMessage
local function sample_call(arguments)
  local call = { type = "function", id = ID, ["function"] = { name = NAME, arguments = arguments } }
  return { role = "assistant", content = "", tool_calls = { call } }
end

---@param tokenizer glnn.Tokenizer
---@param text string
---@return string # up to its first special token
local function before_special(tokenizer, text)
  for _, id in ipairs(tokenizer:encode(text, { special = false })) do
    local place = tokenizer:is_special(id) and text:find(tokenizer:token(id) --[[@as string]], 1, true)
    if place then return text:sub(1, place - 1) end
  end
  return text
end

---@alias glnn.SampleRenderer fun(messages: glnn.ChatMessage[], reply?: boolean): string

---The text of a call is what stands in the place of a reply's words.
---@param render glnn.SampleRenderer
---@return fun(arguments: table): string
local function template_writer(render)
  local before, after =
    render({ QUESTION, { role = "assistant", content = WORDS } }):match("^(.-)%s*" .. WORDS .. "(.*)")
  local starts = { before, render({ QUESTION }, true):match "^(.-)%s*$" }
  return function(arguments)
    local text = render { QUESTION, sample_call(arguments) }
    local start = list.filter(starts, function(one) return text:sub(1, #one) == one end)[1]
    if not start then return "" end
    return text:sub(#start + 1, after and text:sub(-#after) == after and -#after - 1 or -1)
  end
end

---@param style { call: string, is_python: boolean? }
---@return fun(arguments: table): string
local function own_writer(style)
  return function(arguments)
    local text = json.encode(arguments)
    if style.is_python then text = text:sub(2, -2):gsub('"([%w_]+)":', "%1="):gsub(",", ", ") end
    return style.call:format(NAME, text)
  end
end

---Finds out what a template can do, by having it lay out samples.
---@param tokenizer glnn.Tokenizer
---@param variables? table
---@return glnn.ToolForm
function form.of(tokenizer, variables)
  local with_tools = list.copy(variables or {})
  with_tools.tools = TOOLS
  local function format(messages, options)
    local is_accepted, text = pcall(tokenizer.format, tokenizer, messages, options)
    return is_accepted and text or ""
  end
  local function render(messages, reply) return format(messages, { variables = with_tools, reply = reply or false }) end
  local function learn(write)
    return notation.learn(write, function(text) return before_special(tokenizer, text) end)
  end

  local self, with_result = {}, render { QUESTION, sample_call { key_a = 11 }, RESULT }
  if render({ QUESTION }, true):find(NAME) and with_result:find(WORDS) then
    self.notation = learn(template_writer(render))
    self.writes_calls = self.notation ~= nil
    local style = list.filter(CONTENT_CALLS, function(one) return tokenizer:id(one.token) end)[1]
    if style and not with_result:find "key_a" then self.notation = learn(own_writer(style)) end
  end
  self.knows_tools = self.notation ~= nil
  self.notation = self.notation or assert(learn(own_writer { call = PLAIN_CALL }))
  self.takes_system = format({ { role = "system", content = WORDS }, QUESTION }, { variables = variables }):find(WORDS)
    ~= nil

  -- Those around a result that are special tokens need no guard, since a message never gives one.
  local around_result = self.knows_tools and with_result:match("%S*%s*" .. WORDS .. "%s*%S*") or PLAIN_RESULT
  self.tags = { self.notation.lead }
  for _, pattern in ipairs { "<[^<>%s]+>", "%[[%u/_]+%]" } do
    for tag in self.notation:write(NAME, json.object()):gmatch(pattern) do
      table.insert(self.tags, tag)
    end
    for tag in around_result:gmatch(pattern) do
      if not tokenizer:is_special(tokenizer:id(tag) or -1) then table.insert(self.tags, tag) end
    end
  end
  return setmetatable(self, Form)
end

---Puts a space into each tag in some data's strings, so that none reads as a call or a result.
---@param self glnn.ToolForm
---@param value any
---@return any
local function defuse(self, value)
  if type(value) == "table" and value ~= json.null then
    local copy = {}
    for key, item in pairs(value) do
      copy[defuse(self, key)] = defuse(self, item)
    end
    return setmetatable(copy, getmetatable(value))
  end
  for _, tag in ipairs(type(value) == "string" and self.tags or {}) do
    value = value:gsub(tag:gsub("%p", "%%%0"), function() return tag:sub(1, 1) .. " " .. tag:sub(2) end)
  end
  return value
end

---@param self glnn.ToolForm
---@param given table
---@return glnn.ChatMessage
local function present_message(self, given)
  if given.role == "system" then return given end
  local message = list.copy(given)
  message.pictures = nil
  message = defuse(self, message)
  message.pictures = given.pictures
  if message.role == "tool" and not self.knows_tools then
    return { role = "user", content = PLAIN_RESULT:format(message.content) }
  end
  if message.tool_calls and not self.writes_calls then
    for _, call in ipairs(message.tool_calls) do
      local called = template_data.settle(call["function"] or call)
      local arguments = type(called.arguments) == "string" and json.decode(called.arguments) or called.arguments
      message.content = (message.content or "") .. self.notation:write(called.name, arguments or json.object())
    end
    message.tool_calls = nil
  end
  return message
end

---Without an example of each tool, a small model mostly calls the first.
---@param described table[]
---@return string
local function plain_listing(described)
  local lines, examples = {}, {}
  for index, tool in ipairs(described) do
    local members = list.map(tool.parameters.required or {}, function(name) return json.encode(name) .. ": ..." end)
    lines[index] = json.encode(template_data.settle(tool))
    examples[index] = tool.description
      .. "\n"
      .. PLAIN_CALL:format(tool.name, "{" .. table.concat(members, ", ") .. "}")
  end
  return PLAIN_LISTING:format(table.concat(lines, "\n"), table.concat(examples, "\n"))
end

---Gives a conversation as the template should be given it.
---@param messages glnn.ChatMessage[]
---@param variables? table
---@param described table[] # each tool's name, description and parameters
---@return glnn.ChatMessage[] messages
---@return table? variables
function Form:present(messages, variables, described)
  messages = list.map(messages, function(message) return present_message(self, message) end)
  if not described[1] then return messages, variables end
  if self.knows_tools then
    variables = list.copy(variables or {})
    variables.tools = list.map(described, function(tool) return { type = "function", ["function"] = tool } end)
    return messages, variables
  end
  local listing, first = plain_listing(described), list.copy(messages[1])
  if first.role == "system" then
    first.content = first.content .. "\n\n" .. listing
  elseif self.takes_system then
    return list.join({ { role = "system", content = listing } }, messages), variables
  else
    first.content = listing .. "\n\n" .. first.content
  end
  return list.with(messages, 1, first), variables
end

return form
