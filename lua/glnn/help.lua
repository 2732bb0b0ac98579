-- Help for the REPL. The build writes its text, as glnn.reference, from the annotations.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local spelling = require "glnn.base.spelling"

local MOST_SUGGESTIONS, LINE_WIDTH = 8, 100

---@return { name: string, section: string, place: string, text: string }[]
local function entries() return (require "glnn.reference") end

---@param section string
---@return string? # the names in it
local function contents(section)
  local lines, line = {}, nil
  for _, entry in ipairs(entries()) do
    local name = entry.section == section and entry.name:match("^" .. section .. "[.:](.*)")
    if name and line and #line + #name < LINE_WIDTH then
      line = line .. " " .. name
    elseif name then
      lines[#lines + 1] = line
      line = "  " .. name
    end
  end
  return line and table.concat(list.join(lines, { line }), "\n")
end

---@return string
local function overview()
  local sections = {}
  for _, entry in ipairs(entries()) do
    if entry.section ~= "glnn" and entry.section ~= "Types" and not list.find(sections, entry.section) then
      sections[#sections + 1] = entry.section
    end
  end
  return ("glnn\n%s\nglnn.help also describes: %s"):format(contents "glnn", table.concat(sections, " "))
end

---Everything of this name, which may lack its beginning: "relu" finds Tensor:relu.
---@param name string
---@return string?
local function by_name(name)
  local short = name:gsub("^glnn%.", ""):gsub(":", ".")
  local function is_named(entry) return ("." .. entry.name:gsub(":", ".")):sub(-#short - 1) == "." .. short end
  local function is_exact(entry) return entry.name == name end
  local exact = list.filter(entries(), is_exact)
  local texts = list.map(exact[1] and exact or list.filter(entries(), is_named), function(entry)
    local methods = entry.name == "glnn." .. entry.section and contents(entry.section)
    return methods and entry.text .. "\nMethods:\n" .. methods or entry.text
  end)
  local members = contents("glnn." .. short)
  texts[#texts + 1] = members and ("glnn.%s\n%s"):format(short, members)
  return texts[1] and table.concat(texts, "\n\n")
end

---The core keeps its objects' metatables in the registry.
---@param class string
---@return table<string, function>
local function native_methods(class)
  for key, metatable in pairs(debug.getregistry()) do
    local is_candidate = type(key) == "userdata" and type(metatable) == "table"
    if is_candidate and rawget(metatable, "__name") == class then return metatable.__index end
  end
  return {}
end

---What an entry's name leads to, if it can be reached without making an object.
---@param name string
---@return any
local function value_of(name)
  local glnn = require "glnn"
  local class, method = name:match "^(%w+):(.*)"
  if class == "Tensor" then return glnn.Tensor[method] end
  if class then return native_methods("glnn." .. class)[method] end
  local value = { glnn = glnn } ---@type any
  for key in name:gmatch "[^.]+" do
    value = value and rawget(value, key)
  end
  return value
end

---@param subject any
---@return string?
local function name_of(subject)
  local info = type(subject) == "function" and debug.getinfo(subject, "S")
  local place = info and ("%s:%d"):format(info.source:match ".*glnn/(.*)" or "", info.linedefined)
  for _, entry in ipairs(entries()) do
    if rawequal(value_of(entry.name), subject) or entry.place == place then return entry.name end
    if entry.section:find "^glnn" and rawequal(value_of(entry.section), subject) then return entry.section end
  end
  local kind = check.type_name(subject)
  if type(subject) ~= "table" or not kind or kind:find "^glnn%." then return kind end
  return require("glnn").nn[kind] and "glnn.nn." .. kind or "glnn.Module"
end

---Names that contain this one, or else those that it may be a misspelling of.
---@param name string
---@return string[]
local function similar_names(name)
  local names = list.map(entries(), function(entry) return entry.name end)
  local similar = list.filter(names, function(full) return full:lower():find(name:lower(), 1, true) end)
  if #similar == 0 then
    local function last_part(full) return full:match "[^.:]*$" end
    local closest = spelling.closest(last_part(name), list.map(names, last_part))
    similar = list.filter(names, function(full) return list.find(closest, last_part(full)) end)
  end
  return list.slice(similar, 1, MOST_SUGGESTIONS)
end

---Describes a function, a method, a layer or any other object of glnn's, or one of their names. It prints nothing.
---@param subject? any # without one, it lists what there is
---@return string
local function help(subject)
  if subject == require("glnn.core").version then subject = "glnn.version" end
  local name = type(subject) == "string" and subject or subject == nil and "glnn" or name_of(subject)
  if name == "glnn" then return overview() end
  if not name then return errors.raise("help: this %s is not part of glnn", type(subject)) end
  local text = by_name(name)
  if text then return text end
  local names = similar_names(name)
  local hint = names[1] and "; try " .. table.concat(names, ", ") or ""
  return errors.raise("help: nothing is called %s%s", check.describe(name), hint)
end

return help
