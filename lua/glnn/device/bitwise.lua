-- Turns the bitwise operators of GLSL source into calls, so that `a & b << 2` is `bit_and(a, bit_left(b, 2))`. What
-- has to stay a constant expression is left alone, since a call is not one.
local list = require "glnn.base.list"

local bitwise = {}

---@type table<string, string>
bitwise.NAMES = {
  ["<<"] = "bit_left",
  [">>"] = "bit_right",
  ["&"] = "bit_and",
  ["^"] = "bit_xor",
  ["|"] = "bit_or",
  ["~"] = "bit_not",
}

local PRECEDENCES = { ["<<"] = 7, [">>"] = 7, ["&"] = 4, ["^"] = 3, ["|"] = 2 }
local UNARY, ARITHMETIC, LOOSEST = 9, 8, 0
for precedence, symbols in pairs {
  [ARITHMETIC] = "+ - * / %",
  [6] = "< > <= >=",
  [5] = "== !=",
  [LOOSEST] = "&& ^^ || ? : = += -= *= /= %= <<= >>= &= ^= |= , ; { } return else case do",
} do
  for symbol in symbols:gmatch "%S+" do
    PRECEDENCES[symbol] = precedence
  end
end

---Longer operators come before those that they begin with.
local TOKENS =
  { "%b()", "%b[]", "[%w_.]+", "<<=?", ">>=?", "&&", "||", "%^%^", "%+%+", "%-%-", "[-+*/%%<>=!&|^]=", "%S" }
local HEADS = { ["if"] = true, ["for"] = true, ["while"] = true }

---A word, an operator, or all that lies within a pair of brackets.
---@class glnn.GlslToken
---@field space string # before it
---@field text string
---@field precedence? integer # of an operator, or of whatever else ends an operand

local rewrite_code

---@param code string
---@return glnn.GlslToken[]
local function split(code)
  local tokens, position, is_constant = {}, 1, false
  while code:find("%S", position) do
    local space, text = code:match("^%s*", position), nil
    for _, pattern in ipairs(TOKENS) do
      text = text or code:match("^" .. pattern, position + #space)
    end
    position = position + #space + #text
    is_constant = text == "const" or is_constant and text ~= ";"
    local follows_head = #tokens > 0 and HEADS[tokens[#tokens].text]
    local token = { space = space, text = text, precedence = PRECEDENCES[text] }
    if is_constant or follows_head or text == "$" then token.precedence = LOOSEST end
    if text:find "^[(%[]." and not is_constant then
      token.text = text:sub(1, 1) .. rewrite_code(text:sub(2, -2)) .. text:sub(-1)
    end
    tokens[#tokens + 1] = token
  end
  return tokens
end

---@return string
local function join(tokens, first, last)
  return table.concat(list.map(list.slice(tokens, first, last), function(token) return token.space .. token.text end))
end

---The far end of the operand on one side of an operator.
---@param tokens glnn.GlslToken[]
---@param index integer
---@param direction 1|-1
---@param precedence integer
---@return integer
local function operand_end(tokens, index, direction, precedence)
  repeat
    index = index + direction
    local beyond = tokens[index + direction]
  until not beyond
    or (beyond.precedence or math.huge) <= precedence and not (direction == 1 and tokens[index].precedence)
  return index
end

---Makes one token of several. Numbers and macros in capitals are constants, and stay as they are.
---@return integer first
local function merge(tokens, first, last, text)
  local original = join(tokens, first, last):gsub("^%s+", "")
  tokens[first] = { space = tokens[first].space, text = original:find "%f[%w_]%l" and text or original }
  for _ = first + 1, last do
    table.remove(tokens, first + 1)
  end
  return first
end

---@param tokens glnn.GlslToken[]
---@param precedence integer
local function rewrite_binary(tokens, precedence)
  local index = 2
  while index < #tokens do
    local name = tokens[index].precedence == precedence and bitwise.NAMES[tokens[index].text]
    if name then
      local first, last = operand_end(tokens, index, -1, precedence), operand_end(tokens, index, 1, precedence)
      local call = ("%s(%s,%s)"):format(name, join(tokens, first, index - 1), join(tokens, index + 1, last))
      index = merge(tokens, first, last, call)
    end
    index = index + 1
  end
end

---@param tokens glnn.GlslToken[]
local function rewrite_from_right(tokens, rewrite)
  for index = #tokens - 1, 1, -1 do
    if index < #tokens then rewrite(tokens, index) end
  end
end

local function rewrite_complement(tokens, index)
  if tokens[index].text ~= "~" or tokens[index].precedence then return end
  local last = operand_end(tokens, index, 1, UNARY)
  merge(tokens, index, last, ("bit_not(%s)"):format(join(tokens, index + 1, last)))
end

local function rewrite_assignment(tokens, index)
  local name = bitwise.NAMES[tokens[index].text:match "^(.+)=$"]
  if not name then return end
  local first, last = operand_end(tokens, index, -1, LOOSEST), index + 1
  while tokens[last + 1] and not tokens[last + 1].text:find "^[,;]$" do
    last = last + 1
  end
  local target = join(tokens, first, index - 1):gsub("^%s+", "")
  merge(tokens, first, last, ("%s = %s(%s,%s)"):format(target, name, target, join(tokens, index + 1, last)))
end

---@param code string # with no comment or directive
---@return string
function rewrite_code(code)
  if not (code:find "[&|^~]" or code:find "<<" or code:find ">>") then return code end
  local tokens = split(code)
  rewrite_from_right(tokens, rewrite_complement)
  for _, symbol in ipairs { "<<", "&", "^", "|" } do
    rewrite_binary(tokens, PRECEDENCES[symbol])
  end
  rewrite_from_right(tokens, rewrite_assignment)
  return join(tokens, 1, #tokens) .. (code:match "%f[%s]%s*$" or "")
end

---@param directive string
---@return string
local function rewrite_directive(directive)
  local head, body = directive:match "^(#define [%w_]+%b())(.*)"
  if not head then
    head, body = directive:match "^(#define [%w_]+)(.*)"
  end
  return head and head .. rewrite_code(body) or directive
end

---@param source string
---@return string
function bitwise.as_calls(source)
  -- Directives and lines of comment are set aside, behind a character that GLSL does not have.
  local asides, count = {}, 0
  local code = source:gsub("\\\n", " "):gsub("[^\n]+", function(line)
    local bare = line:gsub("//.*", "")
    local directive = bare:match "^%s*(#.*)"
    if not directive and bare:find "%S" then return bare end
    asides[#asides + 1] = directive and rewrite_directive(directive) or line
    return "$"
  end)
  return (rewrite_code(code):gsub("%$", function()
    count = count + 1
    return asides[count]
  end))
end

return bitwise
