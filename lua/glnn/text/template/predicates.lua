-- Jinja's tests, as in `x is defined`.
local operators = require "glnn.text.template.operators"
local values = require "glnn.text.template.values"

local predicates = {}

local function of_kind(...)
  local kinds = {}
  for _, kind in ipairs { ... } do
    kinds[kind] = true
  end
  return function(value) return kinds[values.kind(value)] == true end
end

for name, holds in pairs {
  defined = function(value) return value ~= values.UNDEFINED end,
  undefined = of_kind("undefined"),
  none = of_kind("none"),
  boolean = of_kind("boolean"),
  string = of_kind("string"),
  number = of_kind("number", "boolean"),
  mapping = of_kind("dictionary"),
  callable = of_kind("function"),
  iterable = of_kind("string", "list", "dictionary", "undefined"),
  sequence = of_kind("string", "list", "dictionary", "undefined"),
  integer = function(value) return type(value) == "number" and value % 1 == 0 end,
  float = function(value) return type(value) == "number" and value % 1 ~= 0 end,
  ["true"] = function(value) return value == true end,
  ["false"] = function(value) return value == false end,
  odd = function(value) return operators["%"](value, 2) == 1 end,
  even = function(value) return operators["%"](value, 2) == 0 end,
} do
  predicates[name] = values.callable({}, holds)
end

for names, holds in pairs {
  ["== eq equalto"] = operators["=="],
  ["!= ne"] = operators["!="],
  ["< lt lessthan"] = operators["<"],
  ["<= le"] = operators["<="],
  ["> gt greaterthan"] = operators[">"],
  [">= ge"] = operators[">="],
  ["in"] = operators["in"],
  sameas = function(value, other) return rawequal(value, other) end,
  divisibleby = function(value, divisor) return operators["%"](value, divisor) == 0 end,
} do
  for name in names:gmatch("%S+") do
    predicates[name] = values.callable({ "other" }, holds)
  end
end

return predicates
