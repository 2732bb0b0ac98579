-- Real paths for a game's files, which may be inside an archive.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"
local objects = require "glnn.love.objects"

local paths = {}

---In the save directory.
local COPIES = "glnn-files/"

local PIECE_BYTES = 2 ^ 20

---@param succeeded any
---@param problem? string
---@return any
local function checked(succeeded, problem) return succeeded or errors.raise("path: %s", problem) end

---The stamp is written last, so a copy that was cut short is made again.
---@param name string
---@param info table
local function copy_file(name, info)
  local filesystem = objects.module("filesystem")
  local copy, stamp = COPIES .. name, ("%.0f %.0f"):format(info.size, info.modtime or 0)
  if filesystem.getInfo(copy, "file") and filesystem.read(copy .. ".stamp") == stamp then return end
  filesystem.remove(copy .. ".stamp")
  checked(filesystem.createDirectory((files.split(copy))), "the save directory cannot be written")
  local open = filesystem.openFile or filesystem.newFile -- LÖVE 12 renames it
  local source, target = checked(open(name, "r")), checked(open(copy, "w"))
  for done = 0, info.size - 1, PIECE_BYTES do
    checked(target:write(checked(source:read(PIECE_BYTES))))
    jobs.report(done / info.size)
    jobs.checkpoint()
  end
  source:close()
  checked(target:close(), "the save directory is full")
  checked(filesystem.write(copy .. ".stamp", stamp))
end

---@param name string
local function copy_out(name)
  local filesystem = objects.module("filesystem")
  local info = filesystem.getInfo(name)
  if info.type ~= "directory" then return copy_file(name, info) end
  local items = filesystem.getDirectoryItems(name)
  for index, item in ipairs(items) do
    jobs.part((index - 1) / #items, index / #items, copy_out, name .. "/" .. item)
  end
end

---Gives the system's path for a file or folder of the game's, for glnn.text.load and others that read by path. One that
---is inside the archive is first copied to the save directory, once.
---@param name string # as love.filesystem has it
---@return string
function paths.path(name)
  local filesystem = objects.module("filesystem")
  if not filesystem.getInfo(check.type("path: the name", name, "string")) then
    errors.raise("path: the game has no file or folder %s", check.describe(name))
  end
  local holder = filesystem.getRealDirectory(name)
  if files.is_folder(holder) then return holder .. "/" .. name end
  copy_out(name)
  return filesystem.getSaveDirectory() .. "/" .. COPIES .. name
end

return paths
