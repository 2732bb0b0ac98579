-- The saved game. It is one file, which is replaced in one step, so a crash leaves either the old game or the new one.
local minds = require "minds"

local saves = {}

local NAME, VERSION = "saved.json", 1

local function path() return love.filesystem.getSaveDirectory() .. "/" .. NAME end

---A file that cannot be read stops the game, which would otherwise write over it.
---@return table? state
---@return table conversations # by name
function saves.read()
  if not love.filesystem.getInfo(NAME) then return nil, {} end
  local saved = minds.read(path())
  assert(saved.version == VERSION, path() .. " was saved by another version of the game")
  return saved.state, saved.conversations
end

function saves.write(state)
  local conversations = {}
  for name, mind in pairs(minds.of) do
    conversations[name] = mind:messages()
  end
  love.filesystem.createDirectory "" -- LÖVE makes the save directory only when it is first written
  minds.write(path(), { version = VERSION, state = state, conversations = conversations })
end

function saves.remove() love.filesystem.remove(NAME) end

return saves
