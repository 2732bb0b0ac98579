-- The files of a model's folder.
local folder = {}

---The size of a regular file, or nil if there is none.
---@param path string
---@return integer?
function folder.size(path)
  local file = io.open(path, "rb")
  if not file then return nil end
  local _, problem = file:read(0)
  local size = not problem and file:seek("end") or nil
  file:close()
  return size
end

---The path of the first of the named files that the folder has.
---@param path string
---@param ... string
---@return string?
function folder.find(path, ...)
  for _, name in ipairs { ... } do
    local candidate = path:gsub("[/\\]$", "") .. "/" .. name
    if folder.size(candidate) then return candidate end
  end
  return nil
end

---The folder that a file is in.
---@param path string
---@return string
function folder.of(path) return path:match("^(.*[/\\])") or "./" end

return folder
