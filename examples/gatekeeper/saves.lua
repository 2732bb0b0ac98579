-- The saved game. It is one file, which is replaced in one step, so a crash leaves either the old game or the new one.
local minds = require "minds"
local story = require "story"

local saves = {}

local NAME, OLD_NAME, VERSION = "saved.json", "saved-%d.json", 1

local function path() return love.filesystem.getSaveDirectory() .. "/" .. NAME end

local function is_whole(saved)
  for _, person in ipairs(story.PEOPLE) do
    for _, message in ipairs(saved.conversations[person.name]) do
      if type(message.role) ~= "string" or type(message.content) ~= "string" then return false end
    end
  end
  return saved.version == VERSION and story.is_state(saved.state)
end

---@return table? saved # its `state`, and its `conversations` by name
---@return string? problem # why there is none; the game must then not write over the file
function saves.read()
  if not love.filesystem.getInfo(NAME) then return { state = story.state, conversations = {} } end
  local is_read, saved = pcall(minds.read, path())
  local is_checked, is_usable = pcall(is_whole, saved)
  if is_read and is_checked and is_usable then return saved end
  local is_newer = type(saved) == "table" and type(saved.version) == "number" and saved.version > VERSION
  return nil, path() .. (is_newer and " was saved by a newer version of the game." or " is damaged, or cannot be read.")
end

function saves.write(state)
  local conversations = {}
  for name, mind in pairs(minds.of) do
    conversations[name] = mind:messages()
  end
  love.filesystem.createDirectory "" -- LÖVE makes the save directory only when it is first written
  minds.write(path(), { version = VERSION, state = state, conversations = conversations })
end

---Makes way for a new game, and keeps the old one under another name.
function saves.set_aside()
  local number, text = 1, love.filesystem.read(NAME)
  while love.filesystem.getInfo(OLD_NAME:format(number)) do
    number = number + 1
  end
  if text and love.filesystem.write(OLD_NAME:format(number), text) then love.filesystem.remove(NAME) end
end

return saves
