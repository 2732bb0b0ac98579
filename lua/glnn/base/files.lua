-- Files: clear errors when reading, and no half-written ones. A path to read may lead into an archive.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local places = require "glnn.base.places"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local files = {}

---Whether paths may also have backslashes and drive letters.
files.windows = places.windows

local function with_slashes(path) return files.windows and path:gsub("\\", "/") or path end

---Splits a path into its folder, which is "" or ends with a separator, and its last name.
---@param path string
---@return string folder
---@return string name
function files.split(path)
  local folder = path:match(files.windows and "^.*[/\\:]" or "^.*/") or ""
  return folder, path:sub(#folder + 1)
end

---Says where a path's bytes lie, or gives nil if nothing is there.
---@param path string
---@return glnn.Place?
function files.place(path)
  if type(path) ~= "string" or not path:find("!", 1, true) then return places.find(path) end
  return errors.during(("cannot read '%s'"):format(path), places.find, path)
end

---The size of a regular file in bytes, or nil if there is none at that path.
---@param path string
---@return integer?
function files.size(path)
  local place = files.place(path)
  return place and place.kind == "file" and place.size or nil
end

---@param path string
---@return boolean
function files.is_folder(path)
  local place = files.place(path)
  return place ~= nil and place.kind == "folder"
end

---Reads a file, or exactly `size` bytes of it from `offset`.
---@param path string
---@param offset? integer
---@param size? integer # by default, all the rest
---@return string
function files.read(path, offset, size)
  local place = files.place(path)
  if not place or place.file == path then return store.read_file(path, offset, size) end
  if place.kind == "folder" then errors.raise("cannot read '%s': it is a directory", path) end
  offset = check.whole("an offset in a file", offset or 0, 0)
  size = check.whole("a size in a file", size or math.max(place.size - offset, 0), 0)
  return errors.during(("cannot read '%s'"):format(path), places.read, place, offset, size)
end

---For native code that reads a file itself: the system's path, and the range there if the file is in an archive.
---@param path string
---@return string file
---@return integer? offset
---@return integer? size
function files.range(path)
  local place = files.place(path)
  if not place or place.file == path then return path end
  files.read(path, 0, 0) -- refuses a folder, or what is compressed
  return place.file, place.start, place.size
end

---A text that changes whenever the file at a path is written or replaced, or nil if there is none.
---@param path string
---@return string?
function files.stamp(path)
  local place = files.place(path)
  return place and store.stamp(place.file)
end

---Reads a range of a file that was opened earlier, and refuses one that is no longer the same.
---@param opened { path: string, stamp: string? }
---@param offset integer
---@param size integer
---@return string
function files.read_unchanged(opened, offset, size)
  local function check_stamp()
    if files.stamp(opened.path) == opened.stamp then return end
    errors.raise("the file '%s' has changed since it was opened; open it again", opened.path)
  end
  check_stamp()
  local bytes = files.read(opened.path, offset, size)
  check_stamp()
  return bytes
end

---Writes a file in one step: a failure, a kill or a power cut leaves the old one whole.
---@param path string
---@param bytes string
function files.write(path, bytes) store.replace_file(path, bytes, true) end

---The same for a file that is too large to hold.
---@param path string
---@param produce fun(write: fun(bytes: string))
function files.write_pieces(path, produce)
  local file = store.start_replacing(path)
  local succeeded, problem = pcall(produce, function(bytes) file:write(bytes) end)
  if succeeded then return file:finish() end
  file:cancel()
  errors.rethrow(problem)
end

local function climbs_out(relative)
  local depth = 0
  for part in relative:gmatch("[^/]+") do
    depth = depth + (part == ".." and -1 or part == "." and 0 or 1)
    if depth < 0 then return true end
  end
  return false
end

local function contains(folder, path)
  local prefix = folder:gsub("/?$", "/", 1)
  return path:sub(1, #prefix) == prefix
end

---huggingface_hub keeps large files in one store for all repositories, as STORE/ab/abcdef...
local function is_shared_blob(path) return files.size(files.split(path) .. "../.huggingface-shared-blobs") ~= nil end

---Gives the real path of a file that a model names, refusing one that is outside the model's folder.
---@param folder string
---@param relative string
---@param model_path? string # if this is a link, as in the Hugging Face cache, the folder it leads to is allowed too
---@return string
function files.inside(folder, relative, model_path)
  folder = check.type("a folder", folder, "string") == "" and "." or folder
  local name = with_slashes(check.type("a file's name", relative, "string"))
  local escapes = name:sub(1, 1) == "/" or files.windows and name:find ":" or climbs_out(name)
  local path = escapes and "" or store.real_path(folder .. "/" .. name)
  local allowed = contains(store.real_path(folder), path)
    or model_path
      and not escapes
      and (contains(files.split(store.real_path(model_path)), path) or is_shared_blob(path))
  if not allowed then errors.raise("%s is outside the model's folder '%s'", check.describe(relative), folder) end
  return path
end

return files
