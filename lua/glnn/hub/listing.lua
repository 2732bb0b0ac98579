-- What the hub says of a repository: the commit of a revision, and the files of a commit.
local clients = require "glnn.hub.client"
local environment = require "glnn.hub.environment"
local errors = require "glnn.base.errors"
local json = require "glnn.files.json"
local names = require "glnn.hub.names"

local listing = {}

---A file of a commit, in the terms of huggingface_hub's cache.
---@class glnn.HubFile
---@field size integer
---@field blob_id string # git's SHA-1
---@field lfs_sha256? string # of a large file's contents
---@field lfs_size? integer
---@field xet_hash? string

---@alias glnn.HubTree table<string, glnn.HubFile> # by path

local LARGEST_ANSWER, MOST_PAGES = 2 ^ 24, 200

---@param client glnn.HubClient
---@param url string
---@param tries integer
---@return table answer
---@return glnn.HubResponse
local function ask(client, url, tries)
  local pieces, size = {}, 0
  local function gather(bytes)
    size = size + #bytes
    if size > LARGEST_ANSWER then errors.raise("the hub's answer is over %d bytes", LARGEST_ANSWER) end
    pieces[#pieces + 1] = bytes
  end
  local response = client:get { url = url, timeout = environment.timeout "ETAG", on_body = gather }
  if response.is_transient and tries > 1 then
    clients.pause(clients.RETRY_SECONDS)
    return ask(client, url, tries - 1)
  end
  if response.problem then errors.raise("%s", response.problem) end
  local is_json, answer = pcall(json.decode, table.concat(pieces), { null = false })
  if is_json and type(answer) == "table" then return answer, response end
  return errors.raise "the hub's answer is not JSON; a proxy or a login page may be in the way"
end

---@param client glnn.HubClient
---@param name glnn.HubName
---@param tries integer
---@return string
function listing.commit(client, name, tries)
  local url = ("%s/api/models/%s/revision/%s"):format(client.endpoint, name.repository, names.escape(name.revision))
  local commit = ask(client, url, tries).sha
  return names.is_commit(commit) and commit or errors.raise "the hub's answer names no commit"
end

---Whether a file's hashes can name files in the cache.
---@param file any
---@return boolean
function listing.is_valid(file)
  if type(file) ~= "table" or not names.is_commit(file.blob_id) then return false end
  local has_size = type(file.size) == "number" and file.size >= 0 and file.size % 1 == 0 and file.size < 2 ^ 53
  return has_size and (file.lfs_sha256 == nil or names.is_hash(file.lfs_sha256, 64))
end

---@param entry table
---@return glnn.HubFile
local function file_of(entry)
  local file = { size = entry.size, blob_id = entry.oid, xet_hash = entry.xetHash }
  if type(entry.lfs) == "table" then
    file.lfs_sha256 = entry.lfs.oid
    file.lfs_size = entry.lfs.size
  end
  if type(entry.path) == "string" and listing.is_valid(file) then return file end
  return errors.raise "the hub lists a file without its hash, as it does for a gated model: set HF_TOKEN to get access"
end

---@param client glnn.HubClient
---@param name glnn.HubName
---@param commit string
---@return glnn.HubTree
function listing.tree(client, name, commit)
  local tree = {}
  local url = ("%s/api/models/%s/tree/%s?recursive=true&expand=false"):format(client.endpoint, name.repository, commit)
  for _ = 1, MOST_PAGES do
    local entries, response = ask(client, url, clients.MOST_TRIES)
    for _, entry in ipairs(entries) do
      local file = type(entry) == "table" and entry.type == "file" and file_of(entry)
      if file then tree[entry.path] = file end
    end
    url = (response.headers.link or ""):match '<([^>]*)>; *rel="next"'
    if not url then return next(tree) and tree or errors.raise "the hub lists no files" end
  end
  return errors.raise("the hub's list of files is over %d pages", MOST_PAGES)
end

return listing
