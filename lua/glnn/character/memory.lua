-- What the player's words bring to a character's mind: facts, earlier words, and the tool that they call for.
local check = require "glnn.base.check"
local clauses = require "glnn.speech.clauses"
local list = require "glnn.base.list"
local task = require "glnn.task"

---It is made again from the conversation, so a saved game needs nothing but that.
---@class glnn.CharacterMemory
---@field package notes glnn.Index
---@field package cues glnn.Index # each with the name of its tool
---@field package facts string[]
---@field package statements table<string, string> # by the player's words
---@field package is_noted table<string, boolean>
local Memory = {}
Memory.__index = Memory

local RECALLING = { limit = 2, min_score = 0.4 }
local CUEING = { limit = 1, min_score = 0.55 }

---@param what string
---@param texts any
---@return string[] # a copy
local function check_texts(what, texts)
  return list.map(check.list(what, texts), function(text) return check.type(what .. ": a text", text, "string") end)
end

---@param owner glnn.Task
---@param embedder glnn.Embedder
---@param facts string[]
---@param cues table<string, string[]> # by the tools' names
---@return glnn.CharacterMemory
function Memory.new(owner, embedder, facts, cues)
  local self = setmetatable({ statements = {}, is_noted = {} }, Memory)
  self.notes = task.own(owner, embedder:index())
  self.cues = task.own(owner, embedder:index())
  self.facts = check_texts("character: knows", facts)
  for _, name in ipairs(list.keys(cues)) do
    self.cues:add(check_texts("character: cues", cues[name]), list.filled(#cues[name], name))
  end
  return self
end

---A question tells nothing, and would be the best match for itself when it is asked again.
---@param words string
---@return string # its other sentences
local function without_questions(words)
  local kept, sentence = {}, {}
  for _, clause in ipairs((clauses.split(words))) do
    table.insert(sentence, clause.text)
    if clause.ends_sentence then
      if clause.mark ~= "?" then list.append(kept, sentence) end
      sentence = {}
    end
  end
  return table.concat(kept):match "^%s*(.*%S)" or ""
end

---Makes its notes those of a conversation, which may have grown or been replaced since the last time.
---@param messages glnn.ChatMessage[]
function Memory:catch_up(messages)
  local is_wanted, statements = {}, {}
  for _, fact in ipairs(self.facts) do
    is_wanted[fact] = true
  end
  for _, message in ipairs(messages) do
    local words = message.words
    if words then
      statements[words] = self.statements[words] or without_questions(words)
      is_wanted[statements[words]] = true
    end
  end
  is_wanted[""] = nil
  self.statements = statements
  local new = list.filter(list.keys(is_wanted), function(text) return not self.is_noted[text] end)
  if new[1] then self.notes:add(new) end
  for _, text in ipairs(new) do
    self.is_noted[text] = true -- now, since the answer may be interrupted below
  end
  self.notes:remove(function(text) return not is_wanted[text] end)
  self.is_noted = is_wanted
end

---@param words string
---@param fits fun(text: string): boolean
---@return string # as the model reads them, after what they bring to mind and there is room for
function Memory:with_notes(words, fits)
  local notes, text = {}, words
  for _, found in ipairs(self.notes:search(words, RECALLING)) do
    local longer = ("(%s) %s"):format(table.concat(list.join(notes, { found.text }), " "), words)
    if found.text ~= words and fits(longer) then
      table.insert(notes, found.text)
      text = longer
    end
  end
  return text
end

---@param words string
---@return string? # the name of a tool
function Memory:cued_tool(words)
  local found = self.cues:count() > 0 and self.cues:search(words, CUEING)[1]
  return found and found.value or nil
end

return Memory
