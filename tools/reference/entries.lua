-- Finds the public API: the names in glnn/init.lua, the tables that they lead to, and the types that those mention.
local entries = {}

---@class reference.Entry
---@field name string
---@field section string
---@field signature string
---@field sentence string
---@field details { [1]: string, [2]: string? }[] # code, and a comment on it
---@field options? { [1]: string, [2]: string? }[] # the fields of its parameter `options`
---@field place? string # where a function is defined

---Follows an expression, such as `load.file` or `require "glnn.files.npy"`, to a module or a definition.
---@param sources table<string, reference.Source>
---@param source reference.Source
---@param expression string
---@return any # a source, a definition or nil
local function resolve(sources, source, expression)
  local module, key = expression:match '^require%(? ?"([%w_.]+)"%)?%.?([%w_]*)'
  local target = module and sources[module] ---@type any
  if not module then
    local variable
    variable, key = expression:match "^([%w_]+)%.([%w_]+)$"
    target = source.locals[variable] and resolve(sources, source, source.locals[variable])
    if variable == source.result then target = source end
  end
  if not target or not target.members then return nil end
  if key == "" then return target.functions[target.result] or target end
  for _, member in ipairs(target.members) do
    if member.name == key then
      return member.sentence == "" and resolve(sources, target, member.value or "") or member
    end
  end
end

---@param note reference.Note
---@param wanted string
---@return table[]
local function tagged(note, wanted)
  local found = {}
  for _, tag in ipairs(note.tags) do
    local is_hidden = tag.name == "[any]" or tag.name == "package" or tag.name == "private"
    is_hidden = is_hidden or (tag.comment or ""):find "not public"
    if tag.tag == wanted and not is_hidden then found[#found + 1] = tag end
  end
  return found
end

---The parameters and result that a `---@type fun(...)` gives, as if each had a tag of its own.
---@param definition reference.Definition
---@return reference.Definition
local function with_spelt_out_type(definition)
  local declared = tagged(definition, "type")[1]
  local parameters, result = (declared and declared.type or ""):match "^[%w.|]-fun(%b()): (.*)"
  if not parameters then return definition end
  local tags = { { tag = "return", type = result } }
  local guarded = parameters:sub(2, -2):gsub("%b{}", function(fields) return (fields:gsub(",", ";")) end)
  for name, kind in guarded:gmatch "([%w_?.]+): ([^,]+)" do
    tags[#tags + 1] = { tag = "param", name = name, type = kind:gsub(";", ",") }
  end
  return setmetatable({ tags = tags }, { __index = definition })
end

---@param name string
---@param section string
---@param definition reference.Definition
---@return reference.Entry
local function function_entry(name, section, definition)
  local parameters, results, details = {}, {}, {}
  definition = with_spelt_out_type(definition)
  for _, tag in ipairs(tagged(definition, "param")) do
    parameters[#parameters + 1] = tag.name
    details[#details + 1] = { tag.name:gsub("%?", "") .. ": " .. tag.type, tag.comment }
  end
  for _, tag in ipairs(tagged(definition, "return")) do
    results[#results + 1] = tag.type
    if tag.comment then details[#details + 1] = { "-> " .. tag.type, tag.comment } end
  end
  local gives = #results > 0 and " -> " .. table.concat(results, ", ") or ""
  local signature = ("%s(%s)%s"):format(name, table.concat(parameters, ", "), gives)
  local entry = { name = name, section = section, signature = signature, sentence = definition.sentence }
  entry.details, entry.place = details, definition.place
  return entry
end

---A type's own fields, and then those that it inherits.
---@param declared reference.Type
---@param types table<string, reference.Type>
---@param into table[]
---@return table[]
local function add_fields(declared, types, into)
  for _, tag in ipairs(tagged(declared, "field")) do
    into[#into + 1] = { tag.name .. ": " .. tag.type, tag.comment }
  end
  for _, parent in ipairs(declared.parents) do
    if types[parent] then add_fields(types[parent], types, into) end
  end
  return into
end

---Gives each function the fields of its options, which help shows and the page only links to by name.
---@param entry reference.Entry
---@param types table<string, reference.Type>
local function add_options(entry, types)
  for _, detail in ipairs(entry.details) do
    local declared = types[detail[1]:match "^options: .*(glnn%.%u[%w_]*)$"]
    entry.options = entry.options or declared and add_fields(declared, types, {})
  end
end

---@param declared reference.Type
---@param section string
---@param types table<string, reference.Type>
---@return reference.Entry
local function type_entry(declared, section, types)
  local signature = declared.meaning and declared.name .. " = " .. declared.meaning or declared.name
  if #declared.parents > 0 then signature = signature .. ": " .. table.concat(declared.parents, ", ") end
  local entry = { name = declared.name, section = section, signature = signature, sentence = declared.sentence }
  entry.details = add_fields(declared, types, {})
  return entry
end

---@param found reference.Entry[]
---@param sources table<string, reference.Source>
---@param source reference.Source
---@param prefix string
local function add_members(found, sources, source, prefix)
  local tables = {}
  for _, member in ipairs(source.members) do
    local name = prefix .. "." .. member.name
    local target = member.sentence == "" and resolve(sources, source, member.value or "") or member
    if target.members then
      tables[#tables + 1] = { name, target }
    elseif target.sentence ~= "" then
      found[#found + 1] = function_entry(name, prefix, target)
    end
  end
  for _, inner in ipairs(tables) do
    add_members(found, sources, inner[2], inner[1])
  end
end

---@param entry reference.Entry
---@return string
local function code_of(entry)
  local parts = { entry.signature }
  for _, detail in ipairs(entry.details) do
    parts[#parts + 1] = detail[1]
  end
  return table.concat(parts, " ")
end

---A type with methods has a section of its own.
---@param found reference.Entry[]
---@param declared reference.Type
---@param types table<string, reference.Type>
local function add_type(found, declared, types)
  local short = declared.name:match "[%w_]+$"
  found[#found + 1] = type_entry(declared, #declared.methods > 0 and short or "Types", types)
  for _, method in ipairs(declared.methods) do
    if method.sentence ~= "" and not method.sentence:find "not public" then
      found[#found + 1] = function_entry(short .. ":" .. method.name, short, method)
    end
  end
end

---@param sources table<string, reference.Source>
---@param types table<string, reference.Type>
---@return reference.Entry[]
function entries.collect(sources, types)
  local found, seen = {}, {}
  add_members(found, sources, sources.glnn, "glnn")
  for _, entry in ipairs(found) do -- which grows meanwhile
    for name in code_of(entry):gmatch "glnn%.%u[%w_]*" do
      if types[name] and not seen[name] then add_type(found, types[name], types) end
      seen[name] = true
    end
    add_options(entry, types)
  end
  return found
end

return entries
