-- Packed models, as docs/shipping.md defines them: a GGUF file, and after it a zip archive of its folder's other
-- files. So FILE! is that folder.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local shapes = require "glnn.base.shapes"

local packed = {}

packed.VERSION = 1

---It is the first key, and so lies at this offset.
packed.VERSION_KEY = "glnn.version"
local FIRST_KEY = 32

---The architecture of a file whose tensors keep the folder's names and layout.
packed.ARCHITECTURE = "glnn"

---This entry is empty, and stands for the GGUF file's tensors.
packed.WEIGHTS = "model.safetensors"

---Only llama.cpp needs this tensor, which repeats what config.json says.
packed.ROPE_DIVISORS = "rope_freqs.weight"

packed.ALIGNMENT = 32

---@param path string
---@return boolean
local function is_marked(path)
  local length = FIRST_KEY + #packed.VERSION_KEY
  local head = (files.size(path) or 0) >= length and files.read(path, 0, length) or ""
  return head:sub(1, 4) == "GGUF" and head:sub(FIRST_KEY + 1) == packed.VERSION_KEY
end

---@param path string
---@return boolean
local function has_archive(path) return (pcall(files.place, path .. "!")) end

---The packed file whose tensors a path stands for, if it is such a path.
---@param path string
---@return string?
function packed.holder(path)
  local file, name = path:match "^(.*)![/\\]+([^/\\]*)$"
  return name == packed.WEIGHTS and is_marked(file) and file or nil
end

---The folder in a packed file; any other path stays as it is.
---@param path string
---@return string
function packed.as_folder(path)
  if not is_marked(path) then return path end
  if has_archive(path) then return path .. "!" end
  require("glnn.files.checkpoint").open(path) -- refuses one that is cut short
  return path
end

---Refuses a file of a later version, or one that has lost its archive. A language model that another tool has written
---anew ends with its tensors, and is an ordinary GGUF file.
---@param path string
---@param opened glnn.Checkpoint
function packed.check(path, opened)
  local version = opened.metadata[packed.VERSION_KEY]
  if version == nil then return end
  if version ~= packed.VERSION then
    errors.unsupported("version %s of a packed model; this glnn reads %d", check.describe(version), packed.VERSION)
  end
  if has_archive(path) then return end
  local last = 0
  for _, stored in pairs(opened.tensors) do
    last = math.max(last, stored.offset + stored.size)
  end
  local is_cut = last > 0 and files.size(path) > shapes.pieces(last, packed.ALIGNMENT) * packed.ALIGNMENT
  if is_cut or opened.metadata["general.architecture"] == packed.ARCHITECTURE then
    errors.raise "the file is truncated: it lacks the settings that follow its tensors"
  end
end

return packed
