-- Reads JSON text. It is in Lua so that a job can pause in the middle of a tokenizer's megabytes.
-- Each function takes the position of a value, and gives the value and the position after it.
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local unicode = require "glnn.base.unicode"
local values = require "glnn.files.json.values"

local VALUES_PER_CHECKPOINT = 128

local QUOTE, COMMA, OPEN_ARRAY, OPEN_OBJECT = ('",[{'):byte(1, -1)
local ESCAPES = { ['"'] = '"', ["\\"] = "\\", ["/"] = "/", b = "\b", f = "\f", n = "\n", r = "\r", t = "\t" }
local WORDS = { ["true"] = true, ["false"] = false, null = values.null }

---@param text string
---@param position integer
---@param reason string
---@return any # never
local function fail(text, position, reason)
  local before = text:sub(1, position - 1)
  local _, newlines = before:gsub("\n", "")
  local column = position - (before:match("^.*\n()") or 1) + 1
  if position > #text then reason = "it ends too soon" end
  return errors.raise("damaged JSON: %s (line %d, column %d)", reason, newlines + 1, column)
end

local function skip_space(text, position) return text:match("^[ \n\r\t]*()", position) end

local function read_escape(text, position)
  local short = ESCAPES[text:sub(position + 1, position + 1)]
  if short then return short, position + 2 end
  local code = tonumber(text:match("^\\u(%x%x%x%x)", position) or fail(text, position, "an invalid escape"), 16)
  if code < 0xd800 or code > 0xdfff then return unicode.character(code), position + 6 end
  local low = code < 0xdc00 and text:match("^\\u([dD][c-fC-F]%x%x)", position + 6)
  if not low then return fail(text, position, "half of a surrogate pair") end
  return unicode.character(0x10000 + (code - 0xd800) * 1024 + tonumber(low, 16) - 0xdc00), position + 12
end

local function read_string(text, position)
  local plain, after = text:match('^"([]-~ !#-[]*)"()', position)
  if plain then return plain, after end

  local pieces -- only a string with escapes needs them
  position = position + 1
  while true do
    local run, ending = text:match('^([]-\255 !#-[]*)(["\\]?)', position)
    if not unicode.is_valid(run) then fail(text, position, "a string is not UTF-8") end
    position = position + #run
    if ending == "" then fail(text, position, "a control character in a string") end
    if ending == '"' then return pieces and table.concat(pieces) .. run or run, position + 1 end
    pieces = pieces or {}
    pieces[#pieces + 1] = run
    pieces[#pieces + 1], position = read_escape(text, position)
  end
end

local function read_number(text, position)
  local after = text:match("^%-?[1-9]%d*()", position) or text:match("^%-?0()", position)
  if not after then fail(text, position, "expected a value") end
  after = text:match("^%.%d+()", after) or after
  after = text:match("^[eE][-+]?%d+()", after) or after
  local number = (tonumber(text:sub(position, after - 1)) or math.huge) + 0.0
  if math.abs(number) == math.huge then fail(text, position, "a number is too large") end
  local is_whole = number % 1 == 0 and math.abs(number) <= 2 ^ 53
  return is_whole and math.floor(number) or number, after
end

---@param text string
---@param keeps_null boolean
---@return any
return function(text, keeps_null)
  if #text > values.MOST_BYTES then errors.unsupported("JSON: it is past the limit of %d bytes", values.MOST_BYTES) end
  local read_value
  local count = 0

  ---Moves past what follows an item: a comma, or the bracket that closes its list or object.
  local function read_separator(position, closing)
    count = count + 1
    if count % VALUES_PER_CHECKPOINT == 0 then jobs.checkpoint() end
    if text:byte(position) ~= COMMA then position = skip_space(text, position) end
    if text:byte(position) == COMMA then return skip_space(text, position + 1), false end
    if text:sub(position, position) ~= closing then fail(text, position, ("expected ',' or '%s'"):format(closing)) end
    return position + 1, true
  end

  local function read_array(position, level)
    local items = {}
    if text:sub(position, position) == "]" then return items, position + 1 end
    repeat
      local item, after = read_value(position, level)
      local is_closed
      items[#items + 1] = (keeps_null or item ~= values.null) and item
      position, is_closed = read_separator(after, "]")
    until is_closed
    return items, position
  end

  local function read_object(position, level)
    local members, order = {}, {}
    if text:sub(position, position) == "}" then return values.object(members), position + 1 end
    repeat
      if text:byte(position) ~= QUOTE then fail(text, position, "expected a key") end
      local key, after = read_string(text, position)
      local member, is_closed
      position = text:match("^[ \n\r\t]*:[ \n\r\t]*()", after) or fail(text, after, "expected ':'")
      member, after = read_value(position, level)
      if member == values.null and not keeps_null then member = nil end
      members[key] = member
      order[#order + 1] = key
      position, is_closed = read_separator(after, "}")
    until is_closed
    return values.object(members, order), position
  end

  function read_value(position, level)
    local first = text:byte(position)
    if first == QUOTE then return read_string(text, position) end
    if first == OPEN_ARRAY or first == OPEN_OBJECT then
      if level == values.MOST_LEVELS then errors.unsupported("JSON: it nests past the limit of %d levels", level) end
      return (first == OPEN_ARRAY and read_array or read_object)(skip_space(text, position + 1), level + 1)
    end
    local word = text:match("^[a-z]+", position)
    if WORDS[word] ~= nil then return WORDS[word], position + #word end
    return read_number(text, position)
  end

  local value, after = read_value(skip_space(text, text:match("^\239\187\191()") or 1), 0)
  after = skip_space(text, after)
  if after <= #text then fail(text, after, "expected the end") end
  return (keeps_null or value ~= values.null) and value
end
