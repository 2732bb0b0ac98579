-- One whole schema while it is read: its references, what has been worked out, and a limit on the work.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local keywords = require "glnn.text.constraint.keywords"
local languages = require "glnn.text.constraint.languages"
local list = require "glnn.base.list"
local regex = require "glnn.text.constraint.regex"
local values = require "glnn.files.json.values"

local document = {}

local MOST_WORK = 1000000

---@class glnn.SchemaDocument
---@field root any
---@field package known table
---@field package work integer
local Document = {}
local metatable = { __index = Document }

---@param root any
---@return glnn.SchemaDocument
function document.new(root) return setmetatable({ root = root, known = {}, work = 0 }, metatable) end

---@generic T
---@param key any
---@param make fun(key: any): T
---@return T
function Document:once(key, make)
  if self.known[key] == nil then self.known[key] = make(key) end
  return self.known[key]
end

---Counts a visit to a part, and checks it.
---@param part table
---@return table<string, boolean> # the types of value that its keywords are about
function Document:visit(part)
  jobs.checkpoint()
  self.work = self.work + 1
  if self.work > MOST_WORK then
    errors.unsupported("schema: its anyOf, oneOf, not and $ref combine in too many ways")
  end
  return self:once(part, keywords.check)
end

---@param pattern string
---@param text string
---@return boolean
function Document:matches(pattern, text)
  return languages.holds(self:once("/" .. pattern, function() return regex.search(pattern) end), text)
end

---@param parts table[]
---@param name string
---@return any[] # the schemas that the member of that name must fit
function Document:member(parts, name)
  return keywords.member(parts, name, function(pattern) return self:matches(pattern, name) end)
end

local function has_inner_id(value)
  for _, inner in pairs(value) do
    local has_members = type(inner) == "table" and inner ~= values.null
    if has_members and (type(inner["$id"]) == "string" or has_inner_id(inner)) then return true end
  end
  return false
end

local function unescape(digits) return string.char(tonumber(digits, 16)) end

---@param reference string
---@return any
function Document:resolve(reference)
  local pointer = reference == "#" and "" or reference:match "^#(/.*)"
  if not pointer then errors.unsupported("schema keyword '$ref' with %s", check.describe(reference)) end
  if self:once("$id", function() return has_inner_id(self.root) end) then
    errors.unsupported("schema keyword '$id' below the top, where there is a '$ref'")
  end
  local found = self.root
  for step in pointer:gsub("%%(%x%x)", unescape):gmatch "/([^/]*)" do
    local kind = values.type(found)
    local key = kind == "array" and step:find "^%d+$" and tonumber(step) + 1 or step:gsub("~1", "/"):gsub("~0", "~")
    local has_step = (kind == "array" or kind == "object") and found[key] ~= nil
    if not has_step then errors.raise("the schema has nothing at %s", check.describe(reference)) end
    found = found[key]
  end
  return found
end

local function constant(value) return { const = value } end

local function if_present(dependencies, schema_of)
  local function rule_of(name)
    return { anyOf = { { ["not"] = { type = "object", required = { name } } }, schema_of(dependencies[name]) } }
  end
  return { allOf = list.map(values.keys(dependencies), rule_of) }
end

-- Each takes a keyword's value and its part, and says the same with simpler keywords.
local rewrites = {}

function rewrites.enum(members) return { anyOf = list.map(members, constant) } end

function rewrites.oneOf(alternatives)
  local opposites = list.map(alternatives, function(alternative) return { ["not"] = alternative } end)
  local function only(alternative, index)
    local others = list.filter(opposites, function(_, other) return other ~= index end)
    return { allOf = list.join({ alternative }, others) }
  end
  return { anyOf = list.map(alternatives, only) }
end

rewrites["if"] = function(condition, part)
  return { anyOf = { { allOf = { condition, part["then"] } }, { allOf = { { ["not"] = condition }, part["else"] } } } }
end

function rewrites.dependentRequired(dependencies)
  return if_present(dependencies, function(names) return { required = names } end)
end

function rewrites.dependentSchemas(dependencies)
  return if_present(dependencies, function(schema) return schema end)
end

---The other schemas that a part's value must fit: its `$ref`, its `allOf`, and its keywords that can be rewritten.
---@param part table
---@return any[]
function Document:implied(part)
  local about = self:visit(part)
  return self:once(about, function()
    local schemas = {}
    if part["$ref"] then schemas[1] = self:resolve(part["$ref"]) end
    for _, schema in ipairs(part.allOf or {}) do
      schemas[#schemas + 1] = schema
    end
    for _, keyword in ipairs(list.keys(rewrites)) do
      if part[keyword] ~= nil then schemas[#schemas + 1] = rewrites[keyword](part[keyword], part) end
    end
    return schemas
  end)
end

return document
