-- Usage: lua tools/reference.lua OUTPUT SOURCE...
-- Writes the reference of the public API from its annotations: as Markdown, or as the Lua module behind glnn.help.
local folder = arg[0]:gsub("%.lua$", "/")
local annotations, entries = dofile(folder .. "annotations.lua"), dofile(folder .. "entries.lua")

local INTRODUCTION = [[
# Reference

`make reference` writes this page from the annotations in `lua/glnn`, which also feed `glnn.help` and editors that use
lua-language-server. A `?` marks what may be left out. Axes and indices count from 1, and negative ones from the end.
Each method of a tensor is also a function: `glnn.relu(x)` is `x:relu()`. A layer's constructor takes PyTorch's
arguments, in order or by name in a last table, which may also give a `dtype` and a `context`.
]]

local LEADING_SECTIONS = "glnn Model Runner Tensor glnn.nn Module glnn.image"

local function as_module(found)
  local lines = { "-- Generated from the annotations in lua/glnn.", "return {" }
  for _, entry in ipairs(found) do
    local text = { entry.signature, entry.sentence ~= "" and entry.sentence or nil }
    for _, detail in ipairs(entry.details) do
      text[#text + 1] = "  " .. table.concat(detail, "  -- ")
    end
    for index, option in ipairs(entry.options or {}) do
      text[#text + 1] = (index == 1 and "Options:\n  " or "  ") .. table.concat(option, "  -- ")
    end
    local fields = "{ name = %q, section = %q, place = %q, text = %q },"
    lines[#lines + 1] = fields:format(entry.name, entry.section, entry.place or "", table.concat(text, "\n"))
  end
  return table.concat(lines, "\n") .. "\n}\n"
end

-- Outside backticks, Markdown would take a product's stars for emphasis.
local function prose(text)
  return (("`" .. text .. "`"):gsub("`[^`]*`", function(plain) return (plain:gsub("[*<]", "\\%0")) end):sub(2, -2))
end

local function markdown_entry(entry)
  local lines =
    { ("- **`%s`**%s"):format(entry.signature, entry.sentence ~= "" and "\\\n  " .. prose(entry.sentence) or "") }
  for _, detail in ipairs(entry.details) do
    lines[#lines + 1] = ("  - `%s`%s"):format(detail[1], detail[2] and " " .. prose(detail[2]) or "")
  end
  return table.concat(lines, "\n")
end

local function as_markdown(found)
  local order, sections = {}, { Types = {} }
  local function add_section(name)
    if not sections[name] then
      order[#order + 1], sections[name] = name, {}
    end
  end
  for name in LEADING_SECTIONS:gmatch "%S+" do
    add_section(name)
  end
  for _, entry in ipairs(found) do
    add_section(entry.section)
    table.insert(sections[entry.section], markdown_entry(entry))
  end
  order[#order + 1] = "Types"
  local links, bodies = {}, {}
  for index, name in ipairs(order) do
    links[index] = ("[%s](#%s)"):format(name, (name:lower():gsub("%.", "")))
    bodies[index] = ("## %s\n\n%s\n"):format(name, table.concat(sections[name], "\n"))
  end
  return ("%s\n%s\n\n%s"):format(INTRODUCTION, table.concat(links, " ·\n"), table.concat(bodies, "\n"))
end

local output, paths = arg[1], {}
for index = 2, #arg do
  paths[index - 1] = arg[index]
end
local found = entries.collect(annotations.read(paths))
local file = assert(io.open(output, "wb"))
assert(file:write(output:find "%.md$" and as_markdown(found) or as_module(found)))
assert(file:close())
