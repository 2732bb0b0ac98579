-- What a task is opened from: a folder, a file, a name on the hub, or a model that is loaded already.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folder = require "glnn.files.folder"
local hub = require "glnn.hub"
local list = require "glnn.base.list"
local packed = require "glnn.files.packed"

local source = {}

---@class glnn.TaskSource
---@field model? glnn.Model
---@field path? string # of a file or a folder that exists
---@field folder? string # that folder, or the one with the file's settings
---@field name? string # on the hub, if it came from there

local MODEL_FILES = folder.MODEL_FILES

---@param what string
---@param given any
---@param needs_path? boolean # a loaded model will not do
---@param is_family? boolean # only a checkpoint will do
---@return glnn.TaskSource
function source.resolve(what, given, needs_path, is_family)
  if check.type_name(given) == "glnn.Model" and not needs_path then return { model = given } end
  if type(given) ~= "string" then
    local expected = needs_path and "the path of a model's folder or file" or "a model or its path"
    errors.raise("%s: expected %s, got %s", what, expected, check.describe(given))
  end
  local path, home = hub.locate(given, is_family and { settings = true, checkpoint = true } or hub.ANY_MODEL)
  if not files.size(path) and not files.is_folder(path) then
    errors.raise("%s: there is no file or folder '%s'", what, path)
  end
  local inside = packed.as_folder(path)
  if inside ~= path then return { path = inside, folder = inside } end
  return { path = path, folder = home or folder.of(path), name = home and given }
end

---The usual file of a folder that glnn.load reads, if it has one.
---@param path string
---@return string?
function source.find_export(path) return folder.find(path, list.unpack(MODEL_FILES)) end

---Whether a task takes a folder's export. A checkpoint comes first if the option `weights` asks for one, and for a
---name on the hub, whose folder may also hold an export that another program has fetched.
---@param resolved glnn.TaskSource
---@param weights? string # the option
---@return boolean
function source.takes_export(resolved, weights)
  local path = assert(resolved.folder)
  local wants_checkpoint = weights ~= nil or resolved.name ~= nil
  if wants_checkpoint and folder.find(path, list.unpack(folder.CHECKPOINTS)) then return false end
  return source.find_export(path) ~= nil
end

---The file that glnn.load should read: the path itself, or the usual one in a folder.
---@param what string
---@param path string
---@return string
function source.model_file(what, path)
  if not files.is_folder(path) then return path end
  return source.find_export(path)
    or errors.raise("%s: the folder '%s' has none of %s", what, path, table.concat(MODEL_FILES, ", "))
end

return source
