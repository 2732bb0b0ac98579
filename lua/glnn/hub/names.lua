-- Names on the hub: "hf:owner/name@revision/path", where the revision and the path may be left out.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local names = {}

---@class glnn.HubName
---@field repository string # "owner/name"
---@field revision string # a branch, a tag or a commit
---@field path string # of a file or a folder in the repository; "" for all of it

local LONGEST_PART = 96
local FILE_EXTENSIONS = { "glnn", "onnx", "tflite", "gguf", "safetensors", "json", "txt", "bin" }

---@param part string? # an owner, or a repository's own name
---@return boolean
local function is_valid_part(part)
  if not part or #part > LONGEST_PART or part:find "%-%-" or part:find "%.%." then return false end
  return part:find "^[%w_][%w_.-]*$" ~= nil and part:find "[%w_]$" ~= nil
end

---Whether a relative path stays inside the folder that it is joined to, on any system.
---@param path any
---@return boolean
function names.is_safe_path(path)
  if type(path) ~= "string" or path:find "[%z\1-\31\\:]" then return false end
  for part in (path .. "/"):gmatch "([^/]*)/" do
    if not part:find "[^. ]" then return false end
  end
  return true
end

---@param text any
---@param digits integer
---@return boolean
function names.is_hash(text, digits) return type(text) == "string" and #text == digits and not text:find "[^0-9a-f]" end

---@param text any
---@return boolean
function names.is_commit(text) return names.is_hash(text, 40) end

---@param text string
---@return string # as one part of a URL's path
function names.escape(text)
  return (text:gsub("[^A-Za-z0-9_.~-]", function(character) return ("%%%02X"):format(character:byte()) end))
end

---@param rest string # what follows the repository
---@return string revision
---@return string rest
local function split_revision(rest)
  if rest:sub(1, 1) ~= "@" then return "main", rest end
  local revision = rest:match "^@(refs/pr/%d+)" or rest:match "^@([^/]*)"
  local decoded = revision:gsub("%%(%x%x)", function(digits) return string.char(tonumber(digits, 16)) end)
  return decoded, rest:sub(#revision + 2)
end

---@param text string # begins with "hf:"
---@return glnn.HubName
function names.parse(text)
  local owner, own_name, rest = text:gsub("^hf://", "hf:"):match "^hf:([^/]*)/([^/@]*)(.*)$"
  local revision, after = split_revision(rest or "")
  local path = after:gsub("^/", ""):gsub("/$", "")
  local is_valid = is_valid_part(owner) and is_valid_part(own_name) and names.is_safe_path(revision)
  if not is_valid or path ~= "" and not names.is_safe_path(path) then
    errors.raise('%s is not a name such as "hf:owner/name" or "hf:owner/name@revision/file"', check.describe(text))
  end
  return { repository = owner .. "/" .. own_name, revision = revision, path = path }
end

---The name that was probably meant by a path, or by the address of a model's page.
---@param path string
---@return string?
function names.guess(path)
  local owner, own_name = path:gsub("^https://huggingface%.co/", ""):match "^([^/]*)/([^/]*)$"
  if not is_valid_part(owner) or not is_valid_part(own_name) then return nil end
  if list.find(FILE_EXTENSIONS, own_name:match "%.(%w+)$") then return nil end
  return ("hf:%s/%s"):format(owner, own_name)
end

return names
