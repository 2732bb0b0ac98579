-- Parses a template into a list of statements. A statement's `kind` names its entry in interpreter.lua.
local errors = require "glnn.base.errors"
local lexer = require "glnn.text.template.lexer"
local list = require "glnn.base.list"
local new_parser = require "glnn.text.template.expressions"

local statements = {}

-- Each is called after its tag's name, and stops before the last `%}` that belongs to it.
local tags = {}

---Parses statements up to one of the tags named in `endings`, or without any to the template's end.
local function parse_block(parser, endings)
  local block = {}
  while true do
    local token = parser:peek()
    local statement
    if token.kind == "end" then return #endings == 0 and block or parser:fail(("'%s'"):format(endings[1])) end
    parser:next()
    if token.kind == "text" then
      statement = { kind = "output", value = { kind = "constant", value = token.value } }
    elseif token.value == "{{" then
      statement = { kind = "output", value = parser:expression() }
      parser:expect("}}")
    elseif list.find(endings, parser:peek().value) then
      return block
    else
      local name = parser:name()
      statement = (tags[name] or errors.unsupported("chat template tag '%s' (line %d)", name, token.line))(parser)
      parser:expect("%}")
    end
    statement.line = token.line
    block[#block + 1] = statement
  end
end

---Ends the tag, and parses the block that it opens. Also gives the name of the tag that ends the block.
local function body(parser, ...)
  parser:accept(":")
  parser:expect("%}")
  return parser:nested(parse_block, { ... }), parser:name()
end

local function names(parser)
  local bracketed = parser:accept("(")
  local found = { parser:name() }
  while parser:accept(",") do
    found[#found + 1] = parser:name()
  end
  if bracketed then parser:expect(")") end
  return found
end

local function captured(parser, ending, first_filter)
  local capture = { kind = "capture" }
  local value = parser:filters(first_filter and parser:filter(capture) or capture)
  capture.body = body(parser, ending)
  return value
end

tags["if"] = function(parser)
  local statement, ending = { kind = "choice", branches = {} }, "elif"
  while ending == "elif" do
    local branch = { condition = parser:expression() }
    branch.body, ending = body(parser, "endif", "elif", "else")
    table.insert(statement.branches, branch)
  end
  statement.otherwise = ending == "else" and body(parser, "endif") or {}
  return statement
end

tags["for"] = function(parser)
  local statement = { kind = "loop", names = names(parser) }
  parser:expect("in")
  statement.items = parser:disjunction()
  statement.condition = parser:accept("if") and parser:expression()
  if parser:sees("recursive") then errors.unsupported("chat template feature 'recursive'") end
  local ending
  statement.body, ending = body(parser, "endfor", "else")
  statement.otherwise = ending == "else" and body(parser, "endfor") or {}
  return statement
end

function tags.set(parser)
  local statement = { kind = "assignment", names = names(parser) }
  statement.attribute = parser:accept(".") and parser:name()
  statement.value = parser:accept("=") and parser:expression() or captured(parser, "endset")
  if parser:accept(",") then
    statement.value = { kind = "list", items = { statement.value, parser:expression() } }
    while parser:accept(",") do
      table.insert(statement.value.items, parser:expression())
    end
  end
  return statement
end

function tags.macro(parser)
  local statement = { kind = "macro", name = parser:name(), parameters = {}, defaults = {} }
  parser:expect("(")
  parser:items(")", function()
    local name = parser:name()
    table.insert(statement.parameters, name)
    statement.defaults[name] = parser:accept("=") and parser:expression()
  end)
  statement.body = body(parser, "endmacro")
  return statement
end

function tags.filter(parser) return { kind = "output", value = captured(parser, "endfilter", true) } end

-- transformers' own tag, which marks the assistant's words for training.
function tags.generation(parser) return { kind = "output", value = captured(parser, "endgeneration") } end

tags["break"] = function() return { kind = "jump", target = "break" } end

function tags.continue() return { kind = "jump", target = "continue" } end

---@param source string
---@return table[]
function statements.parse(source) return parse_block(new_parser(lexer.scan(source)), {}) end

return statements
