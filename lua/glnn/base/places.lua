-- Where a path's bytes lie: in a file of their own, or, for ARCHIVE!/inner/path, in a range of an archive. That archive
-- may itself be in another.
local BoundedCache = require "glnn.base.bounded_cache"
local errors = require "glnn.base.errors"
local store = require("glnn.core").store --[[@as glnn.core.store]]
local zip = require "glnn.base.zip"

local places = {}

---@class glnn.Place
---@field kind "file"|"folder"|"special"
---@field size integer
---@field file string # the system's path of what holds it
---@field start? integer # in that; nil if it is compressed, and so cannot be read where it lies

---Whether paths may also have backslashes and drive letters.
places.windows = package.config:sub(1, 1) == "\\"

local directories = BoundedCache.new(16)

---@param place glnn.Place
---@param offset integer
---@param size integer
---@return string
function places.read(place, offset, size)
  if not place.start then
    errors.raise("it is compressed or encrypted in '%s'; store it there as it is, as zip -0 does", place.file)
  end
  if offset + size > place.size then errors.raise("it is truncated, with %d of %d bytes", place.size, offset + size) end
  return store.read_file(place.file, place.start + offset, size)
end

---@param name string
---@return string? # without ".", ".." and spare slashes; nil if it leads out of the archive
local function normalised(name)
  local parts = {}
  for part in name:gmatch "[^/]+" do
    if part == ".." then
      if not table.remove(parts) then return nil end
    elseif part ~= "." then
      parts[#parts + 1] = part
    end
  end
  return table.concat(parts, "/")
end

---@param archive glnn.Place
---@param name string
---@return glnn.Place?
local function in_archive(archive, name)
  local function read(offset, size) return places.read(archive, offset, size) end
  local key = table.concat({ archive.file, store.stamp(archive.file) or "", archive.start or "", archive.size }, "\0")
  local entries = directories:get(key) or directories:put(key, zip.entries(read, archive.size))
  local entry = entries[normalised(name)]
  if not entry then return nil end
  local place = { kind = entry.is_folder and "folder" or "file", size = entry.size, file = archive.file }
  if entry.is_stored then
    local start = zip.start(read, entry)
    if start + entry.size > archive.size then errors.raise "the zip archive is damaged: an entry ends past its end" end
    place.start = archive.start + start
  end
  return place
end

---@param archive glnn.Place?
---@param name string
---@return glnn.Place?
local function look_up(archive, name)
  if archive then return in_archive(archive, name) end
  local kind, size = store.status(name)
  return kind and { kind = kind, size = size, file = name, start = 0 }
end

---Finds what a path names. It raises only where the path leads through something that is no whole archive.
---@param path string
---@return glnn.Place?
function places.find(path)
  local plain = look_up(nil, path)
  if plain then return plain end
  local archive, first = nil, 1
  for mark in (path .. "/"):gmatch(places.windows and "()![/\\]" or "()!/") do
    local holder = look_up(archive, path:sub(first, mark - 1))
    if holder and holder.kind == "file" then
      archive = holder
      first = mark + 2
      path = places.windows and path:gsub("\\", "/") or path
    end
  end
  return archive and in_archive(archive, path:sub(first))
end

return places
