-- Which added tokens give a conversation its structure, so that a player's words must never become them.
-- Being special is not enough to go by: DeepSeek's turn markers are not, and other added tokens are ordinary words.
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local markers = {}

local ROLE_WORDS = { "user", "human", "assistant", "system", "turn", "inst", "role" }

---A template may put such a token together from parts.
---@param content string
---@return boolean
local function looks_like_marker(content)
  if content:find("^<|.+|>$") or content:find("^<｜.+｜>$") then return true end
  local name = (content:match("^[<[](.+)[]>]$") or ""):lower()
  return list.any(ROLE_WORDS, function(word) return name:find(word, 1, true) end)
end

---@param entries glnn.AddedToken[]
---@param templates string # the text of all the chat templates
---@return table<glnn.AddedToken, boolean>
function markers.among(entries, templates)
  local is_marker = {}
  for _, entry in ipairs(entries) do
    jobs.checkpoint()
    local is_word = #entry.content < 3 or not entry.content:find("[!-/:-@[-`{-~]")
    local is_written = not is_word and templates:find(entry.content, 1, true) ~= nil
    is_marker[entry] = entry.special or entry.controls_chat or is_written or looks_like_marker(entry.content)
  end
  return is_marker
end

return markers
