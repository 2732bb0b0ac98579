-- Parses Jinja's expressions into trees. A node's `kind` names its entry in evaluate.lua.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local values = require "glnn.text.template.values"

local MOST_LEVELS = 64

-- From the loosest binding to the tightest.
local ARITHMETIC = { { "+", "-" }, { "~" }, { "*", "/", "//", "%" }, { "**" } }
local COMPARISONS = { "==", "!=", "<", "<=", ">", ">=", "in" }
local CONSTANTS =
  { ["true"] = true, True = true, ["false"] = false, False = false, none = values.NONE, None = values.NONE }

---A place in a template's tokens.
---@class glnn.TemplateParser
---@field tokens glnn.TemplateToken[]
---@field position integer
---@field level integer
local Parser = {}

function Parser:peek(ahead) return self.tokens[math.min(self.position + (ahead or 0), #self.tokens)] end

function Parser:next()
  self.position = self.position + 1
  return self:peek(-1)
end

---Whether a token is the given symbol or name.
function Parser:sees(word, ahead)
  local token = self:peek(ahead)
  return token.value == word and (token.kind == "symbol" or token.kind == "name")
end

function Parser:accept(word) return self:sees(word) and self:next().value end

function Parser:accept_any(words) return list.find(words, self:peek().value) and self:accept(self:peek().value) end

function Parser:fail(expected)
  local token = self:peek()
  local found = token.kind == "end" and "the end" or ("'%s'"):format(tostring(token.value):sub(1, 40))
  errors.raise("damaged chat template: expected %s, got %s (line %d)", expected, found, token.line)
end

function Parser:expect(word) return self:accept(word) or self:fail(("'%s'"):format(word)) end

function Parser:name() return self:peek().kind == "name" and self:next().value or self:fail("a name") end

---Parses one level deeper.
function Parser:nested(parse, argument)
  self.level = self.level + 1
  if self.level > MOST_LEVELS then errors.unsupported("chat template: it nests past %d levels", MOST_LEVELS) end
  local node = parse(self, argument)
  self.level = self.level - 1
  return node
end

---Calls `parse` for each item between commas, up to and past `closer`.
function Parser:items(closer, parse)
  while not self:accept(closer) do
    parse()
    if not self:sees(closer) then self:expect(",") end
  end
end

function Parser:sequence(closer)
  local items = {}
  self:items(closer, function() items[#items + 1] = self:expression() end)
  return items
end

---Fills in a node's `arguments` and `named`, after an opening bracket.
function Parser:arguments(node)
  self:items(")", function()
    if self:accept("*") then
      node.more_arguments = self:expression()
    elseif self:accept("**") then
      node.more_named = self:expression()
    elseif self:sees("=", 1) then
      local name = self:name()
      self:expect("=")
      table.insert(node.named, { name, self:expression() })
    else
      table.insert(node.arguments, self:expression())
    end
  end)
  return node
end

local function constant(value) return { kind = "constant", value = value } end

local function application(kind, subject, name)
  return { kind = kind, subject = subject, name = name, arguments = {}, named = {} }
end

function Parser:dictionary()
  local entries = {}
  self:items("}", function()
    local key = self:expression()
    self:expect(":")
    entries[#entries + 1] = { key, self:expression() }
  end)
  return { kind = "dictionary", entries = entries }
end

function Parser:primary()
  local kind = self:peek().kind
  if kind == "number" then return constant(self:next().value) end
  if kind == "name" then
    local name = self:name()
    return CONSTANTS[name] == nil and { kind = "variable", name = name } or constant(CONSTANTS[name])
  elseif kind == "string" then
    local pieces = {}
    while self:peek().kind == "string" do
      pieces[#pieces + 1] = self:next().value
    end
    return constant(table.concat(pieces))
  end
  if self:accept("[") then return { kind = "list", items = self:sequence("]") } end
  if self:accept("{") then return self:dictionary() end
  if not self:accept("(") then self:fail("a value") end
  local items = self:sequence(")")
  return #items == 1 and not self:sees(",", -2) and items[1] or { kind = "list", items = items }
end

function Parser:subscript(subject)
  local function bound() return (self:sees(":") or self:sees("]")) and constant(values.NONE) or self:expression() end
  local node = { kind = "item", subject = subject, key = bound() }
  if self:accept(":") then
    node = { kind = "slice", subject = subject, start = node.key, stop = bound() }
    node.step = self:accept(":") and bound() or constant(values.NONE)
  end
  self:expect("]")
  return node
end

function Parser:postfix(node)
  while true do
    if self:sees(".") and self:peek(1).kind == "number" then
      node = { kind = "item", subject = node, key = self:next() and self:primary() }
    elseif self:accept(".") then
      node = { kind = "attribute", subject = node, name = self:name() }
    elseif self:accept("[") then
      node = self:subscript(node)
    elseif self:accept("(") then
      node = self:arguments(application("call", node))
    else
      return node
    end
  end
end

function Parser:filter(subject)
  local node = application("filter", subject, self:name())
  return self:accept("(") and self:arguments(node) or node
end

function Parser:test(subject)
  local negated = self:accept("not")
  local node = application("test", subject, self:name())
  local token = self:peek()
  local is_value = token.kind ~= "symbol" and not list.find({ "and", "or", "else", "if" }, token.value)
  if self:accept("(") then
    self:arguments(node)
  elseif is_value or self:sees("[") then
    node.arguments[1] = self:postfix(self:primary())
  end
  return negated and { kind = "negation", subject = node } or node
end

function Parser:filters(node)
  while self:sees("|") or self:sees("is") do
    node = self:next().value == "|" and self:filter(node) or self:test(node)
  end
  return node
end

function Parser:signed()
  local sign = self:accept("-") or self:accept("+")
  if not sign then return self:postfix(self:primary()) end
  return { kind = "operation", operator = sign, left = constant(0), right = self:nested(self.signed) }
end

function Parser:arithmetic(level)
  if not ARITHMETIC[level] then return self:filters(self:signed()) end
  local node = self:arithmetic(level + 1)
  while true do
    local operator = self:accept_any(ARITHMETIC[level])
    if not operator then return node end
    node = { kind = "operation", operator = operator, left = node, right = self:arithmetic(level + 1) }
  end
end

-- As in Python, `a < b < c` is `a < b and b < c`.
function Parser:comparison()
  local left = self:arithmetic(1)
  local chain
  while true do
    local negated = self:sees("in", 1) and self:accept("not")
    local operator = self:accept_any(COMPARISONS)
    if not operator then return chain or left end
    local node = { kind = "operation", operator = operator, left = left, right = self:arithmetic(1) }
    left = node.right
    if negated then node = { kind = "negation", subject = node } end
    chain = chain and { kind = "conjunction", left = chain, right = node } or node
  end
end

function Parser:negation()
  return self:accept("not") and { kind = "negation", subject = self:nested(self.negation) } or self:comparison()
end

function Parser:conjunction()
  local node = self:negation()
  while self:accept("and") do
    node = { kind = "conjunction", left = node, right = self:negation() }
  end
  return node
end

function Parser:disjunction()
  local node = self:conjunction()
  while self:accept("or") do
    node = { kind = "disjunction", left = node, right = self:conjunction() }
  end
  return node
end

function Parser:conditional()
  local node = self:disjunction()
  while self:accept("if") do
    node = { kind = "conditional", value = node, condition = self:disjunction() }
    node.otherwise = self:accept("else") and self:expression() or constant(values.UNDEFINED)
  end
  return node
end

function Parser:expression() return self:nested(self.conditional) end

---@param tokens glnn.TemplateToken[]
---@return glnn.TemplateParser
return function(tokens) return setmetatable({ tokens = tokens, position = 1, level = 0 }, { __index = Parser }) end
