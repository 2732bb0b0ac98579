-- One repository's folder in huggingface_hub's cache:
--   refs/REVISION            the commit that a branch or a tag was last seen at
--   trees/COMMIT.json        its files, with their sizes and hashes
--   blobs/HASH               a file's contents
--   snapshots/COMMIT/PATH    a link to those, or where there are no links the file itself
local check = require "glnn.base.check"
local environment = require "glnn.hub.environment"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local listing = require "glnn.hub.listing"
local names = require "glnn.hub.names"
local native = require "glnn.hub.native"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local cache = {}

---@class glnn.HubCache
---@field package folder string
---@field package locks string
local Cache = {}

local TREE_VERSION = 1
local COPIED_AT_ONCE = 2 ^ 20

---@param repository string
---@return glnn.HubCache
function cache.open(repository)
  local root, name = environment.cache_folder(), "models--" .. repository:gsub("/", "--")
  return setmetatable({ folder = root .. "/" .. name, locks = root .. "/.locks/" .. name }, { __index = Cache })
end

---Makes the folders that lead to a file.
---@param path string
---@return string path
function cache.prepare(path)
  local parent = files.split(path):sub(1, -2)
  if parent ~= "" and not files.is_folder(parent) then native.module().make_folder(cache.prepare(parent)) end
  return path
end

---@param revision string
---@return string?
function Cache:commit(revision)
  if names.is_commit(revision) then return revision end
  local path = self.folder .. "/refs/" .. revision
  local commit = files.size(path) and files.read(path):match "%S*"
  return names.is_commit(commit) and commit or nil
end

---A cache that cannot be written still serves what it has.
---@param revision string
---@param commit string
function Cache:set_commit(revision, commit)
  if self:commit(revision) == commit then return end
  pcall(function() files.write(cache.prepare(self.folder .. "/refs/" .. revision), commit) end)
end

---@param commit string
---@return glnn.HubTree? # nil if it is missing or damaged
function Cache:tree(commit)
  local is_read, saved = pcall(json.load, ("%s/trees/%s.json"):format(self.folder, commit), { null = false })
  local tree = is_read and type(saved) == "table" and saved.format_version == TREE_VERSION and saved.files
  if type(tree) ~= "table" then return nil end
  local function is_valid(path) return type(path) == "string" and listing.is_valid(tree[path]) end
  return list.all(list.keys(tree), is_valid) and tree or nil
end

---@param commit string
---@param tree glnn.HubTree
function Cache:set_tree(commit, tree)
  local path = ("%s/trees/%s.json"):format(self.folder, commit)
  pcall(function() json.save(cache.prepare(path), { format_version = TREE_VERSION, files = tree }) end)
end

---@param commit string
---@param path string # in the repository; "" for its root
---@return string
function Cache:snapshot(commit, path)
  local root = self.folder .. "/snapshots/" .. commit
  if path == "" then return root end
  if not names.is_safe_path(path) then errors.raise("the hub's file %s has an unsafe name", check.describe(path)) end
  return root .. "/" .. path
end

---@param file glnn.HubFile
---@return string
function cache.hash(file) return file.lfs_sha256 or file.blob_id end

---@param file glnn.HubFile
---@return string
function Cache:blob(file) return self.folder .. "/blobs/" .. cache.hash(file) end

---@param file glnn.HubFile
---@return string
function Cache:lock(file) return ("%s/%s.lock"):format(self.locks, cache.hash(file)) end

---@param source string
---@param size integer
---@param target string
local function copy(source, size, target)
  files.write_pieces(target, function(write)
    for offset = 0, size - 1, COPIED_AT_ONCE do
      jobs.checkpoint()
      write(files.read(source, offset, math.min(COPIED_AT_ONCE, size - offset)))
    end
  end)
end

---Puts a blob in its place in a snapshot.
---@param commit string
---@param path string
---@param file glnn.HubFile
---@param is_new boolean # no other snapshot links to the blob, so it may be moved
function Cache:place(commit, path, file, is_new)
  local place = cache.prepare(self:snapshot(commit, path))
  local _, depth = path:gsub("/", "")
  local target = ("../"):rep(depth + 2) .. "blobs/" .. cache.hash(file)
  store.remove_file(place)
  local is_linked = environment.makes_links() and native.module().link(target, place)
  if is_linked then return end
  if is_new then return native.module().rename(self:blob(file), place) end
  copy(self:blob(file), file.size, place)
end

return cache
