-- How a model writes a call. It is learnt from samples, so no model's template has to be known by name.
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local values = require "glnn.files.json.values"

local notation = {}

---@class glnn.CallNotation
---@field lead string # the tag, or other text, by which a call is known to begin
---@field opening string # from there up to the tool's name
---@field after_name string # and up to its arguments
---@field layout glnn.ArgumentLayout|"json"
---@field closing string # after them
---@field has_bare_strings? boolean
local Notation = {}
Notation.__index = Notation

local NAME = "sample_tool"
notation.SAMPLE_NAME = NAME

---@param text string
---@return string # its tag, or else its first key
local function lead_of(text) return text:match "^%b<>" or text:match "^%b[]" or text:match "^[^:]*" end

---@param text string # what follows the tool's name
---@param first string # a pattern, for the first argument's value
---@return string? opening
---@return string assignment
---@return string separator
---@return string closing
local function split_members(text, first) return text:match("^(.-)key_a(.-)" .. first .. "(.-)key_b.-22(.*)$") end

---@param sample fun(arguments: table): string # what follows the tool's name
---@param spellable fun(text: string): string
---@return glnn.ArgumentLayout?
---@return boolean? has_bare_strings
local function learn_layout(sample, spellable)
  local opening, assignment, separator, closing = split_members(sample { key_a = 11, key_b = 22 }, "11")
  local _, before_text, after_text = split_members(sample { key_a = "words", key_b = 22 }, "words")
  if not (opening and before_text) then return nil end
  local quote = before_text:sub(#assignment + 1)
  local is_quoted_simply = quote:find "^['\"]?$"
    and before_text == assignment .. quote
    and after_text == quote .. separator
  local layout = { opening = opening, assignment = assignment, separator = separator, closing = spellable(closing) }
  layout.empty = spellable(sample(json.object()))
  local inner = opening .. assignment .. separator
  local is_delimited = list.all(list.keys(layout), function(part) return layout[part] ~= "" end)
  if is_quoted_simply and is_delimited and spellable(inner) == inner then return layout, quote == "" end
end

---Works out a notation, unless it is one that a constraint cannot hold a model to.
---@param write fun(arguments: table): string # gives the text of a call to SAMPLE_NAME
---@param spellable fun(text: string): string # gives a text up to its first special token
---@return glnn.CallNotation?
function notation.learn(write, spellable)
  local function sample(arguments) return write(arguments):match(NAME .. "(.*)") or "" end
  local self = { opening = write({ key_a = 11 }):match("^%s*(%S.-)" .. NAME) }
  if not self.opening or sample({ key_a = 11 }):find(NAME) then return nil end
  self.lead = lead_of(self.opening)
  self.after_name, self.closing = sample({ key_a = 11, key_b = 22 }):match '^(.-){"key_a": ?11, ?"key_b": ?22}(.*)$'
  if self.after_name then
    self.layout = "json"
  else
    self.layout, self.has_bare_strings = learn_layout(sample, spellable)
    if not self.layout then return nil end
    self.after_name = ""
    self.closing = sample({ key_a = 11 }):match("11(.*)"):sub(#self.layout.closing + 1)
  end
  return setmetatable(self, Notation)
end

---@param name string
---@param arguments table
---@return string # with every value as JSON
function Notation:write(name, arguments)
  local layout, text = self.layout, json.encode(arguments)
  if layout ~= "json" then
    local function member(key) return key .. layout.assignment .. json.encode(arguments[key]) end
    local members = table.concat(list.map(values.keys(arguments), member), layout.separator)
    text = members == "" and layout.empty or layout.opening .. members .. layout.closing
  end
  return self.opening .. name .. self.after_name .. text .. self.closing
end

---@param only_strings table<string, boolean> # by the name of each of a tool's arguments
---@return glnn.ArgumentLayout|"json"
function Notation:layout_for(only_strings)
  if not self.has_bare_strings then return self.layout end
  local layout = list.copy(self.layout --[[@as table]])
  layout.bare = only_strings
  return layout
end

---A value ends at the first separator before which it is whole.
---@param text string # from a value on, with a separator after the last
---@param separator string
---@param quote string # that it is written without
---@return any value
---@return string rest
local function read_value(text, separator, quote)
  local first = 0
  while true do
    first = assert(text:find(separator, first + 1, true))
    local is_whole, value = pcall(json.decode, quote .. text:sub(1, first - 1) .. quote)
    if is_whole then return value, text:sub(first + #separator) end
  end
end

---Reads the arguments that a constraint allowed.
---@param text string
---@param layout glnn.ArgumentLayout|"json"
---@return table
function notation.read(text, layout)
  if layout == "json" then return json.decode(text) end
  local arguments, order = {}, {}
  local rest = text == layout.empty and "" or text:sub(#layout.opening + 1, -#layout.closing - 1) .. layout.separator
  while rest ~= "" do
    local first, last = rest:find(layout.assignment, 1, true)
    local name = rest:sub(1, first - 1)
    local quote = layout.bare and layout.bare[name] and '"' or ""
    arguments[name], rest = read_value(rest:sub(last + 1), layout.separator, quote)
    table.insert(order, name)
  end
  return json.object(arguments, order)
end

return notation
