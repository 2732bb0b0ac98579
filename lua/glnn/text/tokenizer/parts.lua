-- Reads the parts of a tokenizer.json: tables with a `type` and its settings.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local patterns = require "glnn.text.patterns"

local parts = {}

---A setting, which must be there unless it has a default.
---@param part any
---@param name string|integer
---@param expected type
---@param default? any
---@return any
function parts.setting(part, name, expected, default)
  if type(part) ~= "table" then errors.raise("damaged tokenizer: %s stands for a part", check.describe(part)) end
  local value = part[name]
  if value == nil and default ~= nil then return default end
  if type(value) ~= expected then
    errors.raise("damaged tokenizer: its %s must be a %s, got %s", tostring(name), expected, check.describe(value))
  end
  return value
end

local MOST_IDS = 2 ^ 22

---@param value any
---@return integer
function parts.id(value)
  if type(value) ~= "number" or value % 1 ~= 0 or value < 0 or value >= MOST_IDS then
    errors.raise("damaged tokenizer: an id must be a whole number below %d, got %s", MOST_IDS, check.describe(value))
  end
  return value
end

---@param part table
---@return glnn.tokens.Pattern
function parts.pattern(part)
  local pattern = parts.setting(part, "pattern", "table")
  if pattern.Regex then return patterns.compile(parts.setting(pattern, "Regex", "string")) end
  return patterns.literal(parts.setting(pattern, "String", "string"))
end

---When a Metaspace part puts its mark before a piece of text. Older files have only a flag.
---@param part table
---@return "always"|"first"|"never"
function parts.prepend_scheme(part)
  local scheme = part.prepend_scheme or (part.add_prefix_space == false and "never" or "always")
  return check.choice("a tokenizer's prepend_scheme", scheme, { "always", "first", "never" })
end

---The parts that make up one, in order: none for nil, and the members of a Sequence.
---@param what string
---@param part? table
---@param members string # the setting that lists a Sequence's
---@param known table<string, any> # by type; any other is refused
---@return table[]
function parts.flatten(what, part, members, known)
  if not part then return {} end
  local kind = parts.setting(part, "type", "string")
  if known[kind] then return { part } end
  if kind ~= "Sequence" then errors.unsupported("tokenizer %s %s", what, check.describe(kind)) end
  local flat = {}
  for _, member in ipairs(parts.setting(part, members, "table")) do
    list.append(flat, parts.flatten(what, member, members, known))
  end
  return flat
end

return parts
