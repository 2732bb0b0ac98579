-- The files of a model's folder.
local check = require "glnn.base.check"
local files = require "glnn.base.files"
local json = require "glnn.files.json"

local folder = {}

---The path of the first of the named files that the folder has.
---@param path string
---@param ... string
---@return string?
function folder.find(path, ...)
  for _, name in ipairs { ... } do
    local candidate = path:gsub("[/\\]$", "") .. "/" .. name
    if files.size(candidate) then return candidate end
  end
  return nil
end

---The folder that a file is in, or the path itself if that is a folder.
---@param path string
---@return string
function folder.of(path)
  local parent = files.is_folder(path) and path or files.split(path)
  return parent == "" and "./" or parent
end

---The table in one of the folder's JSON files: an empty one if there is no such file. Nulls are left out.
---@param path string
---@param name string
---@return table
function folder.settings(path, name)
  local found = folder.find(path, name)
  return found and check.type(("the contents of '%s'"):format(found), json.load(found, { null = false }), "table") or {}
end

return folder
