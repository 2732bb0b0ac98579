-- Program binaries, tuning results, plans and packed weights, kept on disk between runs.
--
-- Each entry is a .glnn container, named by a hash of the driver and the key, and renamed into place. So processes need
-- no locks, and the checksum keeps a damaged binary from the driver, which might crash on it. Whatever goes wrong here
-- costs only time.
local android = require "glnn.base.android"
local check = require "glnn.base.check"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local host = require "glnn.base.host"
local list = require "glnn.base.list"

local store = core.store --[[@as glnn.core.store]]

local DEFAULT_CAPACITY = 2 ^ 31

local disk_cache = {
  ---Bytes on disk beyond which the least recently used entries go.
  capacity = DEFAULT_CAPACITY,
}

local BLOCK_SIZE = 4096
local ENTRY_PATTERN = "^" .. ("%x"):rep(32) .. "%.cache$"
local TEMPORARY_PATTERN = "^%.glnn%-%d+%-%d+%.tmp$"

local drivers = setmetatable({}, { __mode = "k" }) ---@type table<any, string>
local builds = setmetatable({}, { __mode = "k" }) ---@type table<any, string>
local room = {} ---@type table<string, number> # by folder: what may be written before it is measured again

local chosen_folder ---@type string|false|nil

-- On Windows, Lua's own function does not give UTF-8.
local function variable(name)
  local value = (files.windows and store.variable or os.getenv)(name)
  return value ~= "" and value or nil
end

local function default_folder()
  if files.windows then
    local base = variable "LOCALAPPDATA"
    return base and base .. "/glnn"
  end
  local of_app = android.cache_folder()
  if of_app then return of_app .. "/glnn" end
  local base, home = variable "XDG_CACHE_HOME", variable "HOME"
  if base and base:sub(1, 1) == "/" then return base .. "/glnn" end
  return home and home .. "/.cache/glnn"
end

---The folder where compiled shaders, plans and tuning results are kept, or nil if they are not.
---@return string?
function disk_cache.folder()
  local override = variable "GLNN_CACHE"
  if override then return override ~= "off" and override or nil end
  if chosen_folder ~= nil then return chosen_folder or nil end
  return default_folder() or host.cache_folder()
end

---Chooses the folder for compiled shaders, plans and tuning results, in this Lua state. `GLNN_CACHE` overrides it.
---@param folder string|false|nil # false keeps nothing on disk, and nil goes back to the system's folder
---@param options? { capacity: integer? } # the most bytes that it holds; 2 GiB by default
function disk_cache.set_folder(folder, options)
  local capacity = check.options("set_cache_folder", options, { "capacity" }).capacity
  capacity = capacity == nil and DEFAULT_CAPACITY or check.whole("set_cache_folder: capacity", capacity, 0)
  local is_path = type(folder) == "string" and folder ~= "" and not folder:find("\0", 1, true)
  if folder and not is_path then
    errors.raise("the cache's folder must be a path, false or nil, got %s", check.describe(folder))
  end
  chosen_folder = folder
  disk_cache.capacity = capacity
  room = {}
end

-- The limits and extensions count too: what was built or tuned with them may not do under GLNN_LIMITS=minimum.
local function identify(context)
  local info = context:info()
  return core.hash(store.encode { info.vendor, info.renderer, info.version, info.limits, info.extensions })
end

---Names what a binary or a tuning result is valid for.
---@param context glnn.Context
---@return string
function disk_cache.driver(context)
  drivers[context] = drivers[context] or identify(context)
  return drivers[context]
end

local function data_name(context, key)
  local hash = core.hash(disk_cache.driver(context) .. "data\0" .. key)
  return hash .. ".cache"
end

-- One driver's ES and desktop contexts share their programs, so a headless thread can compile for a game. Their
-- version strings differ, but end alike. A binary carries an exact identity of its own.
local function identify_build(context)
  local info = context:info()
  return core.hash(store.encode { info.vendor, info.renderer, (info.version or ""):match "%S*$" })
end

local function program_name(context, source)
  builds[context] = builds[context] or identify_build(context)
  return core.hash(builds[context] .. "program\0" .. source) .. ".cache"
end

local function size_on_disk(size) return math.ceil(size / BLOCK_SIZE) * BLOCK_SIZE end

-- The folder may be anyone's, so only names of our own making are counted or removed.
local function trim(folder, allowed)
  local entries = list.filter(
    store.list_files(folder),
    function(file) return file.name:find(ENTRY_PATTERN) or file.name:find(TEMPORARY_PATTERN) end
  )
  table.sort(entries, function(a, b) return a.modified > b.modified end)
  local total = 0
  for _, entry in ipairs(entries) do
    total = total + size_on_disk(entry.size)
    if total > allowed then store.remove_file(folder .. "/" .. entry.name) end
  end
end

-- Trims a little further than needed, so that a run of writes lists the folder once.
local function make_room(folder, size)
  if (room[folder] or 0) < size then
    for position in (folder .. "/"):gmatch "()[/\\]" do
      store.make_folder(folder:sub(1, position))
    end
    room[folder] = math.max(size, disk_cache.capacity / 16)
    trim(folder, disk_cache.capacity - room[folder])
  end
  room[folder] = room[folder] - size
end

local function read_entry(folder, name)
  local path = folder .. "/" .. name
  local ok, entry = pcall(function() return store.decode(store.read_file(path)) end)
  if not ok or type(entry) ~= "table" or entry.name ~= name or type(entry.contents) ~= "string" then return nil end
  store.touch(path)
  return entry.contents
end

local function write_entry(folder, name, contents)
  local bytes = store.encode { name = name, contents = contents }
  if size_on_disk(#bytes) > disk_cache.capacity then return end
  make_room(folder, size_on_disk(#bytes))
  -- After a failure the folder may be gone, so the next write starts afresh.
  if not pcall(store.replace_file, folder .. "/" .. name, bytes, false) then room[folder] = nil end
end

local function from_binary(context, binary)
  local accepted, program = pcall(context.program, context, { binary = binary })
  return accepted and program
end

---Gives the program for a shader: from its cached binary if the driver takes that, or else compiled and cached.
---@param context glnn.Context
---@param source string
---@param offered? string # a binary from elsewhere, to try first; it is never written to the cache
---@param build? fun(): string? # another way to come by a binary that is not cached
---@return glnn.Program
function disk_cache.load(context, source, offered, build)
  local accepted = offered and from_binary(context, offered)
  if accepted then return accepted end
  local folder, name = disk_cache.folder(), program_name(context, source)
  local cached = folder and read_entry(folder, name)
  local binary = cached or build and build()
  local compiles = context:stats().compiles
  local program = binary and from_binary(context, binary) or context:program(source)
  -- A binary that the driver refuses may have been compiled from the source it carries, and is then replaced too.
  local is_fresh = not cached or context:stats().compiles > compiles
  if not folder or not is_fresh then return program end
  local retrieved, fresh = pcall(program.binary, program)
  if retrieved and fresh then write_entry(folder, name, fresh) end
  return program
end

---@param context glnn.Context
---@param source string
---@return boolean
function disk_cache.has_program(context, source)
  local folder = disk_cache.folder()
  return folder ~= nil and files.size(folder .. "/" .. program_name(context, source)) ~= nil
end

---Gives what was written under a key for this driver, if it is still there.
---@param context glnn.Context
---@param key string
---@return string?
function disk_cache.read(context, key)
  local folder = disk_cache.folder()
  return folder and read_entry(folder, data_name(context, key))
end

---Keeps bytes under a key for this driver, if it can.
---@param context glnn.Context
---@param key string
---@param bytes string
function disk_cache.write(context, key, bytes)
  local folder = disk_cache.folder()
  if folder then write_entry(folder, data_name(context, key), bytes) end
end

return disk_cache
