-- Errors that name glnn and point at the user's line.
local core = require "glnn.core"

local errors = {}

core.hide_frames((debug.getinfo(1, "S").source:gsub("base[/\\.]errors[.%a]*$", "")))

---Raises a formatted message.
---@param format string
---@param ... any
---@return any # never; typed so that `value or errors.raise(...)` keeps the type of the value
function errors.raise(format, ...) error(core.caller() .. "glnn: " .. format:format(...), 0) end

---Refuses something valid that glnn lacks.
---@param format string
---@param ... any
---@return any # never
function errors.unsupported(format, ...) return errors.raise("unsupported " .. format, ...) end

---Raises a caught error again, ending with a note on what was being done.
---@param problem any
---@param activity string
function errors.reraise(problem, activity)
  if type(problem) ~= "string" then error(problem, 0) end
  errors.raise("%s (%s)", problem:match("glnn: (.*)") or problem, activity)
end

---@param activity string
---@param succeeded boolean
---@param ... any
---@return any ...
local function conclude(activity, succeeded, ...)
  if succeeded then return ... end
  errors.reraise((...), activity)
end

---Calls a function, and ends any error that it raises with a note on what was being done.
---@param activity string
---@param body function
---@param ... any
---@return any ...
function errors.during(activity, body, ...) return conclude(activity, pcall(body, ...)) end

---The same for reading a file.
---@param path string
---@param body function
---@param ... any
---@return any ...
function errors.loading(path, body, ...) return errors.during(("loading '%s'"):format(path), body, ...) end

---Raises an error from another coroutine again. One that found no line of the user's there gets the caller's.
---@param problem any
function errors.relay(problem)
  local has_no_line = type(problem) == "string" and problem:find "^glnn: "
  error(has_no_line and core.caller() .. problem or problem, 0)
end

return errors
