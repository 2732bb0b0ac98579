-- Sorts what a model writes in a chat into its parts: thinking, speech, and the start of a call.
local list = require "glnn.base.list"
local stops = require "glnn.text.model.stops"

local parts = {}

parts.THINK, parts.END_THINK = "<think>", "</think>"

---@class glnn.PartListener
---@field think fun(piece: string)
---@field say fun(piece: string): any # gives true to end there

---@class glnn.PartSorter
---@field part "opening"|"thinking"|"thought"|"speech"|"call" # "thought" is between thinking and whatever follows
---@field package tokenizer glnn.Tokenizer
---@field package stream glnn.TokenStream
---@field package tags table<string, string[]> # those that end each part
---@field package listener glnn.PartListener
---@field package held string
local Sorter = {}
Sorter.__index = Sorter

---No decoded text holds this byte, so it sets a tag that is a token apart from the same letters in words.
local TOKEN = "\255"

---@param tokenizer glnn.Tokenizer
---@param is_thinking boolean # the prompt has begun a thought
---@param lead? string # the start of a call, if the chat has tools
---@param listener glnn.PartListener
---@return glnn.PartSorter
function parts.sorter(tokenizer, is_thinking, lead, listener)
  local function spelt(tag) return tag and (tokenizer:id(tag) and TOKEN .. tag or tag) end
  local self = { tokenizer = tokenizer, stream = tokenizer:stream(), listener = listener, held = "" }
  self.part = is_thinking and "thinking" or "opening"
  self.tags = {
    opening = { spelt(parts.THINK), spelt(lead) },
    thinking = { spelt(parts.END_THINK) },
    thought = { spelt(lead) },
    speech = { spelt(lead) },
  }
  return setmetatable(self, Sorter)
end

---@param self glnn.PartSorter
---@param text string
---@param is_last boolean
---@return any is_ended
local function sort(self, text, is_last)
  if self.part == "thought" then text = text:match "^[ \t\r\n]*(.*)" end
  local before, tag, rest = stops.split(text, is_last and {} or self.tags[self.part])
  self.held = rest
  if self.part == "thinking" then
    self.listener.think(before)
  elseif self.part == "speech" then
    if self.listener.say(before) then return true end
  elseif before:find "[^ \t\r\n]" or is_last then
    self.part = "speech"
    return sort(self, text, is_last)
  elseif not tag then
    self.held = text -- white space is said only if words follow it
  end
  if not tag then return false end

  if self.part == "thinking" then
    self.part = "thought"
  else
    self.part = tag == self.tags.opening[1] and "thinking" or "call"
  end
  return self.part == "call" or sort(self, rest, false)
end

---@param id integer
---@return any is_ended # a call begins, or the listener has had enough
function Sorter:push(id)
  local as_tag = TOKEN .. (self.tokenizer:token(id) or "")
  return sort(self, self.held .. (list.find(self.tags[self.part], as_tag) and as_tag or self.stream:push(id)), false)
end

---Gives the listener what was held back.
---@return any is_ended
function Sorter:finish() return sort(self, self.held .. self.stream:finish(), true) end

return parts
