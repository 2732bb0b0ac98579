-- JSON, as in a model's config.json or a language model's reply.
local ascii = require "glnn.base.ascii"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local list = require "glnn.base.list"

local json = {}

local MOST_LEVELS = 32

---Reads JSON text. A null is left out of an object, and is false elsewhere, so that lists have no holes.
---@param text string
---@return any
function json.decode(text) return require("glnn.formats").json(check.bytes("json.decode: the text", text)) end

---Reads a JSON file.
---@param path string
---@return any
function json.load(path)
  return errors.loading(path, json.decode, files.read(check.type("json.load: the path", path, "string")))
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

-- Every character of more than one byte.
local WIDE_CHARACTERS = {
  "[\194-\223][\128-\191]",
  "\224[\160-\191][\128-\191]",
  "[\225-\236\238\239][\128-\191][\128-\191]",
  "\237[\128-\159][\128-\191]",
  "\240[\144-\191][\128-\191][\128-\191]",
  "[\241-\243][\128-\191][\128-\191][\128-\191]",
  "\244[\128-\143][\128-\191][\128-\191]",
}

local function escape(character) return "\\" .. (ESCAPES[character] or ("u%04x"):format(character:byte())) end

---Writing needs no native module, so a game that ships without glnn.formats can still save.
---@param text string
---@return string
local function encode_string(text)
  local rest = text
  for _, pattern in ipairs(WIDE_CHARACTERS) do
    rest = rest:gsub(pattern, " ")
  end
  if rest:find("[\128-\255]") then errors.unsupported("text: JSON can only hold UTF-8") end
  return '"' .. text:gsub('[%z\1-\31"\\]', escape) .. '"'
end

local encode

---@param value table
---@param indent? string
---@param level integer
---@return string
local function encode_table(value, indent, level)
  if level == MOST_LEVELS then errors.raise("json.encode: the value nests past %d levels, or holds itself", level) end
  local is_object = value[1] == nil and next(value) ~= nil
  for key in pairs(value) do
    local is_index = type(key) == "number" and key % 1 == 0 and key >= 1 and key <= #value
    if not (is_object and type(key) == "string" or not is_object and is_index) then
      errors.raise("json.encode: a table must be a list or have only string keys, got key %s", check.describe(key))
    end
  end

  local items = {}
  for index, key in ipairs(is_object and list.keys(value) or list.range(1, #value)) do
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
  if value == nil then return "null" end
  if type(value) == "boolean" then return tostring(value) end
  if type(value) == "number" then return encode_number(value) end
  if type(value) == "string" then return encode_string(value) end
  if type(value) ~= "table" then errors.raise("JSON cannot hold a %s", type(value)) end
  return encode_table(value, indent, level or 0)
end

---Writes a value as JSON text. Keys are sorted, and an empty table is a list.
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
