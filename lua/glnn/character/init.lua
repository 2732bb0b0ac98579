-- Somebody to talk to: a chat that answers aloud, and keeps only what it has really said.
local Memory = require "glnn.character.memory"
local answers = require "glnn.character.answer"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local task = require "glnn.task"
local template_data = require "glnn.text.template.data"

---@class glnn.CharacterTool: glnn.Tool
---@field cues? string[] # it is called when the player says something like one of these, and at no other time
---@field is_spoken? boolean # a text that `run` returns is the answer, word for word

---@class glnn.CharacterOptions: glnn.GenerateOptions, glnn.StreamOptions
---@field system? string
---@field messages? glnn.ChatMessage[] # the conversation so far, as `character:messages()` gave it
---@field variables? table
---@field tools? table<string, glnn.CharacterTool>
---@field embedder? glnn.Embedder # gives it a memory, and finds cues
---@field knows? string[] # facts, which it recalls when they bear on what the player says

---A chat with a voice and a memory. Calling it is calling `ask`.
---@class glnn.Character: glnn.Task
---@field chat glnn.Chat
---@field answer? glnn.Answer # the latest
---@field voice glnn.Voice # not public
---@field memory? glnn.CharacterMemory # not public
---@field writing table # not public; options for the chat's replies
---@field speaking table # not public; options for the voice's streams
local Character = {}

local WRITING = { "max_tokens", "temperature", "top_k", "top_p", "min_p", "repeat_penalty", "seed", "stop" }
local SPEAKING = { "pitch", "speed", "pause", "speaker", "style", "player", "on_sound", "max_sentences" }
local OPTIONS = list.join({ "system", "messages", "variables", "tools", "embedder", "knows" }, WRITING, SPEAKING)

local class = task.class(Character, {
  name = "glnn.Character",
  what = "character",
  describe = function(self) return ("%d messages"):format(#self.chat.messages) end,
})

---Stops any answer that is in progress. The chat keeps as much of it as was said.
function Character:interrupt()
  task.check(self)
  if self.answer then self.answer:cancel() end
end

---Says something to it, and gives the job that answers. Any earlier answer is interrupted.
---@param text string
---@param options? { tool: string? } # as a chat takes it; by default cues choose, or for tools without any the model
---@return glnn.Answer
function Character:start(text, options)
  task.check(self)
  check.type("character: the text", text, "string")
  local tool = check.options("character", options, { "tool" }).tool
  self.answer = answers.start(self, text, tool)
  return self.answer
end

---Says something to it, and waits until it has answered.
---@param text string
---@param options? { tool: string? }
---@return string said
---@return glnn.ToolCall[] calls
function Character:ask(text, options) return task.run(self, text, options) end

---@param self glnn.Character
---@return glnn.Answer?
local function running_answer(self) return self.answer and self.answer.status == "running" and self.answer or nil end

---Gives a copy of the conversation, to save. An answer that is in progress is in it as far as it has been said.
---@return glnn.ChatMessage[]
function Character:messages()
  if getmetatable(self) ~= class then task.check(self) end -- a closed character still has its words
  local answer = running_answer(self)
  return template_data.settle(answer and answers.messages_so_far(answer, self.chat) or self.chat.messages)
end

---@param options table
---@param names string[]
---@return table
local function only(options, names)
  local kept = {}
  for _, name in ipairs(names) do
    kept[name] = options[name]
  end
  return kept
end

---@param self glnn.Character
---@param given glnn.CharacterTool
---@return glnn.Tool
local function chat_tool(self, given)
  local tool = list.copy(check.type("character: a tool", given, "table"))
  tool.cues = nil
  tool.is_spoken = nil
  if not check.flag("character", "is_spoken", given.is_spoken, false) then return tool end
  check.callable("character: a tool's run", given.run)
  function tool.run(arguments)
    local answer = running_answer(self) -- there is none if the chat itself was asked
    local line, problem = given.run(arguments)
    if answer and type(line) == "string" then answers.end_with(answer, line) end
    return line, problem
  end
  return tool
end

---@param self glnn.Character
---@param llm glnn.LanguageModel
---@param options glnn.CharacterOptions
local function open(self, llm, options)
  local chat_options, cues = only(options, { "system", "messages", "variables" }), {}
  chat_options.tools = {}
  for name, tool in pairs(check.type("character: tools", options.tools or {}, "table")) do
    chat_options.tools[name] = chat_tool(self, tool)
    cues[name] = tool.cues
  end
  local has_cues = next(cues) ~= nil
  if has_cues and #list.keys(cues) < #list.keys(chat_options.tools) then
    errors.raise "character: give cues to all of its tools, or to none"
  end
  if (has_cues or options.knows) and not options.embedder then
    errors.raise "character: `knows` and a tool's `cues` need an embedder"
  end
  self.writing.tool = has_cues and "none" or "auto"
  self.chat = task.own(self, llm:chat(chat_options))
  jobs.part(0, 0.9, self.chat.prefill, self.chat, self.writing)
  if not options.embedder then return end
  self.memory = Memory.new(self, options.embedder, options.knows or {}, cues)
  self.memory:catch_up(self.chat.messages)
end

---@param what string
---@param value any
---@param expected string
local function check_kind(what, value, expected)
  if check.type_name(value) ~= expected then
    errors.raise("character: %s must be a %s, got %s", what, expected, check.describe(value))
  end
end

---Makes a character, which reads its instructions and its conversation now. Many can share the same models.
---@param llm glnn.LanguageModel
---@param voice glnn.Voice
---@param options? glnn.CharacterOptions
---@return glnn.Character
local function character(llm, voice, options)
  options = check.options("character", options, OPTIONS)
  check_kind("the language model", llm, "glnn.LanguageModel")
  check_kind("the voice", voice, "glnn.Voice")
  if options.embedder ~= nil then check_kind("the embedder", options.embedder, "glnn.Embedder") end
  local self = task.new(class)
  self.voice = voice
  self.writing = only(options, WRITING)
  self.speaking = only(options, SPEAKING)
  voice:stream(self.speaking) -- refuses a wrong option now, and does nothing unless it is stepped
  open(self, llm, options)
  return self
end

return character
