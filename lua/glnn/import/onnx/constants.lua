-- A file's arrays as constant tensors, wherever their bytes are kept.
local check = require "glnn.base.check"
local core = require "glnn.core"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local in_place = require "glnn.import.in_place"
local jobs = require "glnn.base.jobs"
local packed = require "glnn.import.packed"
local shapes = require "glnn.base.shapes"

local constants = {}

---@param stored glnn.SourceArray
---@param path? string
local function read_external(stored, path)
  local external = assert(stored.external)
  if not path then
    local message = "the model keeps weights in the file %s; load it by its path, or export it as one file"
    errors.raise(message, check.describe(external.location))
  end
  jobs.checkpoint()
  local file = files.inside((files.split(assert(path))), external.location, path)
  local length = packed.NIBBLES[stored.dtype] and shapes.pieces(shapes.count(stored.shape), 2) or external.length
  stored.bytes = files.read(file, external.offset, length)
  stored.offset = 0
  stored.external = nil
end

---@param path? string
---@param refusals glnn.ImportRefusals
---@param digests string[] # gets one for each array that is read from another file
---@return fun(stored: glnn.SourceArray): glnn.Tensor
function constants.loader(path, refusals, digests)
  return function(stored)
    if not dtypes.facts[stored.dtype] and not packed.NIBBLES[stored.dtype] then
      refusals:add("dtype %s", stored.dtype)
      return create.numbers({}, "float32")
    end
    if stored.external then
      read_external(stored, path)
      digests[#digests + 1] = core.hash(stored.bytes)
    end
    return in_place.constant(stored) or packed.constant(stored)
  end
end

return constants
