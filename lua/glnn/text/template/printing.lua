-- A template's values as text: as Python prints them, and as JSON.
local errors = require "glnn.base.errors"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local patterns = require "glnn.text.patterns"
local strings = require "glnn.text.template.strings"
local unicode = require "glnn.base.unicode"
local values = require "glnn.text.template.values"

local printing = {}

---@class glnn.TemplateNotation
---@field words table<any, string> # for the constants
---@field quote fun(text: string): string
---@field comma glnn.TemplateString
---@field colon glnn.TemplateString
---@field indent? glnn.TemplateString
---@field sort_keys? boolean
---@field is_json? boolean

local PYTHON_ESCAPES = { ["\n"] = "\\n", ["\r"] = "\\r", ["\t"] = "\\t", ["\\"] = "\\\\", ["'"] = "\\'" }

local UNPRINTABLE = patterns.compile [=[(?! )[\p{C}\p{Z}]]=]

local function python_escape(character)
  local code = unicode.code(character)
  return PYTHON_ESCAPES[character]
    or (code < 0x100 and "\\x%02x" or code < 0x10000 and "\\u%04x" or "\\U%08x"):format(code)
end

local function python_quote(text)
  local quote = text:find("'", 1, true) and not text:find('"', 1, true) and '"' or "'"
  return quote
    .. patterns.replace(text:gsub("[\\" .. quote .. "]", PYTHON_ESCAPES), UNPRINTABLE, python_escape)
    .. quote
end

local PYTHON = {
  words = { [true] = "True", [false] = "False", [values.NONE] = "None", [values.UNDEFINED] = "Undefined" },
  quote = python_quote,
  comma = ", ",
  colon = ": ",
}

---@param value any
---@param notation glnn.TemplateNotation
---@param margin glnn.TemplateString # a newline and the indentation so far, or nothing
---@return glnn.TemplateString
local function write(value, notation, margin)
  local kind = values.kind(value)
  if kind == "string" then return strings.rewrite(value, notation.quote) end
  if kind == "number" then return json.encode(value) end
  if kind ~= "list" and kind ~= "dictionary" then
    return notation.words[value] or errors.raise("cannot write out a value that is %s", kind)
  end

  local inner = strings.join { margin, notation.indent }
  local items = kind == "list" and value or values.pairs(value)
  if kind == "dictionary" and notation.sort_keys then
    table.sort(items, function(a, b) return values.key(a[1]) < values.key(b[1]) end)
  end
  local size = 0
  local pieces = list.map(items, function(item)
    local piece = write(kind == "list" and item or item[2], notation, inner)
    if kind == "dictionary" then
      local key = notation.is_json and not strings.is(item[1]) and write(item[1], notation, inner) or item[1]
      piece = strings.join { write(key, notation, inner), notation.colon, piece }
    end
    size = size + #strings.text(piece)
    strings.check_size(size)
    return piece
  end)
  local body = strings.join(pieces, strings.join { notation.comma, inner })
  if #pieces > 0 then body = strings.join { inner, body, margin } end
  return strings.join(kind == "list" and { "[", body, "]" } or { "{", body, "}" })
end

---@param value any
---@return glnn.TemplateString
function printing.text(value)
  if strings.is(value) then return value end
  return value == values.UNDEFINED and "" or write(value, PYTHON, "")
end

local function escape_to_ascii(character)
  local code = unicode.code(character)
  if code < 0x10000 then return ("\\u%04x"):format(code) end
  return ("\\u%04x\\u%04x"):format(0xd800 + math.floor((code - 0x10000) / 1024), 0xdc00 + code % 1024)
end

local function ascii_quote(text) return (json.encode(text):gsub("[\194-\244][\128-\191]+", escape_to_ascii)) end

---Takes the arguments of transformers' `tojson` filter.
---@return glnn.TemplateString
function printing.json(value, ensure_ascii, indent, separators, sort_keys)
  if indent == values.NONE then indent = nil end
  if indent and not strings.is(indent) then indent = (" "):rep(math.min(values.whole(indent), 256)) end
  if not separators or separators == values.NONE then separators = values.list { indent and "," or ", ", ": " } end
  local notation = {
    is_json = true,
    words = { [true] = "true", [false] = "false", [values.NONE] = "null" },
    quote = ensure_ascii == true and ascii_quote or json.encode,
    comma = values.expect(values.item(separators, 0), "string"),
    colon = values.expect(values.item(separators, 1), "string"),
    indent = indent,
    sort_keys = sort_keys == true,
  }
  return write(value, notation, indent and "\n" or "")
end

return printing
