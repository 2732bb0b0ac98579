-- The variables that huggingface_hub reads, with its defaults. They are read again for each model.
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local list = require "glnn.base.list"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local environment = {}

local DEFAULT_ENDPOINT = "https://huggingface.co"
local DEFAULT_TIMEOUT = 10

---@param ... string
---@return string? # the value of the first that is set
local function variable(...)
  for _, name in ipairs { ... } do
    local value = store.variable(name)
    if value then return value end
  end
  return nil
end

---@param ... string
---@return boolean
local function is_on(...) return list.find({ "1", "ON", "YES", "TRUE" }, (variable(...) or ""):upper()) ~= nil end

---Expands a leading ~, and $NAME or ${NAME} anywhere.
---@param path string
---@return string
local function expand(path)
  if (path .. "/"):find "^~[/\\]" then
    local home = variable(files.windows and "USERPROFILE" or "HOME")
    path = (home or errors.raise "there is no home folder for the hub's cache; set HF_HOME") .. path:sub(2)
  end
  return (path:gsub("%${([%w_]+)}", variable):gsub("%$([%w_]+)", variable))
end

---@return string
local function home() return variable "HF_HOME" or (variable "XDG_CACHE_HOME" or "~/.cache") .. "/huggingface" end

---@return string
function environment.cache_folder()
  return (expand(variable("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE") or home() .. "/hub"):gsub("/+$", ""))
end

---@return string
function environment.endpoint() return ((variable "HF_ENDPOINT" or DEFAULT_ENDPOINT):gsub("/+$", "")) end

---@return boolean
function environment.is_offline() return is_on("HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE") end

---@return boolean
function environment.shows_progress() return not is_on "HF_HUB_DISABLE_PROGRESS_BARS" end

---@return boolean
function environment.makes_links() return not is_on "HF_HUB_DISABLE_SYMLINKS" end

---@return string?
local function stored_token()
  local has_path, path = pcall(expand, variable "HF_TOKEN_PATH" or home() .. "/token")
  return has_path and files.size(path) and files.read(path) or nil
end

---@return string?
function environment.token()
  if is_on "HF_HUB_DISABLE_IMPLICIT_TOKEN" then return nil end
  local text = variable("HF_TOKEN", "HUGGING_FACE_HUB_TOKEN") or stored_token() or ""
  local token = text:gsub("^\239\187\191", ""):gsub("[\r\n]", ""):match "^%s*(.-)%s*$"
  return token ~= "" and token or nil
end

---@param kind "ETAG"|"DOWNLOAD" # for a question, or for a file
---@return number # the seconds for which the hub may be silent
function environment.timeout(kind)
  local seconds = tonumber(variable(("HF_HUB_%s_TIMEOUT"):format(kind)) or "")
  return seconds and seconds > 0 and seconds or DEFAULT_TIMEOUT
end

---@return string? # a file of the certificates to trust
function environment.authorities() return variable("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE") end

---libcurl reads the other variables of proxies itself.
---@param url string
---@return string?
function environment.proxy(url) return url:find "^http:" and variable("http_proxy", "HTTP_PROXY") or nil end

return environment
