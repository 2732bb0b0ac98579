-- Operators whose GLSL is the user's. Their attributes may come from a .glnn file, so `infer` trusts none of them.
local check = require "glnn.base.check"
local core = require "glnn.core"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local map = require "glnn.kernels.map"
local pointwise = require "glnn.ops.pointwise"
local registry = require "glnn.ops.registry"
local shapes = require "glnn.base.shapes"
local views = require "glnn.kernels.views"

local custom = {}

---Refuses anything but a list of distinct GLSL names.
---@param what string
---@param names any
---@return string[]
function custom.check_names(what, names)
  local seen = {}
  for _, name in ipairs(check.type(what .. ": the names", names, "table")) do
    if not check.type(what .. ": a name", name, "string"):find("^[%a_][%w_]*$") then
      errors.raise("%s: %s is not a GLSL name", what, check.describe(name))
    end
    if seen[name] then errors.raise("%s: '%s' names two things", what, name) end
    seen[name] = true
  end
  return names
end

---Refuses text that could reach outside the function that it is put in.
---@param expression any
---@return string
function custom.check_expression(expression)
  check.type("elementwise: the expression", expression, "string")
  if expression:find("[;{}#\\]") or expression:find("/[/*]") or expression:gsub("%b()", ""):find("[()]") then
    errors.raise(
      "elementwise: %s must be one expression, with matching brackets and no statement or comment",
      check.describe(expression)
    )
  end
  return expression
end

---Defines the expression as a GLSL function of floats, and of vectors lane by lane.
---@param attributes { expression: string, names: string[] }
---@return string declarations
---@return string name
function custom.functions(attributes)
  local name = "custom_" .. core.hash(attributes.expression .. ";" .. table.concat(attributes.names, ";"))
  local arguments = list.map(attributes.names, function(_, index) return pointwise.argument_name(index) end)
  local lanes = list.map(
    { ".x", ".y", ".z", ".w" },
    function(lane) return ("%s(%s%s)"):format(name, table.concat(arguments, lane .. ", "), lane) end
  )
  local scalar = "float %s(float %s) { return float((\n%s\n)); }\n"
  local vector = "vec4 %s(vec4 %s) { return vec4(%s); }\n"
  return scalar:format(name, table.concat(attributes.names, ", float "), attributes.expression) .. vector:format(
    name,
    table.concat(arguments, ", vec4 "),
    table.concat(lanes, ", ")
  ),
    name
end

-- Attributes: expression, dtype, and names, one for each input. Uniforms are inputs of one element.
registry.define("custom_elementwise", {
  infer = function(attributes, ...)
    local inputs = { ... }
    custom.check_expression(attributes.expression)
    if #custom.check_names("elementwise", attributes.names) ~= #inputs or #inputs == 0 then
      errors.raise("elementwise: expected %d inputs, got %d", #attributes.names, #inputs)
    end
    local floats = list.all(inputs, function(input) return dtypes.is_float(input.dtype) end)
    if not floats or not dtypes.is_float(dtypes.check(attributes.dtype)) then
      errors.raise("elementwise: the inputs and the result must be floats")
    end
    return pointwise.broadcast("elementwise", inputs), attributes.dtype
  end,
  permuted = function(attributes) return attributes end,
  glsl = function(value)
    local declarations, name = custom.functions(value.attributes)
    local arguments = list.map(value.inputs, function(_, index) return pointwise.argument_name(index) end)
    local text = ("%s(%s)"):format(name, table.concat(arguments, ", "))
    return { text = text, dtype = "float32", declarations = declarations }
  end,
  saved = {},
})

---@param value any
---@param depth integer # an array of matrices is three deep
local function check_uniform(value, depth)
  if type(value) == "boolean" or type(value) == "number" then return end
  if type(value) ~= "table" or #value == 0 or depth == 0 then
    errors.raise("kernel: a uniform must be a number, a boolean or a list of them, got %s", check.describe(value))
  end
  for _, item in pairs(value) do
    check_uniform(item, depth - 1)
  end
end

---@param attributes table
function custom.check_launch(attributes)
  if #check.type("kernel: groups", attributes.groups, "table") < 1 or #attributes.groups > 3 then
    errors.raise("kernel: groups must be a list of one to three counts")
  end
  for _, count in ipairs(attributes.groups) do
    check.whole("kernel: a count of groups", count, 0)
  end
  for name, value in pairs(check.type("kernel: uniforms", attributes.uniforms, "table")) do
    check.type("kernel: a uniform's name", name, "string")
    check_uniform(value, 3)
  end
end

---@param attributes table
---@param shape integer[]
---@return integer
local function count_outputs(attributes, shape)
  if attributes.counts == nil then return 1 end
  local total = 0
  for _, count in ipairs(check.type("kernel: counts", attributes.counts, "table")) do
    total = total + check.whole("kernel: a count", count, 0)
  end
  if not list.equal(shape, { total }) then errors.raise("kernel: the outputs' counts do not add up to the result") end
  return #attributes.counts
end

-- Attributes: source, shape, dtype, groups, uniforms, and the names of the inputs' blocks and then the outputs'. With
-- `counts` there is an output of each count, and the result is all of them, end to end.
registry.define("custom_kernel", {
  infer = function(attributes, ...)
    check.type("kernel: the source", attributes.source, "string")
    custom.check_launch(attributes)
    local shape, input_count = shapes.check("kernel", attributes.shape), select("#", ...)
    local expected = #custom.check_names("kernel", attributes.names) - count_outputs(attributes, shape)
    if input_count ~= expected or input_count == 0 then
      errors.raise("kernel: expected %d inputs, got %d", expected, input_count)
    end
    return shape, check.choice("kernel: the dtype", attributes.dtype, { "float32", "int32" })
  end,
  dense = true,
  final = true,
  lower = function(schedule, value, target, ...)
    local attributes, bind = value.attributes, {}
    local function allocate(count) return schedule:allocate({ math.max(count, 1) }, value.dtype) end
    local outputs = attributes.counts and list.map(attributes.counts, allocate) or { target.view }
    for index, view in ipairs(list.join({ ... }, outputs)) do
      bind[attributes.names[index]] = map.dense(schedule, view).slot
    end
    for _, output in ipairs(outputs) do
      map.clear(schedule, output)
    end
    if not list.find(attributes.groups, 0) then
      local source, groups, uniforms = attributes.source, attributes.groups, attributes.uniforms
      schedule:add { kernel = "custom", source = source, groups = groups, uniforms = uniforms, bind = bind }
    end
    local first = 0
    for index, count in ipairs(attributes.counts or {}) do
      if count > 0 then map.copy(schedule, outputs[index], views.slice(target.view, { first }, { 1 }, { count })) end
      first = first + count
    end
  end,
  saved = {},
})

registry.define("float_from_bits", {
  infer = function(_, words)
    check.choice("float_from_bits: the dtype", words.dtype, { "int32" })
    return words.shape, "float32"
  end,
  glsl = function() return { text = "intBitsToFloat(a)", dtype = "int32" } end,
  saved = { inputs = 1, attributes = {} },
})

return custom
