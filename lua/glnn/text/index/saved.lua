-- An index's file: a line of JSON that describes it, and then for each entry a line of JSON and its vector's bytes.
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local tokens = require "glnn.tokens"

local saved = {}

local VERSION = 1

---@param path string
---@param entries glnn.IndexEntry[]
---@param options glnn.IndexOptions
function saved.write(path, entries, options)
  local header = { glnn_index = VERSION, count = #entries, options = json.object(options) }
  header.vector_bytes = entries[1] and #entries[1].vector or 0
  files.write_pieces(path, function(write)
    write(json.encode(json.object(header, { "glnn_index", "count" })) .. "\n")
    for _, entry in ipairs(entries) do
      jobs.checkpoint()
      write(json.encode { text = tokens.repair(entry.text), value = entry.value } .. "\n" .. entry.vector)
    end
  end)
end

local function is_count(value) return type(value) == "number" and value >= 0 and value % 1 == 0 end

---@param path string
---@return glnn.IndexEntry[]
---@return glnn.IndexOptions
function saved.read(path)
  local bytes, position = files.read(path), 1
  local function refuse() return errors.raise "the index is cut short or damaged" end
  local function take(count)
    if position + count - 1 > #bytes then refuse() end
    position = position + count
    return bytes:sub(position - count, position - 1)
  end
  local function take_line() return json.decode(take((bytes:find("\n", position, true) or refuse()) - position + 1)) end

  local version = bytes:match '^{"glnn_index":(%d+)' or errors.raise "it is not a saved index"
  if tonumber(version) ~= VERSION then errors.unsupported("version %s of a saved index", version) end
  local header, entries = take_line(), {}
  if not (is_count(header.count) and is_count(header.vector_bytes)) then refuse() end
  while #entries < header.count do
    jobs.checkpoint()
    local entry = take_line()
    if type(entry) ~= "table" or type(rawget(entry, "text")) ~= "string" then refuse() end
    table.insert(entries, { text = entry.text, value = entry.value, vector = take(header.vector_bytes) })
  end
  if position <= #bytes then refuse() end
  return entries, header.options
end

return saved
