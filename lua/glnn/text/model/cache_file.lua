-- A session's cache as a file. It only saves time, so one that is stale or damaged is ignored.
-- After a line with the version and the header's size come a JSON header and each block, all followed by their hashes.
local check = require "glnn.base.check"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local verdicts = require "glnn.device.verdicts"

local cache_file = {}

local FIRST_LINE = "glnn cache 1 %010d\n"
local FIRST_LINE_PATTERN = "^glnn cache 1 (%d+)\n$"

local HASH_SIZE = #core.hash ""

---@param conversation string
---@return string
local function path_beside(conversation) return conversation .. ".cache" end

---Writes what a session has read. It never pauses, so a reply may be in progress.
---@param session glnn.Session
---@param conversation string # the path of the saved chat
function cache_file.save(session, conversation)
  if session.is_closed then return end
  local is_sound, fault = pcall(verdicts.check, session.runner:state_verdicts())
  if not is_sound then
    session:forget()
    errors.rethrow(fault)
  end
  local reading, blocks = session:describe(session:reusable(#session.ids) > 0 and #session.ids or 0)
  local header = json.encode { model = session.network.identity, reading = reading }
  files.write_pieces(path_beside(conversation), function(write)
    local function write_checked(bytes)
      write(bytes)
      write(core.hash(bytes))
    end
    write(FIRST_LINE:format(#header))
    write_checked(header)
    for _, block in ipairs(blocks) do
      write_checked(block.buffer:read(0, block.size))
    end
  end)
end

---@param session glnn.Session
---@param path string
local function restore(session, path)
  local offset = #FIRST_LINE:format(0)
  local function read_checked(size)
    local bytes = files.read(path, offset, size)
    if core.hash(bytes) ~= files.read(path, offset + size, HASH_SIZE) then errors.raise("'%s' is damaged", path) end
    offset = offset + size + HASH_SIZE
    return bytes
  end
  local header_size = tonumber(files.read(path, 0, offset):match(FIRST_LINE_PATTERN))
  local header = header_size and json.decode(read_checked(header_size))
  if not header or header.model ~= session.network.identity then return end
  for _, dropped in ipairs(header.reading.dropped) do
    check.whole("the tokens that left a window", dropped, 0)
  end
  session:adopt(header.reading, function(block)
    block.buffer:write(read_checked(block.size))
    jobs.checkpoint()
  end)
end

---Gives a session the cache beside a conversation, if there is a whole one of the same model.
---@param session glnn.Session # which no job is using
---@param conversation string
function cache_file.restore(session, conversation)
  local path = path_beside(conversation)
  if files.size(path) then pcall(session.despite_losses, session, restore, path) end
end

return cache_file
