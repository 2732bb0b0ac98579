-- The system's paths for a game's files, which LÖVE gathers from folders and archives.
local android = require "glnn.base.android"
local check = require "glnn.base.check"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"
local objects = require "glnn.love.objects"

local paths = {}

---In the save directory: copies of what cannot be read where it lies, and what each was made from.
local COPIES, STAMPS = "glnn-files", "glnn-stamps"

local PIECE_BYTES = 2 ^ 20

---What LÖVE for Android calls a game that is among the APK's assets, loose or as game.love, and its path from there.
local IN_ASSETS = { ["ASET.AASSET"] = "", [".zip"] = "/game.love" }

local function filesystem() return objects.module("filesystem") end

---@param succeeded any
---@param problem? string
---@return any
local function checked(succeeded, problem) return succeeded or errors.raise("path: %s", problem) end

local function joined(folder, name) return folder == "" and name or folder .. "/" .. name end

local function is_folder(name) return filesystem().getInfo(name, "directory") ~= nil end

---@param name string
---@param mode "r"|"w"
---@return any
local function open(name, mode)
  return checked((filesystem().openFile or filesystem().newFile)(name, mode)) -- LÖVE 12 renames it
end

---Lists the files at or under a name.
---@param name string
---@param found? string[]
---@return string[]
local function files_under(name, found)
  found = found or {}
  if filesystem().getInfo(name) and not is_folder(name) then found[#found + 1] = name end
  for _, item in ipairs(filesystem().getDirectoryItems(name)) do
    local inner = joined(name, item)
    if inner ~= COPIES and inner ~= STAMPS then files_under(inner, found) end
  end
  return found
end

---The path of the file that LÖVE reads for a name, if that is certain. LÖVE tells which folder or archive holds it, but
---not where that is mounted, so each ending of the name is tried.
---@param name string
---@return string?
local function origin_of(name)
  local holder, size = filesystem().getRealDirectory(name), filesystem().getInfo(name).size
  local assets = IN_ASSETS[holder] and android.assets()
  if assets then holder = assets .. IN_ASSETS[holder] end
  local is_absolute = holder and (holder:find "^[/\\]" or holder:find "^%a:") -- a mounted Data has only a name
  if not is_absolute then return nil end
  local is_at_root = assets or holder == filesystem().getSource() or holder == filesystem().getSaveDirectory()
  local prefix = files.is_folder(holder) and holder:gsub("/?$", "/", 1) or holder .. "!/"
  local candidates = {}
  for first in name:gmatch "()[^/]+" do
    ---@cast first +integer, -string
    local is_readable, found_size = pcall(files.size, prefix .. name:sub(first)) -- LÖVE knows other kinds of archive
    if is_readable and found_size == size then candidates[#candidates + 1] = prefix .. name:sub(first) end
    if is_at_root then break end
  end
  return #candidates == 1 and candidates[1] or nil
end

---The one place where all of a name's files can be read as they lie, if there is one.
---@param name string
---@param names string[]
---@return string?
local function common_origin(name, names)
  local common
  for _, inner in ipairs(names) do
    jobs.checkpoint()
    local origin, ending = origin_of(inner), name == "" and "/" .. inner or inner:sub(#name + 1)
    if not origin or not files.place(origin).start then return nil end
    local root = origin:sub(1, #origin - #ending)
    if root .. ending ~= origin or root ~= (common or root) then return nil end
    common = root
  end
  return common
end

---@param name string
---@param take fun(piece: string)
local function each_piece(name, take)
  local source, size = open(name, "r"), filesystem().getInfo(name).size
  for done = 0, size - 1, PIECE_BYTES do
    take(checked(source:read(PIECE_BYTES)))
    jobs.report(done / size)
    jobs.checkpoint()
  end
  source:close()
end

---A text that changes with a file's contents, even if its size and time stay.
---@param name string
---@return string
local function stamp_of(name)
  local origin = origin_of(name)
  if origin then return origin .. " " .. files.stamp(origin) end
  local digest = ""
  each_piece(name, function(piece) digest = core.hash(digest .. piece) end)
  return digest
end

local function stamp_file(name) return STAMPS .. "/" .. core.hash(name) end

---Removes a copy, or those in a folder, unless the game still has the same file.
---@param name string
local function remove_outdated(name)
  local copy = joined(COPIES, name)
  for _, item in ipairs(filesystem().getDirectoryItems(copy)) do
    remove_outdated(joined(name, item))
  end
  local is_file = filesystem().getInfo(name) and not is_folder(name)
  if is_file and not is_folder(copy) and filesystem().read(stamp_file(name)) == stamp_of(name) then return end
  filesystem().remove(stamp_file(name))
  filesystem().remove(copy) -- a folder goes only if it is empty
end

---A copy that was cut short has the wrong size, and is made again.
---@param name string
local function copy_file(name)
  local copy = joined(COPIES, name)
  local existing = filesystem().getInfo(copy, "file")
  if existing and existing.size == filesystem().getInfo(name).size then return end
  local has_folders = filesystem().createDirectory((files.split(copy))) and filesystem().createDirectory(STAMPS)
  checked(has_folders, "the save directory cannot be written")
  checked(filesystem().write(stamp_file(name), stamp_of(name)))
  local target = open(copy, "w")
  each_piece(name, function(piece) checked(target:write(piece)) end)
  checked(target:close(), "the save directory is full")
end

---Gives the system's path for a file or folder of the game's, for glnn.text.load and others that read by path. What an
---archive stores uncompressed is read where it lies. Anything else in one is first copied to the save directory, once.
---@param name string # as love.filesystem has it
---@return string
function paths.path(name)
  if not filesystem().getInfo(check.type("path: the name", name, "string")) then
    errors.raise("path: the game has no file or folder %s", check.describe(name))
  end
  name = name:gsub("/+", "/"):match "^/?(.-)/?$"
  local names = files_under(name)
  local origin = common_origin(name, names)
  if origin then return origin end

  -- A model's file is read with those beside it.
  remove_outdated(is_folder(name) and name or name:match "^(.*)/" or "")
  if is_folder(name) then filesystem().createDirectory(joined(COPIES, name)) end
  for index, inner in ipairs(names) do
    jobs.part((index - 1) / #names, index / #names, copy_file, inner)
  end
  return filesystem().getSaveDirectory() .. "/" .. joined(COPIES, name)
end

return paths
