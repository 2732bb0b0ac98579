-- What the player's words bring to a character's mind: facts, earlier words, and the tool that they call for.
local check = require "glnn.base.check"
local list = require "glnn.base.list"
local task = require "glnn.task"

---It is made again from the conversation, so a saved game needs nothing but that.
---@class glnn.CharacterMemory
---@field package notes glnn.Index
---@field package cues glnn.Index # each with the name of its tool
---@field package is_noted table<string, boolean>
local Memory = {}
Memory.__index = Memory

local RECALLING = { limit = 2, min_score = 0.4 }
local CUEING = { limit = 1, min_score = 0.55 }

---@param self glnn.CharacterMemory
---@param texts string[]
local function note(self, texts)
  if texts[1] then self.notes:add(texts) end
  for _, text in ipairs(texts) do
    self.is_noted[text] = true
  end
end

---@param owner glnn.Task
---@param embedder glnn.Embedder
---@param facts string[]
---@param cues table<string, string[]> # by the tools' names
---@return glnn.CharacterMemory
function Memory.new(owner, embedder, facts, cues)
  local self = setmetatable({ is_noted = {} }, Memory)
  self.notes = task.own(owner, embedder:index())
  self.cues = task.own(owner, embedder:index())
  note(self, check.list("character: knows", facts))
  for _, name in ipairs(list.keys(cues)) do
    self.cues:add(check.list("character: cues", cues[name]), list.filled(#cues[name], name))
  end
  return self
end

---A question tells nothing, and would be the best match for itself when it is asked again.
---@param words string
---@return boolean
local function is_question(words) return (words:find "%?%s*$" or words:find "？%s*$" or words:find "؟%s*$") ~= nil end

---Notes whatever the player has told it since the last time.
---@param messages glnn.ChatMessage[]
function Memory:catch_up(messages)
  local new = {}
  for _, message in ipairs(messages) do
    local words = message.words
    if words and not (self.is_noted[words] or is_question(words)) then new[words] = true end
  end
  note(self, list.keys(new))
end

---@param words string
---@return string # as the model reads them, after what they bring to mind
function Memory:with_notes(words)
  local found = list.filter(self.notes:search(words, RECALLING), function(one) return one.text ~= words end)
  local notes = list.map(found, function(one) return one.text end)
  return notes[1] and ("(%s) %s"):format(table.concat(notes, " "), words) or words
end

---@param words string
---@return string? # the name of a tool
function Memory:cued_tool(words)
  local found = self.cues:count() > 0 and self.cues:search(words, CUEING)[1]
  return found and found.value or nil
end

return Memory
