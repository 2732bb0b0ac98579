-- Splits a Jinja template into tokens, trimming white space as transformers sets Jinja to.
local errors = require "glnn.base.errors"
local patterns = require "glnn.text.patterns"
local unicode = require "glnn.base.unicode"

local lexer = {}

---@class glnn.TemplateToken
---@field kind "text"|"string"|"number"|"name"|"symbol"|"end" # tags' brackets are symbols
---@field value any
---@field line integer

local CLOSERS = { ["{"] = "}}", ["%"] = "%}", ["#"] = "#}" }
local SYMBOLS = { "^[=!<>]=", "^//", "^%*%*", "^[-+*/%%~|.,:=<>()%[%]{}]" }
local NUMBERS = { "^%d+%.%d+[eE][-+]?%d+", "^%d+[eE][-+]?%d+", "^%d+%.%d+", "^%d+" }
local ESCAPES = { n = "\n", t = "\t", r = "\r", b = "\b", f = "\f", v = "\v", a = "\a", ["0"] = "\0", ["\n"] = "" }
local HEX_DIGITS = { x = 2, u = 4, U = 8 }

local Scanner = {}

function Scanner:fail(problem) errors.raise("damaged chat template: %s (line %d)", problem, self.line) end

function Scanner:add(kind, value) self.tokens[#self.tokens + 1] = { kind = kind, value = value, line = self.line } end

---Moves past some bytes, and gives them.
function Scanner:advance(count)
  local passed = self.source:sub(self.position, self.position + count - 1)
  self.position = self.position + count
  self.line = self.line + select(2, passed:gsub("\n", ""))
  return passed
end

---Moves past a pattern's match, if there is one here.
function Scanner:take(pattern)
  local first, last = self.source:find(pattern, self.position)
  return first and self:advance(last - first + 1)
end

function Scanner:take_any(choices)
  for _, pattern in ipairs(choices) do
    local taken = self:take(pattern)
    if taken then return taken end
  end
end

function Scanner:escape()
  local letter = self:advance(1)
  if not HEX_DIGITS[letter] then return ESCAPES[letter] or (letter:find("[\\'\"]") and letter or "\\" .. letter) end
  local code = tonumber(self:take("^" .. ("%x"):rep(HEX_DIGITS[letter])) or "", 16)
  if not code or code > 0x10ffff or code >= 0xd800 and code < 0xe000 then self:fail("an escape names no character") end
  return unicode.character(code)
end

function Scanner:quoted(quote)
  local pieces = {}
  while true do
    pieces[#pieces + 1] = self:take("^[^\\" .. quote .. "]*")
    local stop = self:advance(1)
    if stop == quote then return table.concat(pieces) end
    pieces[#pieces + 1] = stop == "" and self:fail("a string does not end") or self:escape()
  end
end

function Scanner:word()
  local quote = self:take("^['\"]")
  if quote then return self:add("string", self:quoted(quote)) end
  local is_index = self.source:sub(self.position - 1, self.position - 1) == "." -- as in `pairs.0.1`
  local number = self:take_any(is_index and { "^%d+" } or NUMBERS)
  if number then return self:add("number", tonumber(number)) end
  local name = self:take("^[A-Za-z_][A-Za-z0-9_]*")
  if name then return self:add("name", name) end
  self:add("symbol", self:take_any(SYMBOLS) or self:fail(("unexpected '%s'"):format(self:take(unicode.CHARACTER))))
end

---Moves past a tag's end if it is here, and past the white space that goes with it.
function Scanner:close(closer)
  local ending = self:take("^[-+]?" .. closer:gsub("%%", "%%%%"))
  if ending and ending:sub(1, 1) == "-" then self:take("^%s+") end
  if ending == closer and closer ~= "}}" then self:take("^\n") end
  return ending ~= nil
end

function Scanner:code(closer)
  local open_braces = 0
  while true do
    self:take("^%s+")
    if self.position > #self.source then self:fail("a tag does not end") end
    if open_braces == 0 and self:close(closer) then return self:add("symbol", closer) end
    self:word()
    local last = self.tokens[#self.tokens]
    if last.kind == "symbol" and last.value == "{" then open_braces = open_braces + 1 end
    if last.kind == "symbol" and last.value == "}" then open_braces = open_braces - 1 end
  end
end

---Adds the text up to the next match of `tag`, and moves past that tag's opening. Gives its second character.
function Scanner:text(tag)
  local starts_line = self.position == 1 or self.source:sub(self.position - 1, self.position - 1) == "\n"
  local text = self:advance((self.source:find(tag, self.position) or #self.source + 1) - self.position)
  local kind, sign = (self:take("^{.[-+]?") or ""):match("^{(.)(.?)")
  local blank = text:sub(#text - patterns.trailing_space(text) + 1)
  if sign == "-" then
    text = text:sub(1, #text - #blank)
  elseif sign == "" and kind ~= "{" and (blank:find("\n") or starts_line and blank == text) then
    text = text:sub(1, #text - #blank:reverse():match("^[^\n]*"))
  end
  if text ~= "" then self:add("text", text) end
  return kind
end

function Scanner:raw()
  self:take_any { "^raw%s*%-%%}%s*", "^raw%s*%%}" }
  if not self:text("{%%[-+]?%s*endraw%s*[-+]?%%}") then self:fail("a raw block does not end") end
  self:take("^%s*endraw%s*")
  self:close("%}")
end

function Scanner:tag(kind)
  self:take("^%s+")
  if kind == "#" then
    self:advance((self.source:find("[-+]?#}", self.position) or self:fail("a comment does not end")) - self.position)
    self:close("#}")
  elseif kind == "%" and self.source:find("^raw%s*%-?%%}", self.position) then
    self:raw()
  else
    self:add("symbol", "{" .. kind)
    self:code(CLOSERS[kind])
  end
end

---@param source string # UTF-8
---@return glnn.TemplateToken[]
function lexer.scan(source)
  source = source:gsub("\r\n?", "\n"):gsub("\n$", "")
  local scanner = setmetatable({ source = source, position = 1, line = 1, tokens = {} }, { __index = Scanner })
  repeat
    local kind = scanner:text("{[{%%#]")
    if kind then scanner:tag(kind) end
  until not kind
  scanner:add("end", "the end")
  return scanner.tokens
end

return lexer
