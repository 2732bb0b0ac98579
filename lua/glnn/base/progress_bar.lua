-- One line of progress on the standard error stream, if that is a terminal.
local store = require("glnn.core").store --[[@as glnn.core.store]]

local progress_bar = {}

local STANDARD_ERROR = 2
local WIDTH = 30

local shown = ""

---@return boolean
function progress_bar.is_visible() return store.is_terminal(STANDARD_ERROR) end

function progress_bar.clear()
  if shown ~= "" then io.stderr:write("\r", (" "):rep(#shown), "\r") end
  shown = ""
end

---@param activity string
---@param share number # from 0 to 1
function progress_bar.show(activity, share)
  local filled = math.floor(share * WIDTH)
  local line = ("%s [%s%s]"):format(activity, ("#"):rep(filled), (" "):rep(WIDTH - filled))
  if line == shown or not progress_bar.is_visible() then return end
  if #line < #shown then progress_bar.clear() end
  io.stderr:write("\r", line)
  shown = line
end

return progress_bar
