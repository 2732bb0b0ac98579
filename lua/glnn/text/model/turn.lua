-- The answer to one question of a chat. It comes in rounds: in each the model may think and speak, and then ends its
-- turn or calls a tool, whose result begins the next.
local list = require "glnn.base.list"
local parts = require "glnn.text.model.parts"
local replies = require "glnn.text.model.reply"
local template_data = require "glnn.text.template.data"
local tools = require "glnn.text.tools"

---@class glnn.TurnSetting
---@field tokenizer glnn.Tokenizer
---@field writer glnn.Writer
---@field tools glnn.CheckedTool[]
---@field notation? glnn.CallNotation # if there are tools
---@field size integer # of the model's vocabulary
---@field earlier_calls integer # in the conversation
---@field prompt_with fun(exchange: glnn.ChatMessage[]): integer[] # the conversation, with these after the question
---@field on_round fun() # called before each
---@field on_end fun()

---@class glnn.Turn: glnn.TurnSetting, glnn.Author
---@field package exchange glnn.ChatMessage[] # the rounds that ended in a call, and their results
---@field package said integer # the length of the reply's text before this round
---@field package thinking string # in this round
local Turn = {}
Turn.__index = Turn

---A template that begins a thought for the model does so within this many tokens of the prompt's end.
local PROMPT_ENDING = 12

---@param setting glnn.TurnSetting
---@return glnn.Turn
function Turn.new(setting)
  local self = list.copy(setting) --[[@as glnn.Turn]]
  self.exchange = {}
  self.said = 0
  self.thinking = ""
  return setmetatable(self, Turn)
end

---@param self glnn.Turn
---@return boolean
local function is_constrained(self) return (self.writer.choices or self.writer.constraint) ~= nil end

---@param self glnn.Turn
---@return glnn.ChatMessage # what the model has thought and said in this round
local function round_message(self)
  local thinking = self.thinking:match "^%s*(.*%S)"
  return { role = "assistant", content = self.writer.reply.text:sub(self.said + 1), reasoning_content = thinking }
end

---The messages that answer the question, as far as they have come. Part of a choice or of JSON is no answer, and the
---model would go on to copy it. A call stays whatever follows it, since the game has acted on it.
---@return glnn.ChatMessage[]
function Turn:messages()
  local reason, last = self.writer.reply.reason, round_message(self)
  local is_whole = reason == "stop" or reason == "length"
  if not is_whole and is_constrained(self) then last.content = "" end
  local is_answered = is_whole or last.content ~= "" or self.exchange[1]
  return is_answered and list.join(self.exchange, { last }) or {}
end

---@param self glnn.Turn
---@param prompt integer[]
---@param text string # a special token's name in it is that token
---@return integer[]
local function followed_by(self, prompt, text)
  -- Alone, the text might be given the space that begins a whole one.
  local tokenizer, plain = self.tokenizer, { special = false }
  local last = tokenizer:token(prompt[#prompt]) or ""
  local anchor = tokenizer:is_special(prompt[#prompt]) and last or "\n"
  local start, ids = tokenizer:encode(anchor, plain), tokenizer:encode(anchor .. text, plain)
  local is_joined = not list.equal(start, list.slice(ids, 1, #start))
  return list.join(prompt, is_joined and tokenizer:encode(text, plain) or list.slice(ids, #start + 1))
end

---@param self glnn.Turn
---@param prompt integer[]
---@return boolean
local function begins_thought(self, prompt)
  local ending = self.tokenizer:decode(list.slice(prompt, math.max(#prompt - PROMPT_ENDING, 1)), { special = true })
  return ending:find(parts.THINK .. "%s*$") ~= nil
end

---What is held to a form cannot be written inside a thought, so one that the template has begun is left empty.
---@param self glnn.Turn
---@param prompt integer[]
---@return integer[]
local function without_thought(self, prompt)
  return begins_thought(self, prompt) and followed_by(self, prompt, "\n" .. parts.END_THINK .. "\n\n") or prompt
end

---@param self glnn.Turn
---@param piece string
local function think(self, piece)
  local reply, on_thinking = self.writer.reply, self.writer.options.on_thinking
  if piece == "" or reply.reason then return end
  self.thinking = self.thinking .. piece
  reply.thinking = (reply.thinking or "") .. piece
  if on_thinking then on_thinking(piece) end
end

---@param self glnn.Turn
---@param piece string
---@return boolean stopped
local function say(self, piece)
  local text = self.writer.reply.text
  local runs_on = #text == self.said and self.writer.held == "" and text:find "%S$" and piece:find "^%S"
  if runs_on then
    self.writer:release " " -- between the words before a call and those after it
    self.said = self.said + 1
  end
  return self.writer:add(piece)
end

---@param self glnn.Turn
---@return string? # a mask of all tokens but the one that begins a call, if a token does
local function mask_without_calls(self)
  local banned, bytes = self.notation and self.tokenizer:id(self.notation.lead), 4 * math.ceil(self.size / 32)
  if not banned or banned >= self.size then return nil end
  local place = math.floor(banned / 8)
  return ("\255"):rep(place) .. string.char(255 - math.floor(2 ^ (banned % 8))) .. ("\255"):rep(bytes - place - 1)
end

---Lets the model write freely, up to its end or the start of a call.
---@param self glnn.Turn
---@param session glnn.Session
---@param prompt integer[]
---@param may_call boolean
---@param on_speech fun(piece: string): any # gives true to end there
---@return "stop"|"length"|"call" reason
---@return integer[] ids # the prompt, and any thought that the model finished
local function write_freely(self, session, prompt, may_call, on_speech)
  local listener = { say = on_speech, think = function(piece) think(self, piece) end }
  local lead = self.notation and self.notation.lead
  local sorter = parts.sorter(self.tokenizer, begins_thought(self, prompt), lead, listener)
  local ids, thought_length = list.slice(prompt), nil
  local function take(id)
    table.insert(ids, id)
    local was_thinking, is_ended = sorter.part == "thinking", sorter:push(id)
    if was_thinking and sorter.part ~= "thinking" then thought_length = #ids end
    return is_ended
  end
  local rules = { take = take, mask = not may_call and mask_without_calls(self) or nil }
  local reason = self.writer:draw(session, prompt, self.writer:room_after(prompt), rules) ---@type any
  if reason ~= "taken" and sorter:finish() then reason = "taken" end
  local thought = thought_length and followed_by(self, list.slice(ids, 1, thought_length), "\n\n")
  if reason == "taken" then reason = may_call and sorter.part == "call" and "call" or "stop" end
  return reason, thought or without_thought(self, prompt)
end

---@param self glnn.Turn
---@param prompt integer[]
---@param needed integer # tokens
---@return boolean
local function has_room(self, prompt, needed)
  return #prompt + needed <= math.min(self.writer.network.context_length, self.writer.options.max_length or math.huge)
end

---@param self glnn.Turn
---@param session glnn.Session
---@param prompt integer[]
---@param part glnn.CallPart
---@param most integer
---@param is_optional boolean # rather than raise an error, it gives nil if the part cannot fit
---@return any
local function write_part(self, session, prompt, part, most, is_optional)
  local ids = followed_by(self, prompt, part.before)
  most = math.max(math.min(most, self.writer.network.context_length - #ids), 0)
  if is_optional and most < part.constraint:tokens_needed() then return nil end
  local pieces, stream = {}, self.tokenizer:stream { after = self.tokenizer:encode("a", { special = false }) }
  local function take(id) table.insert(pieces, stream:push(id)) end
  self.writer:draw(session, ids, most, { constraint = part.constraint, take = take })
  return part.read(table.concat(pieces) .. stream:finish())
end

---@param self glnn.Turn
---@param session glnn.Session
---@param prompt integer[]
---@param mode string
---@return glnn.CheckedTool? # nil if a call that the model began of its own accord cannot fit
---@return table? arguments
local function write_call(self, session, prompt, mode)
  local writing = self --[[@as glnn.CallWriting]]
  local named = list.filter(self.tools, function(tool) return tool.name == mode or #self.tools == 1 end)[1]
  local context_length, is_optional = self.writer.network.context_length, mode == "auto"
  local tool = named
    or write_part(self, session, prompt, tools.name_part(writing, self.tools), context_length, is_optional)
  if not tool then return nil end
  local most = self.writer.options.max_tokens
  local arguments = write_part(self, session, prompt, tools.arguments_part(writing, tool), most, is_optional)
  return arguments and tool, arguments
end

---Runs a tool. Its call is in the conversation from the start, in case it cancels the reply or saves the chat.
---@param self glnn.Turn
---@param tool glnn.CheckedTool
---@param arguments table
---@return integer[] prompt # of the next round
local function call_tool(self, tool, arguments)
  local reply, call = self.writer.reply, { name = tool.name, arguments = arguments }
  local id = ("call%05d"):format(self.earlier_calls + #reply.calls + 1) -- Mistral's templates want nine characters
  local message = round_message(self)
  message.tool_calls = { { type = "function", id = id, ["function"] = template_data.settle(call) } }
  local result = { role = "tool", name = tool.name, tool_call_id = id, content = tools.fail(call, "interrupted") }
  list.append(self.exchange, { message, result })
  table.insert(reply.calls, call)
  self.said = #reply.text
  self.thinking = ""

  result.content = tools.run(tool, call)
  local prompt = self.prompt_with(self.exchange)
  local too_long = list.copy(call)
  local refusal = tools.fail(too_long, "the result is too long to read")
  if has_room(self, prompt, self.writer.least_room) or #result.content <= #refusal then return prompt end
  call.error = too_long.error
  result.content = refusal
  return self.prompt_with(self.exchange)
end

---@param self glnn.Turn
---@param session glnn.Session
---@param prompt integer[]
---@param mode string
---@return "stop"|"length"|"call" reason
---@return integer[]? ids # that a call follows
local function write_round(self, session, prompt, mode)
  local writer = self.writer
  if mode ~= "auto" and mode ~= "none" then return "call", without_thought(self, prompt) end
  if not is_constrained(self) then
    local reason, ids = write_freely(self, session, prompt, mode == "auto", function(piece) return say(self, piece) end)
    local ending = writer:finish("", reason == "length" and "length" or "stop")
    if reason ~= "call" then return ending end
    local said = round_message(self).content
    return "call", list.join(ids, self.tokenizer:encode(said, { special = false, literal = true }))
  end

  -- A draft shows whether the model wants a tool first. It is dropped at its first word.
  local start = without_thought(self, prompt)
  if mode == "auto" then
    local kept = #writer.reply.ids
    local reason, ids = write_freely(self, session, prompt, true, function() return true end)
    if reason == "call" then return "call", ids end
    writer.reply.ids = list.slice(writer.reply.ids, 1, kept)
    if has_room(self, ids, writer.options.max_tokens) then start = ids end
  end
  replies.check_prompt(start, writer.network, writer.least_room)
  return writer:write(session, start, writer:room_after(start))
end

---@param session glnn.Session
---@param prompt integer[]
---@return "stop"|"length"
function Turn:write(session, prompt)
  local reply, options = self.writer.reply, self.writer.options
  local mode = options.tool
  while not reply.reason do -- a callback or a tool may cancel it
    self.on_round()
    local reason, ids = write_round(self, session, prompt, mode)
    if not ids then
      return reason --[[@as "stop"|"length"]]
    end
    local tool, arguments = write_call(self, session, ids, mode)
    if reply.reason then break end
    if tool then prompt = call_tool(self, tool, assert(arguments)) end
    if not is_constrained(self) and not (tool and has_room(self, prompt, 1)) then return "length" end
    local may_call_again = tool and (mode == "auto" or mode == "any") and #reply.calls < options.max_calls
    mode = may_call_again and "auto" or "none"
  end
  return "stop"
end

function Turn:conclude() self.on_end() end

return Turn
