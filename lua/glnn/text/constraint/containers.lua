-- The grammars of arrays and objects: on one line, with or without a space after each comma and colon.
local errors = require "glnn.base.errors"
local grammar = require "glnn.text.constraint.grammar"
local json = require "glnn.files.json"
local keywords = require "glnn.text.constraint.keywords"
local list = require "glnn.base.list"
local regex = require "glnn.text.constraint.regex"

local any_of, sequence, text = grammar.any_of, grammar.sequence, grammar.text

local containers = {}

---What a container asks about the values inside it, each of which must fit some schemas.
---@class glnn.SchemaInside
---@field document glnn.SchemaDocument
---@field rule fun(schemas: any[]): glnn.Grammar
---@field bare fun(schemas: any[], endings: string): glnn.Grammar # strings without quotes, which those bytes end
---@field constants fun(schemas: any[]): string[]? # the JSON of each value, if they are all listed

local SPACE = any_of { text "", text " " }
local COMMA, COLON = sequence { text ",", SPACE }, sequence { text ":", SPACE }

-- The states double with each of these.
local MOST_IN_ANY_ORDER, MOST_PATTERNS = 8, 4

local function item_schemas(parts, index)
  local schemas = {}
  for _, part in ipairs(parts) do
    local leading, rest = keywords.items(part)
    schemas[#schemas + 1] = leading[index]
    if index > #leading then schemas[#schemas + 1] = rest end
  end
  return schemas
end

---@param constants? string[]
---@return glnn.Grammar
local function unique_items(constants, least, most)
  if not constants then return errors.unsupported("schema keyword 'uniqueItems', unless the items are of one enum") end
  if #constants <= MOST_IN_ANY_ORDER then return grammar.each_once(list.map(constants, text), COMMA, least, most) end
  local members = list.map(constants, function(constant) return { label = constant, rule = text "" } end)
  return grammar.in_order(members, COMMA, least, most)
end

---@param shape glnn.SchemaShape
---@param inside glnn.SchemaInside
---@return glnn.Grammar
function containers.array(shape, inside)
  local parts = shape.parts
  local least, most = keywords.count_range(parts, "Items")
  local leading_count, has_rest = 0, false
  for _, part in ipairs(parts) do
    local leading, rest = keywords.items(part)
    local first_forbidden = list.find(list.join(leading, { rest }), false)
    if first_forbidden then most = math.min(most or math.huge, first_forbidden - 1) end
    leading_count = math.max(leading_count, #leading)
    has_rest = has_rest or rest ~= nil
  end
  -- A tuple has all of its items, and more only if it describes them.
  least = math.max(least, math.min(leading_count, most or math.huge))
  if leading_count > 0 and not has_rest then most = math.min(most or least, least) end
  if most and most < least then return any_of {} end

  local items
  if list.find(keywords.all(parts, "uniqueItems"), true) and (most or math.huge) > 1 then
    items = unique_items(leading_count == 0 and inside.constants(item_schemas(parts, 1)) or nil, least, most)
  else
    local kinds = list.range(1, math.min(leading_count + 1, most or math.huge))
    local rules = list.map(kinds, function(index) return inside.rule(item_schemas(parts, index)) end)
    items = grammar.list(rules, COMMA, least, most)
  end
  return sequence { text "[", items, text "]" }
end

---A member whose name is the reply's own choice.
---@param parts table[]
---@param taken string[] # names that it may not have
---@param inside glnn.SchemaInside
---@return glnn.Grammar
local function free_member(parts, taken, inside)
  local patterns = {}
  for _, by_pattern in ipairs(keywords.all(parts, "patternProperties")) do
    list.append(patterns, list.keys(by_pattern))
  end
  if #patterns > MOST_PATTERNS then errors.unsupported("schema: over %d patternProperties", MOST_PATTERNS) end
  local any_name = list.join({ { type = "string", ["not"] = { enum = taken } } }, keywords.all(parts, "propertyNames"))
  local needs_pattern = #patterns > 0 and #keywords.all(parts, "additionalProperties") == 0

  -- A kind of member for each set of the patterns, whose bits say which its name matches.
  local kinds = {}
  for set = needs_pattern and 1 or 0, 2 ^ #patterns - 1 do
    local function matches(pattern) return math.floor(set / 2 ^ (list.find(patterns, pattern) - 1)) % 2 == 1 end
    local function schema_of(pattern) return { pattern = matches(pattern) and pattern or regex.opposite(pattern) } end
    local name = inside.rule(list.join(any_name, list.map(patterns, schema_of)))
    table.insert(kinds, sequence { name, COLON, inside.rule(keywords.member(parts, nil, matches)) })
  end
  return any_of(kinds)
end

---Whether a part lists its properties, though it has none.
local function is_empty_record(part)
  local describes_others = part.additionalProperties or part.patternProperties
  return part.properties and next(part.properties) == nil and not describes_others
end

---The members that a schema names, as `grammar.in_order` takes them.
---@param parts table[]
---@param inside glnn.SchemaInside
---@param spell fun(name: string, schemas: any[]): string, glnn.Grammar # a member's label, and what follows that
---@return table[]
local function named_members(parts, inside, spell)
  local names, is_required = keywords.names(parts)
  local name_schemas = keywords.all(parts, "propertyNames")
  local members = {}
  for _, name in ipairs(names) do
    local schemas = inside.document:member(parts, name)
    local is_allowed = #name_schemas == 0 or #inside.constants(list.join({ { const = name } }, name_schemas)) > 0
    if not is_allowed then schemas = { false } end
    if is_required[name] or not list.find(schemas, false) then
      local label, rule = spell(name, schemas)
      table.insert(members, { label = label, rule = rule, is_required = is_required[name] })
    end
  end
  return members
end

---An object whose schema names members gets no others.
---@param shape glnn.SchemaShape
---@param inside glnn.SchemaInside
---@return glnn.Grammar
function containers.object(shape, inside)
  local parts = shape.parts
  local least, most = keywords.count_range(parts, "Properties")
  local function spell(name, schemas) return json.encode(name), sequence { COLON, inside.rule(schemas) } end
  local members = named_members(parts, inside, spell)
  local is_closed = #members > 0 or list.any(parts, is_empty_record)
  -- An automaton cannot tell whether two free names differ.
  if least > (is_closed and #members or 1) and not list.find(keywords.all(parts, "additionalProperties"), false) then
    errors.unsupported("schema keyword 'minProperties' with more members than the schema names")
  end
  local body = (is_closed or least > 1) and grammar.in_order(members, COMMA, least, most)
    or grammar.list({ free_member(parts, (keywords.names(parts)), inside) }, COMMA, least, most)
  return sequence { text "{", body, text "}" }
end

---How a call's arguments are written where they are no JSON object, such as `(item="axe", count=2)`.
---@class glnn.ArgumentLayout
---@field opening string # up to the first name
---@field assignment string # between a name and its value
---@field separator string # from a value to the next name
---@field closing string
---@field empty string # all that stands for no arguments
---@field bare? table<string, boolean> # the members that are strings without quotes; any other is JSON

---A tool's arguments: an object, or its named members in a layout.
---@param shape glnn.SchemaShape
---@param inside glnn.SchemaInside
---@param layout glnn.ArgumentLayout|"json"
---@return glnn.Grammar
function containers.arguments(shape, inside, layout)
  if layout == "json" then return sequence { SPACE, containers.object(shape, inside) } end
  local least, most = keywords.count_range(shape.parts, "Properties")
  local members = named_members(shape.parts, inside, function(name, schemas)
    local is_bare = layout.bare and layout.bare[name]
    local endings = layout.separator:sub(1, 1) .. layout.closing:sub(1, 1)
    return name .. layout.assignment, is_bare and inside.bare(schemas, endings) or inside.rule(schemas)
  end)
  local separator = text(layout.separator)
  local some = grammar.in_order(members, separator, math.max(least, 1), most)
  return any_of {
    sequence { text(layout.opening), some, text(layout.closing) },
    sequence { grammar.in_order(members, separator, least, 0), text(layout.empty) },
  }
end

return containers
