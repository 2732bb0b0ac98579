local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local terminal = require "glnn.command.terminal"

---@alias glnn.LineReader fun(prompt: string): string?

---Reads lines with editing, and keeps them for the next time.
---@return glnn.LineReader
local function editor()
  local is_built, lines = pcall(require, "glnn.lines")
  if not is_built then errors.raise "repl: this build cannot edit lines; use Lua's own interpreter, with -l glnn -i" end
  local home = os.getenv "HOME"
  local path = os.getenv "GLNN_HISTORY" or home and home .. "/.glnn_history"
  if path and files.size(path) then lines.load_history(path) end
  return function(prompt)
    local line = lines.read(prompt)
    if path and line then lines.save_history(path) end
    return line
  end
end

local MOST_ENTRIES, MOST_DEPTH = 20, 3

---Lua itself prints only a plain table's address.
---@param value any
---@param depth integer
---@return string
local function describe(value, depth)
  if type(value) == "string" and depth > 0 then return ("%q"):format(value) end
  if type(value) ~= "table" or (getmetatable(value) or {}).__tostring then return tostring(value) end
  if depth == MOST_DEPTH then return "{...}" end
  local keys = list.range(1, #value)
  for key in pairs(value) do
    if not keys[key] then table.insert(keys, key) end
  end
  local entries = list.map(
    list.slice(keys, 1, math.min(#keys, MOST_ENTRIES)),
    function(key, place) return (place > #value and tostring(key) .. " = " or "") .. describe(value[key], depth + 1) end
  )
  if #keys > MOST_ENTRIES then table.insert(entries, ("... %d more"):format(#keys - MOST_ENTRIES)) end
  return "{" .. table.concat(entries, ", ") .. "}"
end

---@param ... any
local function print_any(...)
  local texts = {}
  for place = 1, select("#", ...) do
    texts[place] = describe((select(place, ...)), 0)
  end
  if texts[1] then print(table.concat(texts, "\t")) end
end

---@param declaration string # all that follows the word `local`
---@return string
local function as_global(declaration)
  if declaration:find "^%s*function%f[^%w_]" then return declaration end
  local names, rest = {}, "," .. declaration
  while rest:find "^%s*,%s*[%w_]" do
    local name, after = rest:match "^%s*,%s*([%w_]+)(.*)"
    table.insert(names, name)
    rest = after:gsub("^%s*<%s*const%s*>", "")
  end
  if not names[1] or rest:find "^%s*[,<-]" then return "local" .. declaration end
  return " " .. table.concat(names, ", ") .. (rest:find "^%s*=" and " " or " = nil ") .. rest
end

---Each entry is a chunk of its own, so the variables of its outermost block would end with it.
---@param text string
---@return string
local function without_locals(text)
  local place = text:find "%f[%w_]local%s"
  while place do
    -- Within a block or a string, the text before it is unfinished; within a comment, the word changes nothing.
    local before = text:sub(1, place - 1)
    local is_outermost = load(before, "", "t") and not load(before .. "local", "", "t")
    if is_outermost then text = before .. as_global(text:sub(place + #"local")) end
    place = text:find("%f[%w_]local%s", place + 1)
  end
  return text
end

---@param problem? string # from `load`
---@return boolean
local function is_cut_short(problem) return tostring(problem):find "<eof>'?$" ~= nil end

---Reads an expression or a statement, of as many lines as it takes.
---@param read glnn.LineReader
---@return function|false|nil chunk # false if it is wrong, and nil at the end of the input
---@return string? problem
local function read_chunk(read)
  local text = read "> "
  if not text then return nil end
  text = text:gsub("^\239\187\191", "")
  while true do
    local expression, expression_problem = load("return " .. text, "=input", "t")
    -- A tail call would leave the entry off the stack, and so out of an error's message.
    if expression then return load("return select(1, " .. text .. "\n)", "=input", "t") or expression end
    local statement, problem = load(without_locals(text), "=input", "t")
    if statement then return statement end
    local is_unfinished = is_cut_short(problem) or is_cut_short(expression_problem)
    local more = is_unfinished and read ">> "
    if not more then return false, problem end
    text = text .. "\n" .. more
  end
end

---@type glnn.Subcommand
return {
  usage = "[SCRIPT...]",
  summary = "Try things in Lua, with glnn, nn and show loaded",
  details = "Each SCRIPT runs first. Lines are kept in ~/.glnn_history, or in $GLNN_HISTORY.\n",
  operands = { 0 },
  options = {},

  run = function(scripts)
    for name, value in pairs { glnn = glnn, nn = glnn.nn, show = glnn.show, help = glnn.help } do
      rawset(_G, name, value)
    end
    for _, path in ipairs(scripts) do
      dofile(path)
    end
    local is_interactive, failures = terminal.is_interactive(), 0
    local read = is_interactive and editor() or function() return io.read() end
    if is_interactive then print(("glnn %s. help() lists the functions, and Ctrl-D leaves."):format(glnn.version)) end
    for chunk, problem in read_chunk, read do
      local succeeded, failure = false, problem ---@type boolean, any
      if chunk then
        succeeded, failure = pcall(function() print_any(chunk()) end)
      end
      if not succeeded then
        io.stderr:write(tostring(failure), "\n")
        failures = failures + 1
      end
    end
    return { failures = failures }, failures > 0 and not is_interactive
  end,

  show = function() end, -- each result was shown as it came
}
