---@meta glnn.transfer
-- luacheck: ignore 212 241
-- The native module for downloads. Whatever the file system refuses raises an error.

local transfer = {}

---@class glnn.transfer.Connection
local Connection = {}

---Begins a request, and abandons any earlier one. It follows no redirect.
---@param url string
---@param headers string[]
---@param proxy? string # by default, as libcurl reads it from the environment
function Connection:get(url, headers, proxy) end

---Gives what has come of the body since the last call.
---@param milliseconds integer # the longest that it waits
---@return string bytes
---@return boolean has_ended
---@return string? problem
function Connection:receive(milliseconds) end

---@return integer status # 0 until there is one
---@return string headers
---@return string? redirect # an absolute URL, once the request has ended
function Connection:response() end

function Connection:close() end

---@param authorities? string # a file of the certificates to trust
---@return glnn.transfer.Connection
function transfer.connect(authorities) end

---@class glnn.transfer.Digest
local Digest = {}

---@param bytes string
function Digest:add(bytes) end

---@return string # in hexadecimal
function Digest:finish() end

---@param name "sha1"|"sha256"
---@return glnn.transfer.Digest
function transfer.digest(name) end

---@class glnn.transfer.File
local File = {}

---Takes the file's lock until it is closed. If another has it, the next try needs the file opened again.
---@return boolean is_locked
function File:lock() end

---@param bytes string
function File:append(bytes) end

---Waits until the disk has what was written.
function File:sync() end

function File:close() end

---Opens a file to append to, and makes it if there is none.
---@param path string
---@return glnn.transfer.File
function transfer.open(path) end

---Makes one folder, unless it exists.
---@param path string
function transfer.make_folder(path) end

---@param from string
---@param to string
function transfer.rename(from, to) end

---@param target string
---@param path string
---@return boolean is_made
function transfer.link(target, path) end

return transfer
