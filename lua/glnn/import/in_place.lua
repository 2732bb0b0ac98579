-- Leaves an ONNX model's large weights in the archive that it came from, so that the host need not hold its file.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local encoded = require "glnn.tensor.encoded"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"
local shapes = require "glnn.base.shapes"

local in_place = {}

---A smaller array may be a shape or a setting, which an importer reads.
local FEWEST_ELEMENTS = 16384

---Where each such array lies. This is no field of an array, since a file could then name any path.
---@type table<glnn.SourceArray, { path: string, offset: integer, stamp: string? }>
local places = setmetatable({}, { __mode = "k" })

---Gives each array that is a part of the file's bytes a copy of that part.
---@param data table
---@param bytes string
local function detach(data, bytes)
  if data.bytes == bytes and dtypes.facts[data.dtype] then
    jobs.checkpoint()
    data.bytes = array.bytes(data)
    data.offset = 0
    return
  end
  for _, item in pairs(data) do
    if type(item) == "table" then detach(item, bytes) end
  end
end

---@param source glnn.Source
---@param bytes string # of the whole file
---@param path string
function in_place.leave(source, bytes, path)
  if source.format ~= "onnx" then return end
  local stamp = files.stamp(path)
  for _, stored in pairs(source.graph.constants) do
    if stored.bytes == bytes and stored.dtype == "float32" and shapes.count(stored.shape) >= FEWEST_ELEMENTS then
      places[stored] = { path = path, offset = stored.offset or 0, stamp = stamp }
      stored.bytes = ""
    end
  end
  detach(source, bytes)
end

---@param stored glnn.SourceArray
---@return glnn.Tensor? # nil unless it was left in its file
function in_place.constant(stored) return places[stored] and encoded.encoded(places[stored], stored.shape, "F32") end

---@param stored table
---@return glnn.Array? # likewise
function in_place.read(stored)
  local place = places[stored]
  if not place then return nil end
  local bytes = files.read_unchanged(place, place.offset, 4 * shapes.count(stored.shape))
  return { dtype = "float32", shape = stored.shape, bytes = bytes }
end

return in_place
