-- Operators written in GLSL by the user.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local contexts = require "glnn.device.contexts"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local operators = require "glnn.ops.custom"
local programs = require "glnn.device.programs"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local template = require "glnn.kernels.template"
local tracing = require "glnn.tensor.tracing"

local custom = {}

---@param operands glnn.Operand[]
---@return glnn.Context
local function context_of(operands)
  for _, operand in ipairs(operands) do
    local context = class.unwrap(operand) and class.value(operand).context
    if context then return context end
  end
  local scope = tracing.scope()
  return scope and scope.context or contexts.default()
end

---Parts a call's arguments into one operand for each name, and the table of uniforms that may follow them.
---@param what string
---@param names string[]
---@param ... any
---@return glnn.Operand[] operands
---@return table uniforms
local function arguments(what, names, ...)
  local operands, count = { ... }, select("#", ...)
  local has_uniforms = count == #names + 1 and type(operands[count]) == "table"
  if count ~= #names and not has_uniforms then
    errors.raise("%s: expected %d inputs (%s), got %d", what, #names, table.concat(names, ", "), count)
  end
  return operands, has_uniforms and table.remove(operands) or {}
end

---@param defaults table
---@param changes table
---@return table
local function merged(defaults, changes)
  local result = {}
  for _, values in ipairs { defaults, changes } do
    for name, value in pairs(values) do
      result[name] = value
    end
  end
  return result
end

---Compiles the expression alone, so that a mistake is reported as the user wrote it, and not within a fused kernel.
---@param context glnn.Context
---@param source string
---@param expression string
local function check_compiles(context, source, expression)
  local succeeded, problem = pcall(programs.get, context, source)
  if succeeded then return end
  local log = tostring(problem):match("does not compile[^\n]*\n(.*)") or error(problem, 0)
  errors.raise("elementwise: '%s' does not compile\n%s", expression, log)
end

---@class glnn.ElementwiseOptions
---@field inputs? string[] # the names of the tensors; `{ "x" }` by default
---@field uniforms? table<string, number> # named numbers, which a table after a call's inputs may change

---Makes an operator from a GLSL expression of floats, which it applies to each element, with broadcasting.
---@param expression string # such as "x / (1.0 + exp(-x))"
---@param options? glnn.ElementwiseOptions
---@return fun(...: glnn.Operand|table<string, number>): glnn.Tensor
function custom.elementwise(expression, options)
  options = check.options("elementwise", options, { "inputs", "uniforms" })
  local inputs = list.slice(operators.check_names("elementwise", options.inputs or { "x" }))
  if #inputs == 0 then errors.raise("elementwise: inputs must list at least one name") end
  local defaults = merged(check.type("elementwise: uniforms", options.uniforms or {}, "table"), {})
  for name, number in pairs(defaults) do
    check.type("elementwise: uniform " .. check.type("elementwise: a uniform's name", name, "string"), number, "number")
  end
  local uniforms = list.keys(defaults)
  local names = operators.check_names("elementwise", list.join(inputs, uniforms))
  local alone = template.render("common/prelude", { group_size = 1, texture_width = 1 })
    .. operators.functions { expression = operators.check_expression(expression), names = names }
    .. "void main() {}\n"

  return function(...)
    local operands, changes = arguments("elementwise", inputs, ...)
    local dtype = dtypes.floating(promotion.common_dtype("elementwise", operands, 1, #inputs))
    local numbers = merged(defaults, check.options("elementwise", changes, uniforms))
    for _, name in ipairs(uniforms) do
      operands[#operands + 1] = check.type("elementwise: uniform " .. name, numbers[name], "number")
    end
    check_compiles(context_of(operands), alone, expression)
    local tensors = list.map(names, function(_, index)
      local tensor = promotion.as_tensor(operands[index], "float32")
      return promotion.cast(tensor, dtypes.floating(tensor.dtype))
    end)
    return tracing.apply("custom_elementwise", tensors, { expression = expression, names = names, dtype = dtype })
  end
end

---Refuses a shader whose blocks and uniforms are not those that the kernel gives it.
---@param reflection table
---@param attributes table
local function check_interface(reflection, attributes)
  local names = attributes.names
  for name, resource in pairs(reflection.resources) do
    local index = resource.kind == "storage" and list.find(names, name)
    if not index then
      errors.raise("kernel: the shader uses '%s', which is not an input's or the output's block", name)
    end
    if index < #names and resource.access ~= "read" then errors.raise("kernel: declare input '%s' readonly", name) end
  end
  for name in pairs(reflection.uniforms) do
    if attributes.uniforms[name] == nil then errors.raise("kernel: uniform '%s' has no value", name) end
  end
  -- A driver drops what the shader declares but does not use, so only the source can tell a misspelt name.
  for _, name in ipairs(list.join(names, list.keys(attributes.uniforms))) do
    if not attributes.source:find("%f[%w_]" .. name:match("^[%w_]*") .. "%f[^%w_]") then
      errors.raise("kernel: the shader has no '%s'", name)
    end
  end
end

---@param data any
---@return any # without the metatables of shapes, and safe from later changes
local function plain_copy(data)
  if type(data) ~= "table" then return data end
  local copy = {}
  for key, value in pairs(data) do
    copy[key] = plain_copy(value)
  end
  return copy
end

---A whole compute shader over dense buffers of `float`, or of `int` where a tensor holds integers. A buffer may be
---longer than its tensor, so pass sizes as uniforms. Each function is given the inputs' shapes and, once it is known,
---the result's.
---@class glnn.ShaderOptions
---@field source string # GLSL ES 3.10
---@field inputs string[] # the names of the inputs' buffer blocks, which are readonly
---@field output string # the name of the result's block, which starts as zeros
---@field shape? integer[]|fun(...: integer[]): integer[] # of the result; by default that of the first input
---@field dtype? "float32"|"int32" # of the result; float32 by default
---@field groups? integer[]|fun(...: integer[]): integer[] # by default enough, along x, for one invocation an element
---@field uniforms? table|fun(...: integer[]): table # a table after a call's inputs may change them

---Makes an operator from a whole compute shader.
---@param options glnn.ShaderOptions
---@return fun(...: glnn.Tensor|table): glnn.Tensor
function custom.kernel(options)
  local known = { "source", "inputs", "output", "shape", "dtype", "groups", "uniforms" }
  options = merged(check.options("kernel", options, known), {})
  local source = check.type("kernel: source", options.source, "string")
  local inputs = list.slice(check.type("kernel: inputs", options.inputs, "table"))
  local names = list.join(inputs, { check.type("kernel: output", options.output, "string") })
  local dtype = check.choice("kernel: dtype", options.dtype or "float32", { "float32", "int32" })
  if #operators.check_names("kernel", names) == 1 then errors.raise("kernel: inputs must list at least one name") end

  local function resolve(name, sizes, default)
    local rule = options[name] or default
    if type(rule) == "function" then rule = rule(list.unpack(plain_copy(sizes))) end
    return plain_copy(check.type("kernel: " .. name, rule, "table"))
  end

  return function(...)
    local tensors, changes = arguments("kernel", inputs, ...)
    local sizes = list.map(
      inputs,
      function(_, index) return class.value(tensors[index], "kernel") and tensors[index].shape end
    )
    local shape = shapes.check("kernel", resolve("shape", sizes, sizes[1]))
    local reflection = programs.get(context_of(tensors), source).reflection
    table.insert(sizes, shape)
    local attributes = {
      source = source,
      names = names,
      shape = shape,
      dtype = dtype,
      groups = resolve("groups", sizes, { shapes.pieces(shapes.count(shape), reflection.group_size[1]) }),
      uniforms = merged(resolve("uniforms", sizes, {}), plain_copy(changes)),
    }
    operators.check_kernel(attributes, #inputs)
    check_interface(reflection, attributes)
    return tracing.apply("custom_kernel", tensors, attributes)
  end
end

return custom
