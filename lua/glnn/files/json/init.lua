-- JSON, as in a model's config.json or a language model's reply.
local ascii = require "glnn.base.ascii"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local read = require "glnn.files.json.read"
local unicode = require "glnn.base.unicode"
local values = require "glnn.files.json.values"

local json = {}

---JSON's null. Like any table it counts as true, so compare a value with it.
---@type table
json.null = values.null

---Makes a table an object, even when it is empty, and gives it back.
---@param members? table<string, any>
---@param order? string[] # of its keys, for JSON text, templates and schemas; any others follow, sorted
---@return table<string, any>
function json.object(members, order)
  members = check.type("json.object: the members", members or {}, "table")
  if #members > 0 or members == json.null then errors.raise("json.object: the members must have string keys") end
  return values.object(members, order and check.type("json.object: the order", order, "table") or values.order(members))
end

---@class glnn.DecodeOptions
---@field null? boolean # with false, a null is left out of an object, and is false elsewhere

---Reads JSON text. A null is `json.null`. An object stays one when it is empty, and remembers the order of its keys.
---@param text string
---@param options? glnn.DecodeOptions
---@return any
function json.decode(text, options)
  return read(check.bytes("json.decode: the text", text), check.flag("json.decode", "null", options, true))
end

---Reads a JSON file.
---@param path string
---@param options? glnn.DecodeOptions
---@return any
function json.load(path, options)
  return errors.loading(path, json.decode, files.read(check.type("json.load: the path", path, "string")), options)
end

---The shortest digits that read back as the same number.
---@param number number
---@return string
local function encode_number(number)
  if number ~= number or math.abs(number) == math.huge then errors.raise("JSON cannot hold NaN or infinity") end
  if number % 1 == 0 and math.abs(number) <= 2 ^ 53 then return ("%d"):format(number) end
  for _, format in ipairs { "%.15g", "%.16g" } do
    if tonumber(format:format(number)) == number then return ascii.decimal(format, number) end
  end
  return ascii.decimal("%.17g", number)
end

local ESCAPES = { ['"'] = '"', ["\\"] = "\\", ["\b"] = "b", ["\f"] = "f", ["\n"] = "n", ["\r"] = "r", ["\t"] = "t" }

local function escape(character) return "\\" .. (ESCAPES[character] or ("u%04x"):format(character:byte())) end

---@param text string
---@return string
local function encode_string(text)
  if not unicode.is_valid(text) then errors.unsupported("text: JSON can only hold UTF-8") end
  return '"' .. text:gsub('[%z\1-\31"\\]', escape) .. '"'
end

local encode

---@param value table
---@param indent? string
---@param level integer
---@return string
local function encode_table(value, indent, level)
  if level == values.MOST_LEVELS then
    errors.raise("json.encode: the value nests past %d levels, or holds itself", level)
  end
  local is_object = values.type(value) == "object"
  local items = {}
  for index, key in ipairs(is_object and values.keys(value) or values.indices(value)) do
    local label = is_object and encode(key) .. (indent and ": " or ":") or ""
    items[index] = label .. encode(value[key], indent, level + 1)
  end
  local body = table.concat(items, ",")
  if indent and #items > 0 then
    local line = "\n" .. indent:rep(level + 1)
    body = line .. table.concat(items, "," .. line) .. "\n" .. indent:rep(level)
  end
  return is_object and "{" .. body .. "}" or "[" .. body .. "]"
end

---@param value any
---@param indent? string
---@param level? integer
---@return string
function encode(value, indent, level)
  if value == nil or value == json.null then return "null" end
  if type(value) == "boolean" then return tostring(value) end
  if type(value) == "number" then return encode_number(value) end
  if type(value) == "string" then return encode_string(value) end
  if type(value) ~= "table" then errors.raise("JSON cannot hold a %s", type(value)) end
  return encode_table(value, indent, level or 0)
end

---Writes a value as JSON text. Keys are sorted unless their object has an order. An empty table is a list, unless
---it is a `json.object`.
---@param value any
---@param options? { indent: integer? } # spaces for each level; all on one line by default
---@return string
function json.encode(value, options)
  local indent = check.options("json.encode", options, { "indent" }).indent
  return encode(value, indent and (" "):rep(check.whole("json.encode: indent", indent, 0)))
end

---Saves a value as a JSON file.
---@param path string
---@param value any
---@param options? { indent: integer? }
function json.save(path, value, options)
  files.write(check.type("json.save: the path", path, "string"), json.encode(value, options) .. "\n")
end

return json
