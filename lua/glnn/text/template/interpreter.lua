-- Runs a template's statements, within a budget of steps. No part of a template ever becomes Lua code.
local errors = require "glnn.base.errors"
local evaluate = require "glnn.text.template.evaluate"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local printing = require "glnn.text.template.printing"
local strings = require "glnn.text.template.strings"
local values = require "glnn.text.template.values"

local interpreter = {}

-- A template may take this many steps, and so many more for each unit of its data's weight.
local STEPS, STEPS_PER_WEIGHT = 1000000, 500
local MOST_LEVELS = 400

local Run = {}

function Run:spend(steps)
  self.steps_left = self.steps_left - steps
  if self.steps_left < 0 then errors.unsupported("size: it takes too many steps") end
end

---Pays for going through a value, and gives it back.
function Run:charge(value)
  self:spend(values.weight(value))
  return value
end

---Takes one step, a level deeper.
function Run:enter(action, node, scope)
  self:spend(1)
  self.level = self.level + 1
  if self.level > MOST_LEVELS then errors.unsupported("size: it nests past %d levels", MOST_LEVELS) end
  local result = action(self, node, scope)
  self.level = self.level - 1
  return result
end

function Run:evaluate(node, scope) return self:enter(evaluate[node.kind], node, scope) end

-- Each entry takes a statement, and gives "break" or "continue" if a loop around it must do that.
local execute = {}

function Run:execute(block, scope)
  for _, statement in ipairs(block) do
    jobs.checkpoint()
    self.line = statement.line
    local jump = self:enter(execute[statement.kind], statement, scope)
    if jump then return jump end
  end
end

local function inside(scope) return setmetatable({}, { __index = scope }) end

---Runs a block, and gives what it writes.
function Run:capture(block, scope)
  local outer, written = self.output, {}
  self.output = written
  self:execute(block, inside(scope))
  self.output = outer
  return self:charge(strings.join(written))
end

local function assign(scope, names, value)
  local items = #names == 1 and { value } or values.items(value)
  if #items ~= #names then errors.raise("cannot unpack %d values into %d names", #items, #names) end
  for index, name in ipairs(names) do
    scope[name] = items[index]
  end
end

function execute.output(run, statement, scope)
  table.insert(run.output, run:charge(printing.text(run:charge(run:evaluate(statement.value, scope)))))
end

function execute.assignment(run, statement, scope)
  local value = run:evaluate(statement.value, scope)
  if not statement.attribute then return assign(scope, statement.names, value) end
  values.expect(scope[statement.names[1]], "namespace").entries[statement.attribute] = value
end

function execute.choice(run, statement, scope)
  for _, branch in ipairs(statement.branches) do
    if values.is_true(run:evaluate(branch.condition, scope)) then return run:execute(branch.body, scope) end
  end
  return run:execute(statement.otherwise, scope)
end

function execute.jump(_, statement) return statement.target end

local function loop_variable(items, index)
  return values.namespace {
    index = index,
    index0 = index - 1,
    revindex = #items - index + 1,
    revindex0 = #items - index,
    first = index == 1,
    last = index == #items,
    length = #items,
    previtem = items[index - 1],
    nextitem = items[index + 1],
  }
end

function execute.loop(run, statement, scope)
  local function scope_of(item)
    local inner = inside(scope)
    assign(inner, statement.names, item)
    return inner
  end
  local function is_wanted(item) return values.is_true(run:evaluate(statement.condition, scope_of(item))) end

  local items = values.items(run:evaluate(statement.items, scope))
  run:spend(#items * 2)
  if statement.condition then items = list.filter(items, is_wanted) end
  if #items == 0 then return run:execute(statement.otherwise, inside(scope)) end
  for index, item in ipairs(items) do
    local inner = scope_of(item)
    inner.loop = loop_variable(items, index)
    if run:execute(statement.body, inner) == "break" then break end
  end
end

function execute.macro(run, statement, scope)
  scope[statement.name] = function(_, arguments, named)
    if #arguments > #statement.parameters then errors.raise("macro '%s' got too many arguments", statement.name) end
    run:spend(#statement.parameters)
    local inner = inside(scope)
    for _, entry in ipairs(named) do
      inner[entry[1]] = entry[2]
    end
    for index, name in ipairs(statement.parameters) do
      local default = statement.defaults[name]
      if index <= #arguments then
        inner[name] = arguments[index]
      elseif rawget(inner, name) == nil then
        inner[name] = not default and values.UNDEFINED or run:evaluate(default, inner)
      end
    end
    return run:capture(statement.body, inner)
  end
end

---@param block table[]
---@param variables table<string, any> # a template's values
---@return glnn.TemplateString
function interpreter.run(block, variables)
  local run = setmetatable({ steps_left = STEPS, level = 0, line = 1 }, { __index = Run })
  for _, value in pairs(variables) do
    run.steps_left = run.steps_left + STEPS_PER_WEIGHT * values.weight(value)
  end
  local succeeded, result = pcall(run.capture, run, block, variables)
  if not succeeded then errors.reraise(result, ("line %d of the chat template"):format(run.line)) end
  return result
end

return interpreter
