-- Follows the strings of a JSON text while it is written. A schema's constraint has made sure that it is JSON.
local json = require "glnn.files.json"

local fields = {}

---How much of a text belongs to the string that it begins inside. An escape that is cut short is left for later.
---@param text string
---@return integer length
---@return boolean is_closed
local function string_part(text)
  local place = text:find '["\\]'
  while place do
    if text:sub(place, place) == '"' then return place - 1, true end
    local after = place + (text:sub(place + 1, place + 1) == "u" and 6 or 2)
    if after > #text + 1 then return place - 1, false end
    place = text:find('["\\]', after)
  end
  return #text, false
end

---Gives a function to call with each piece of the text. A path joins keys, and positions from 1, with dots.
---@param on_piece fun(path: string, piece: string) # is given each string's new text, without its escapes
---@return fun(piece: string)
function fields.follower(on_piece)
  local path = {} ---@type (string|integer)[]
  local pending, in_string, in_key = "", false, false

  local function pass_punctuation(text)
    for mark in text:gmatch "[][{},:]" do
      if mark == "{" or mark == "[" then
        table.insert(path, mark == "{" and "" or 1)
      elseif mark == "}" or mark == "]" then
        table.remove(path)
      elseif mark == "," then
        path[#path] = type(path[#path]) == "string" and "" or path[#path] + 1
      end
      in_key = mark == "{" or mark == "," and path[#path] == ""
    end
  end

  local function pass_string(escaped)
    local text = json.decode('"' .. escaped .. '"')
    if in_key then
      path[#path] = path[#path] .. text
    elseif text ~= "" then
      on_piece(table.concat(path, "."), text)
    end
  end

  return function(piece)
    pending = pending .. piece
    repeat
      local length, has_quote
      if in_string then
        length, has_quote = string_part(pending)
        pass_string(pending:sub(1, length))
      else
        length = #pending:match '^[^"]*'
        has_quote = length < #pending
        pass_punctuation(pending:sub(1, length))
      end
      pending = pending:sub(length + (has_quote and 2 or 1))
      if has_quote then in_string = not in_string end
    until not has_quote
  end
end

return fields
