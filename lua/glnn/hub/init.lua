-- Models by their names on the Hugging Face hub. Only a name that begins with "hf:" reaches the network, or loads the
-- rest of this folder.
local errors = require "glnn.base.errors"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local hub = {}

---What a task reads.
---@type glnn.HubNeed
hub.ANY_MODEL = { settings = true, checkpoint = true, graph = true }

---@param given any
---@return boolean
function hub.is_name(given) return type(given) == "string" and given:sub(1, 3) == "hf:" end

---@param path string
local function refuse_bare_name(path)
  local meant = not store.status(path) and require("glnn.hub.names").guess(path)
  if meant then errors.raise("there is no file or folder '%s'; for the model on the hub, write \"%s\"", path, meant) end
end

---Gives the path for a name on the hub, once the files that the caller needs are there. Anything else is given back.
---@generic T
---@param given T
---@param need glnn.HubNeed
---@return T path # of a file or a folder
---@return string? folder # of a name's settings, which may be above its file
function hub.locate(given, need)
  if hub.is_name(given) then
    local pulled = require "glnn.hub.pull"(given, need)
    return pulled.path, pulled.folder
  end
  if type(given) == "string" then refuse_bare_name(given) end
  return given
end

return hub
