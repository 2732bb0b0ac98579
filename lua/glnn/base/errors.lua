-- Errors that name glnn and point at the user's line. They are plain strings, so their kinds are kept beside them.
local core = require "glnn.core"
local list = require "glnn.base.list"
local sizes = require "glnn.sizes"

local errors = {}

core.hide_frames((debug.getinfo(1, "S").source:gsub("base[/\\.]errors[.%a]*$", "")))

---Raises a caught error again, as it is. Lua's own `error` will not do, since OBS replaces it with a logger.
errors.rethrow = core.raise

---@alias glnn.ErrorKind
---| "refused" # an input is wrong
---| "unsupported" # it is valid, but glnn or the device lacks something
---| "needs_number" # an open size reached code that takes only numbers
---| "needs_contents" # a layer of a file must run on real tensors, and not be traced
---| "needs_run" # a segment cannot be traced ahead of a run
---| "interrupted" # by Ctrl-C
---| "other" # a fault, or an error of the user's own

---@class glnn.Error
---@field kind glnn.ErrorKind
---@field text string # without the user's line and glnn's name
---@field message? string # the whole of it
---@field activity? string # the note that it ends with

local UNSUPPORTED = "unsupported "

---An error is asked about on its way out, and cleaning up after it raises only a few more.
local MOST_REMEMBERED = 16

---@type glnn.Error[]
local remembered = {}

---What Lua, LuaJIT and the native modules say when they are given an open size for a number.
local NEEDS_NUMBER = {
  "glnn%.OpenSize",
  "number expected, got table",
  "must be a number, got table",
  "attempt to compare .*table",
  "attempt to concatenate .*table",
  "'for' %a+ .*must be a number",
}

---Lua and the native modules give only a message. This is the one place that reads one.
---@param message string
---@return glnn.Error
local function from_message(message)
  local text = message:match "glnn: (.*)"
  local kind = "other"
  if list.any(NEEDS_NUMBER, function(pattern) return message:find(pattern) end) then
    kind = "needs_number"
  elseif text then
    kind = text:sub(1, #UNSUPPORTED) == UNSUPPORTED and "unsupported" or "refused"
  elseif message:find "interrupted!$" then
    kind = "interrupted"
  end
  return { kind = kind, text = text or message }
end

---What is known of an error that was just caught.
---@param problem any
---@return glnn.Error
function errors.inspect(problem)
  for _, known in ipairs(remembered) do
    if known.message == problem then return known end
  end
  return type(problem) == "string" and from_message(problem) or { kind = "other", text = tostring(problem) }
end

---@param problem any
---@return glnn.ErrorKind
function errors.kind(problem) return errors.inspect(problem).kind end

---Whether glnn turned an input down, as opposed to failing.
---@param problem any
---@return boolean
function errors.is_refusal(problem)
  local kind = errors.kind(problem)
  return kind == "refused" or kind == "unsupported"
end

---@param problem any
---@return string? # what glnn lacks, if that is the problem
function errors.lacking(problem)
  local known = errors.inspect(problem)
  return known.kind == "unsupported" and known.text:sub(#UNSUPPORTED + 1) or nil
end

---@param known glnn.Error
---@return any # never
local function throw(known)
  table.insert(remembered, 1, known)
  remembered[MOST_REMEMBERED + 1] = nil
  errors.rethrow(known.message)
end

---@param kind glnn.ErrorKind
---@param text string
---@param activity? string
---@return any # never
local function raise(kind, text, activity)
  return throw { kind = kind, text = text, activity = activity, message = core.caller() .. "glnn: " .. text }
end

---Raises a formatted message, in which an open size shows as the number that it is at present.
---@param kind glnn.ErrorKind
---@param format string
---@param ... any
---@return any # never; typed so that `value or errors.raise(...)` keeps the type of the value
function errors.raise_as(kind, format, ...)
  local values, count = { ... }, select("#", ...)
  for index = 1, count do
    values[index] = sizes.present(values[index])
  end
  return raise(kind, format:format(list.unpack(values, 1, count)))
end

---Refuses a wrong input.
---@param format string
---@param ... any
---@return any ... # never
function errors.raise(format, ...) return errors.raise_as("refused", format, ...) end

---Refuses something valid that glnn lacks.
---@param format string
---@param ... any
---@return any ... # never
function errors.unsupported(format, ...) return errors.raise_as("unsupported", UNSUPPORTED .. format, ...) end

---Raises again, as it is, an error that a user's function gave: their own errors are refusals too.
---@param problem any
function errors.reraise_from_user(problem)
  local known = errors.inspect(problem)
  if known.kind ~= "other" then errors.rethrow(problem) end
  throw { kind = "refused", text = known.text, message = problem }
end

---Raises a caught error again, ending with a note on what was being done.
---@param problem any
---@param activity string
function errors.reraise(problem, activity)
  local known = errors.inspect(problem)
  if type(problem) ~= "string" or known.activity == activity then errors.rethrow(problem) end
  raise(known.kind, ("%s (%s)"):format(known.text, activity), activity)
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
  local known = errors.inspect(problem)
  local has_no_line = problem == "glnn: " .. known.text
  if has_no_line then raise(known.kind, known.text, known.activity) end
  errors.rethrow(problem)
end

return errors
