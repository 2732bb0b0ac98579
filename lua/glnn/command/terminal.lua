-- What the command shows a person.
local columns = require "glnn.base.columns"
local jobs = require "glnn.base.jobs"
local progress_bar = require "glnn.base.progress_bar"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local terminal = {}

local STANDARD_INPUT = 0
local SECONDS_PER_UPDATE = 0.1

---Text from a file, without the control characters that a terminal would obey.
---@param text string
---@return string
function terminal.printable(text) return (text:gsub("[%z\1-\8\11-\31\127]", "?")) end

---@return boolean
function terminal.is_interactive() return store.is_terminal(STANDARD_INPUT) end

---Calls a function, and shows its progress if standard error is a terminal.
---@param activity string
---@param body function|glnn.Model
---@param ... any
---@return any ...
function terminal.with_progress(activity, body, ...)
  if not progress_bar.is_visible() then return body(...) end
  local job = jobs.new(body --[[@as function]], ...)
  repeat
    progress_bar.show(activity, job.progress)
  until job:step(SECONDS_PER_UPDATE)
  progress_bar.clear()
  return job:result()
end

---Prints rows with their cells lined up.
---@param rows string[][]
function terminal.columns(rows)
  for _, line in ipairs(columns.align(rows)) do
    print(terminal.printable(line))
  end
end

---@param count number
---@param unit string
---@return string # such as "3.4 MB"
function terminal.amount(count, unit)
  for _, prefix in ipairs { { "G", 1e9 }, { "M", 1e6 }, { "k", 1e3 } } do
    if count >= prefix[2] then return ("%.1f %s%s"):format(count / prefix[2], prefix[1], unit) end
  end
  return (("%d %s"):format(count, unit):gsub(" $", ""))
end

return terminal
