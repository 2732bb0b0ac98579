-- Evaluates a template's expressions. Each entry takes the interpreter, a node and the variables in scope.
local errors = require "glnn.base.errors"
local filters = require "glnn.text.template.filters"
local list = require "glnn.base.list"
local methods = require "glnn.text.template.methods"
local operators = require "glnn.text.template.operators"
local predicates = require "glnn.text.template.predicates"
local strings = require "glnn.text.template.strings"
local values = require "glnn.text.template.values"

local evaluate = {}

function evaluate.constant(_, node) return node.value end

function evaluate.variable(_, node, scope)
  if scope[node.name] == nil then return values.UNDEFINED end
  return scope[node.name]
end

local function each_of(run, nodes, scope)
  return list.map(nodes, function(item) return run:evaluate(item, scope) end)
end

function evaluate.list(run, node, scope) return values.list(each_of(run, node.items, scope)) end

function evaluate.dictionary(run, node, scope)
  return values.dictionary(list.map(node.entries, function(entry) return each_of(run, entry, scope) end))
end

local function method_of(run, subject, name)
  local method = (methods[values.kind(subject)] or {})[name]
  if method and strings.is_safe(subject) then
    errors.unsupported("method '%s' of a string that is marked safe", name)
  end
  return method
    and function(_, ...) return run:charge(method(name == "get" and subject or run:charge(subject), ...)) end
end

-- As in Jinja, `a.b` tries a method first, and `a["b"]` an item.
function evaluate.attribute(run, node, scope)
  local subject = run:evaluate(node.subject, scope)
  return method_of(run, subject, node.name) or values.item(subject, node.name)
end

function evaluate.item(run, node, scope)
  local subject, key = run:evaluate(node.subject, scope), run:evaluate(node.key, scope)
  if strings.is(subject) then run:spend(#strings.text(subject)) end
  local found = values.item(subject, key)
  return found == values.UNDEFINED and method_of(run, subject, values.key(key)) or found
end

function evaluate.slice(run, node, scope)
  local subject = run:evaluate(node.subject, scope)
  run:spend(strings.is(subject) and #strings.text(subject) or #values.items(subject) / 8)
  local bounds = each_of(run, { node.start, node.stop, node.step }, scope)
  return operators.slice(subject, bounds[1], bounds[2], bounds[3])
end

---@param passes number # how often the callee may go through each argument
local function apply(run, callee, subject, node, scope, passes)
  local function argument(item)
    local value = run:evaluate(item, scope)
    run:spend(passes * values.weight(value))
    return value
  end
  local named = list.map(node.named, function(entry) return { entry[1], argument(entry[2]) } end)
  local arguments = list.map(node.arguments, argument)
  if node.more_arguments then list.append(arguments, values.items(argument(node.more_arguments))) end
  for _, entry in ipairs(node.more_named and values.pairs(argument(node.more_named)) or {}) do
    named[#named + 1] = { strings.text(values.expect(entry[1], "string")), entry[2] }
  end
  return callee(subject, arguments, named)
end

function evaluate.call(run, node, scope)
  local callee = run:evaluate(node.subject, scope)
  if type(callee) ~= "function" then errors.unsupported("function or method '%s'", node.subject.name or "?") end
  return run:charge(apply(run, callee, nil, node, scope, 1))
end

function evaluate.filter(run, node, scope)
  local filter = filters[node.name] or errors.unsupported("filter '%s'", node.name)
  local subject = run:evaluate(node.subject, scope)
  local is_instant = filter == filters.length and not strings.is(subject)
  local passes = is_instant and 1 or values.weight(subject)
  run:spend(passes)
  return run:charge(apply(run, filter, subject, node, scope, passes))
end

function evaluate.test(run, node, scope)
  local predicate = predicates[node.name] or errors.unsupported("test '%s'", node.name)
  return apply(run, predicate, run:evaluate(node.subject, scope), node, scope, 1)
end

function evaluate.operation(run, node, scope)
  local left, right = run:evaluate(node.left, scope), run:evaluate(node.right, scope)
  return run:charge(operators[node.operator](left, run:charge(right)))
end

function evaluate.negation(run, node, scope) return not values.is_true(run:evaluate(node.subject, scope)) end

function evaluate.conjunction(run, node, scope)
  local left = run:evaluate(node.left, scope)
  if not values.is_true(left) then return left end
  return run:evaluate(node.right, scope)
end

function evaluate.disjunction(run, node, scope)
  local left = run:evaluate(node.left, scope)
  return values.is_true(left) and left or run:evaluate(node.right, scope)
end

function evaluate.conditional(run, node, scope)
  return run:evaluate(values.is_true(run:evaluate(node.condition, scope)) and node.value or node.otherwise, scope)
end

function evaluate.capture(run, node, scope) return run:capture(node.body, scope) end

return evaluate
