-- Reads the LuaCATS annotations of glnn's modules, without running them.
local annotations = {}

---The comment above a definition, a class or an alias.
---@class reference.Note
---@field sentence string
---@field tags { tag: string, name: string?, type: string, comment: string? }[]

---@class reference.Definition: reference.Note
---@field name string
---@field place string # such as "model/load.lua:25"
---@field parameters? string[] # of a function
---@field value? string # of an assignment
---@field source reference.Source

---@class reference.Source
---@field locals table<string, string> # the expression that each is set to
---@field members reference.Definition[] # of the table that it returns
---@field functions table<string, reference.Definition> # the local ones
---@field result string # the name that it returns

---@class reference.Type: reference.Note
---@field name string
---@field parents string[]
---@field methods reference.Definition[]
---@field meaning? string # of an alias

local NAMED_TAGS = { param = true, field = true, alias = true }

---@param lines string[] # without their dashes
---@return reference.Note
local function parse_note(lines)
  local words, tags = {}, {}
  for _, line in ipairs(lines) do
    local tag, rest = line:match "^@(%a+) *(.*)"
    local last = tags[#tags]
    if tag then
      local entry = { tag = tag, type = rest:gsub(" +#.*", ""), comment = rest:match " # *(.*)" }
      if NAMED_TAGS[tag] then
        entry.name, entry.type = entry.type:match "^(%S+) *(.*)"
      end
      tags[#tags + 1] = entry
    elseif last and line:find "^|" then
      last.type = (last.type .. line:gsub("^| *", "|"):gsub(" *| *", "|")):gsub("^|", "")
    elseif last then
      last.comment = (last.comment and last.comment .. " " or "") .. line
    else
      words[#words + 1] = line
    end
  end
  return { sentence = table.concat(words, " "), tags = tags }
end

---@param text string
---@param pattern string
---@return string[]
local function matches(text, pattern)
  local found = {}
  for match in text:gmatch(pattern) do
    found[#found + 1] = match
  end
  return found
end

---Records the class and the aliases that a note declares. Several files may add to one class.
---@param types table<string, reference.Type>
---@param note reference.Note
---@return reference.Type? class
local function declare_types(types, note)
  local class
  for _, tag in ipairs(note.tags) do
    local name = tag.tag == "alias" and tag.name or tag.tag == "class" and tag.type:match "^[%w_.]+"
    if name then
      local declared = types[name] or { name = name, sentence = "", tags = {}, parents = {}, methods = {} }
      declared.sentence = note.sentence ~= "" and note.sentence or tag.comment or declared.sentence
      types[name] = declared
      if tag.tag == "alias" then declared.meaning = tag.type end
      if tag.tag == "class" then class = declared end
      for _, parent in ipairs(class and matches(tag.type:match ":(.*)" or "", "[%w_.]+") or {}) do
        table.insert(declared.parents, parent)
      end
    elseif class and tag.tag == "field" then
      table.insert(class.tags, tag)
    end
  end
  return class
end

---@param line string
---@return string? owner # "local" for a local function
---@return table? definition
local function parse_definition(line)
  local owner, name, parameters = line:match "^function ([%w_]+)[.:]([%w_]+)(%b())"
  if not owner then
    owner, name, parameters = line:match "^(local) function ([%w_]+)(%b())"
  end
  if owner then return owner, { name = name, parameters = matches(parameters, "[%w_.]+") } end
  local holder, key, value = line:match "^([%w_]+)%.([%w_]+) = *(.*)"
  return holder, { name = key, value = value }
end

---A table of module names, as in `{ vision = "glnn.vision" }`, lists members that load on first use.
---@param line string
---@param into reference.Definition[]
local function add_lazy_members(line, into)
  for name, module in line:gmatch '[{, ] ([%l_]+) = "(glnn%.[%l_.]+)"' do
    into[#into + 1] = { name = name, value = ('require "%s"'):format(module), sentence = "", tags = {} }
  end
end

---@param path string
---@param types table<string, reference.Type>
---@return reference.Source
local function read_source(path, types)
  local source, members, classes, comment, number = { locals = {}, functions = {} }, {}, {}, {}, 0
  local lazy_members = {}
  for line in io.lines(path) do
    number = number + 1
    comment[#comment + 1] = line:match "^%-%-%-(.*)"
    if not line:find "^%-%-%-" then
      add_lazy_members(line, lazy_members)
      local note = parse_note(comment)
      local class, variable, value = declare_types(types, note), line:match "^local ([%w_]+) = (.*)"
      local owner, definition = parse_definition(line)
      if variable then
        source.locals[variable], classes[variable] = value, class
      elseif owner and definition then
        definition.sentence, definition.tags, definition.source = note.sentence, note.tags, source
        definition.place = ("%s:%d"):format(path:match ".*glnn/(.*)", number)
        if owner == "local" then source.functions[definition.name] = definition end
        members[owner] = members[owner] or {}
        table.insert(members[owner], definition)
        if classes[owner] and line:find "^function [%w_]+:" then table.insert(classes[owner].methods, definition) end
      end
      source.result, comment = line:match "^return ([%w_]+)$" or source.result, {}
    end
  end
  source.members = members[source.result or path:match "([%w_]+)%.lua$"] or {}
  for _, member in ipairs(lazy_members) do
    table.insert(source.members, member)
  end
  return source
end

---@param paths string[]
---@return table<string, reference.Source> sources # by module; a file of types/ stands for its native module
---@return table<string, reference.Type> types
function annotations.read(paths)
  local sources, types = {}, {}
  for _, path in ipairs(paths) do
    local name = path:match ".*/(glnn/.*)%.lua$":gsub("/init$", ""):gsub("/types/", "/"):gsub("/", ".")
    local source = read_source(path, types)
    sources[name] = sources[name] or source
  end
  return sources, types
end

return annotations
