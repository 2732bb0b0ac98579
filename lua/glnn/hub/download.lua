-- Brings one file into the cache. It grows under another name, which a later try goes on from, and takes its own only
-- once its hash is right. A lock that huggingface_hub shares keeps two writers apart.
local caches = require "glnn.hub.cache"
local clients = require "glnn.hub.client"
local environment = require "glnn.hub.environment"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"
local names = require "glnn.hub.names"
local native = require "glnn.hub.native"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local download = {}

---@class glnn.HubDownload
---@field client glnn.HubClient
---@field cache glnn.HubCache
---@field repository string
---@field commit string
---@field path string
---@field file glnn.HubFile
---@field report fun(bytes: integer)

local HASHED_AT_ONCE = 2 ^ 18
local LOCK_SECONDS = 0.1

---Within a budget the disk is waited for this often, so that no one wait is long.
local SYNCED_AT_ONCE = 2 ^ 21

---The job of this Lua state that has each lock.
---@type table<string, glnn.Job>
local holders = setmetatable({}, { __mode = "v" })

---Begins a file's hash with the bytes that are on the disk.
---@param file glnn.HubFile
---@param path string
---@param size integer
---@return glnn.transfer.Digest
local function hash_start(file, path, size)
  local digest = native.module().digest(file.lfs_sha256 and "sha256" or "sha1")
  if not file.lfs_sha256 then digest:add(("blob %d\0"):format(file.size)) end
  for offset = 0, size - 1, HASHED_AT_ONCE do
    jobs.checkpoint()
    digest:add(files.read(path, offset, math.min(HASHED_AT_ONCE, size - offset)))
  end
  return digest
end

---@param file glnn.HubFile
---@param path string
---@return boolean
function download.is_intact(file, path)
  return files.size(path) == file.size and hash_start(file, path, file.size):finish() == caches.hash(file)
end

---Makes one request for what a partial file lacks.
---@param self glnn.HubDownload
---@param path string
---@param partial glnn.transfer.File
---@return { problem: string?, is_transient: boolean?, is_damaged: boolean? }
local function extend(self, path, partial)
  local file, offset = self.file, assert(files.size(path))
  local digest = hash_start(file, path, offset)
  local size, received, synced = offset, 0, offset

  local function on_body(bytes, is_whole)
    local repeated = is_whole and math.max(offset - received, 0) or 0 -- a server may ignore the range
    received = received + #bytes
    bytes = repeated > 0 and bytes:sub(repeated + 1) or bytes
    size = size + #bytes
    if size > file.size then errors.raise("the hub sent more than the file's %d bytes", file.size) end
    digest:add(bytes)
    partial:append(bytes)
    self.report(size)
    if size - synced < SYNCED_AT_ONCE or not jobs.has_budget() then return end
    partial:sync()
    synced = size
  end

  if size < file.size then
    local escaped = self.path:gsub("[^/]+", names.escape)
    local url = ("%s/%s/resolve/%s/%s"):format(self.client.endpoint, self.repository, self.commit, escaped)
    local timeout = environment.timeout "DOWNLOAD"
    local response = self.client:get { url = url, offset = offset, timeout = timeout, on_body = on_body }
    if size < file.size and response.problem then return response end
    if size < file.size then return { problem = "the download ended early", is_transient = true } end
  end
  if digest:finish() ~= caches.hash(file) then
    return { problem = "the download is damaged: its hash is wrong", is_damaged = true }
  end
  partial:sync()
  return {}
end

---@param self glnn.HubDownload
---@param blob string
local function fetch_blob(self, blob)
  local path = caches.prepare(blob .. ".incomplete")
  local failures, damages = 0, 0
  while true do
    local before = files.size(path) or 0
    local partial = native.module().open(path)
    local outcome = native.closing(partial, extend, self, path, partial)
    if not outcome.problem then return native.module().rename(path, blob) end
    local size = files.size(path) or 0
    if outcome.is_damaged or size == 0 then store.remove_file(path) end
    damages = damages + (outcome.is_damaged and 1 or 0)
    failures = size > before and 0 or failures + 1
    if outcome.is_damaged and damages > 1 then errors.raise("%s", outcome.problem) end
    if not outcome.is_damaged and not (outcome.is_transient and failures < clients.MOST_TRIES) then
      local kept = size > 0 and ("; the next try goes on from byte %d of %d"):format(size, self.file.size) or ""
      errors.raise("%s%s", outcome.problem, kept)
    end
    clients.pause(failures * clients.RETRY_SECONDS)
  end
end

---@param self glnn.HubDownload
---@param lock glnn.transfer.File
---@return boolean was_free
local function fetch_if_free(self, lock)
  if not lock:lock() then return false end
  holders[self.cache:lock(self.file)] = jobs.current()
  if files.size(self.cache:snapshot(self.commit, self.path)) == self.file.size then return true end
  local blob = self.cache:blob(self.file)
  local is_new = not download.is_intact(self.file, blob)
  if is_new then fetch_blob(self, blob) end
  self.cache:place(self.commit, self.path, self.file, is_new)
  return true
end

---Waits a moment for whoever has the lock. A job of this Lua state is helped, since nobody else may be stepping it.
---@param self glnn.HubDownload
local function wait_for_holder(self)
  local holder = holders[self.cache:lock(self.file)]
  if holder and holder.status == "running" and not jobs.is_active(holder) then
    jobs.resume(holder, jobs.allow({}, math.min(jobs.time_left(), LOCK_SECONDS)))
    jobs.checkpoint()
  else
    collectgarbage "step" -- a job that was dropped keeps its lock until it is collected
    clients.pause(LOCK_SECONDS)
  end
  self.report(files.size(self.cache:blob(self.file) .. ".incomplete") or 0)
end

---@param self glnn.HubDownload
function download.run(self)
  local path = caches.prepare(self.cache:lock(self.file))
  while true do
    local lock = native.module().open(path)
    if native.closing(lock, fetch_if_free, self, lock) then break end
    wait_for_holder(self)
  end
  holders[path] = nil
end

return download
