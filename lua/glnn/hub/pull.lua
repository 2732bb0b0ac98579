-- From a name on the hub to files on the disk. The cache serves alone when the hub cannot be asked.
local caches = require "glnn.hub.cache"
local clients = require "glnn.hub.client"
local download = require "glnn.hub.download"
local environment = require "glnn.hub.environment"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local listing = require "glnn.hub.listing"
local names = require "glnn.hub.names"
local native = require "glnn.hub.native"
local progress_bar = require "glnn.base.progress_bar"
local selection = require "glnn.hub.selection"
local store = require("glnn.core").store --[[@as glnn.core.store]]

---@class glnn.Pull
---@field name glnn.HubName
---@field need glnn.HubNeed
---@field cache glnn.HubCache
---@field client? glnn.HubClient
---@field obstacle? string # why the hub cannot be asked
---@field verifies? boolean
---@field commit string
---@field tree glnn.HubTree

---@class glnn.Pulled
---@field path string # of the file or the folder to open
---@field folder string # of its settings
---@field commit string
---@field files string[] # their paths in the repository; none are known in a cache that has no list of them

---The share of a job's progress that a download takes. Loading has the rest.
local DOWNLOAD_SHARE = 0.9

---@param self glnn.Pull
---@return string
local function find_commit(self)
  local cached = self.cache:commit(self.name.revision)
  if not self.client or cached == self.name.revision then
    return cached or errors.raise("it is not in the cache, and %s", self.obstacle)
  end
  if not cached then return listing.commit(self.client, self.name, clients.MOST_TRIES) end
  local is_answered, answer = pcall(listing.commit, self.client, self.name, 1)
  if is_answered then return answer end
  if not errors.is_refusal(answer) then errors.rethrow(answer) end
  self.client = nil
  self.obstacle = errors.inspect(answer).text
  return cached
end

---@param self glnn.Pull
---@param path string
---@return boolean
local function is_missing(self, path)
  local place, file = self.cache:snapshot(self.commit, path), self.tree[path]
  if files.size(place) ~= file.size then return true end
  if not self.verifies or download.is_intact(file, place) then return false end
  if not self.client then errors.raise("%s is damaged in the cache, and %s", path, self.obstacle) end
  store.remove_file(place)
  return true
end

---@param self glnn.Pull
---@param path string
---@param report fun(bytes: integer)
local function fetch(self, path, report)
  if not self.client then errors.raise("%s is not in the cache, and %s", path, self.obstacle) end
  errors.during("downloading " .. path, download.run, {
    client = self.client,
    cache = self.cache,
    repository = self.name.repository,
    commit = self.commit,
    path = path,
    file = self.tree[path],
    report = report,
  })
end

---@param self glnn.Pull
---@param paths string[]
local function fetch_all(self, paths)
  local total, done = 0, 0
  for _, path in ipairs(paths) do
    total = total + self.tree[path].size
  end
  local draws = environment.shows_progress() and not jobs.has_budget()
  local activity = ("downloading %s, %.1f MB"):format(self.name.repository, total / 1e6)
  local function report(bytes)
    local share = math.min((done + bytes) / math.max(total, 1), 1)
    jobs.report(share * DOWNLOAD_SHARE)
    if draws then progress_bar.show(activity, share) end
  end
  for _, path in ipairs(paths) do
    fetch(self, path, report)
    done = done + self.tree[path].size
  end
end

---Older versions of huggingface_hub keep no list of a commit's files, so what they left is taken as it is.
---@param self glnn.Pull
---@return glnn.Pulled
local function take_unlisted(self)
  local root, path = self.cache:snapshot(self.commit, ""), self.cache:snapshot(self.commit, self.name.path)
  if not store.status(path) then errors.raise("it is not in the cache, and %s", self.obstacle) end
  local own = folder.of(path)
  local home = not folder.find(own, "config.json") and folder.find(root, "config.json") and root or own
  return { path = path, folder = home, commit = self.commit, files = {} }
end

---@param self glnn.Pull
---@return glnn.Pulled
local function run(self)
  self.commit = find_commit(self)
  local tree = self.cache:tree(self.commit)
  if not tree and not self.client then return take_unlisted(self) end
  self.tree = tree or listing.tree(self.client, self.name, self.commit)
  if not tree then self.cache:set_tree(self.commit, self.tree) end

  local function read_json(path)
    if is_missing(self, path) then fetch(self, path, function() end) end
    return json.load(self.cache:snapshot(self.commit, path), { null = false })
  end
  local needed, opened = selection.choose({ tree = self.tree, read_json = read_json }, self.name.path, self.need)
  fetch_all(self, list.filter(needed, function(path) return is_missing(self, path) end))
  -- Only now, so that an update that was cut leaves the last whole revision in use.
  self.cache:set_commit(self.name.revision, self.commit)
  local home = selection.home(self.tree, opened):gsub("/$", "")
  return {
    path = self.cache:snapshot(self.commit, opened),
    folder = self.cache:snapshot(self.commit, home),
    commit = self.commit,
    files = needed,
  }
end

---@param text string # a name on the hub
---@param need glnn.HubNeed
---@param verifies? boolean # check the hashes of cached files too, and not only their sizes
---@return glnn.Pulled
local function pull(text, need, verifies)
  local name = names.parse(text)
  local self = { name = name, need = need, verifies = verifies, cache = caches.open(name.repository) }
  local activity = ("opening '%s'"):format(text)
  if environment.is_offline() then
    self.obstacle = "HF_HUB_OFFLINE is set"
  elseif not native.is_present() then
    self.obstacle = "downloads need the module glnn.transfer, which bundles leave out; ship the model's files instead"
  else
    self.client = clients.new()
    local succeeded, outcome = pcall(native.closing, self.client.connection, run, self)
    progress_bar.clear()
    return succeeded and outcome or errors.reraise(outcome, activity)
  end
  return errors.during(activity, run, self)
end

return pull
