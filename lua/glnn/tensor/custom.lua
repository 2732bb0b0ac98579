-- Operators written in GLSL by the user.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local contexts = require "glnn.device.contexts"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local opaque = require "glnn.sizes.opaque"
local promotion = require "glnn.tensor.promotion"
local shader_interface = require "glnn.tensor.shader_interface"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tracing = require "glnn.tensor.tracing"

local operators = lazy.require "glnn.ops.custom"
local programs = lazy.require "glnn.device.programs"
local template = lazy.require "glnn.kernels.template"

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

---GLSL ES never converts an integer by itself, so `x * 2` has to become `x * 2.0`.
---@param expression string
---@return string
local function with_float_literals(expression)
  local function promote(position, token)
    local is_exponent = expression:sub(1, position - 1):find "%f[%w_.][%d.]+[eE][+-]$"
    return token:find "^%d+$" and not is_exponent and token .. ".0" or token
  end
  return (expression:gsub("()([%w_.]+)", promote))
end

---Compiles an expression alone, so that a mistake is reported as the user wrote it, and not within a fused kernel.
---@param context glnn.Context
---@param expression string
---@param names string[]
---@return string? complaint
local function complaint_about(context, expression, names)
  local source = template.render("common/prelude", { group_size = 1, texture_width = 1 })
    .. operators.functions { expression = expression, names = names }
    .. "void main() {}\n"
  local succeeded, problem = pcall(programs.get, context, source)
  if succeeded then return nil end
  -- The driver's log follows the first line.
  local log = errors.is_refusal(problem) and errors.inspect(problem).text:match "\n([^\n]*)" or errors.rethrow(problem)
  return log:match "%d%)? ?: error:? (.*)" or log:match "^ERROR: [%d:]+ (.*)" or log
end

---@param context glnn.Context
---@param expression string
---@param names string[]
---@return string # as it compiles
local function accepted(context, expression, names)
  local complaint = complaint_about(context, expression, names)
  if not complaint then return expression end
  local promoted = with_float_literals(expression)
  if promoted ~= expression then complaint = complaint_about(context, promoted, names) end
  if not complaint then return promoted end
  local message = "elementwise: '%s' does not compile: %s (it is GLSL, with the floats %s)"
  return errors.raise(message, expression, complaint, table.concat(names, ", "))
end

---@class glnn.ElementwiseOptions
---@field inputs? string[] # the names of the tensors; `{ "x" }` by default
---@field uniforms? table<string, number> # named numbers, which a table after a call's inputs may change

---Makes an operator from a GLSL expression of floats, which it applies to each element, with broadcasting.
---@param expression string # such as "x / (1 + exp(-x))"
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
  local compiled = nil
  operators.check_expression(expression)

  return opaque.accepting(function(...)
    local operands, changes = arguments("elementwise", inputs, ...)
    local dtype = dtypes.floating(promotion.common_dtype("elementwise", operands, 1, #inputs))
    local numbers = merged(defaults, check.options("elementwise", changes, uniforms))
    for _, name in ipairs(uniforms) do
      operands[#operands + 1] = check.type("elementwise: uniform " .. name, numbers[name], "number")
    end
    compiled = compiled or accepted(context_of(operands), expression, names)
    local tensors = list.map(names, function(_, index)
      local tensor = promotion.as_tensor(operands[index], "float32")
      return promotion.cast(tensor, dtypes.floating(tensor.dtype))
    end)
    return tracing.apply("custom_elementwise", tensors, { expression = compiled, names = names, dtype = dtype })
  end)
end

---@param data any
---@return any # without the metatables of shapes, and safe from later changes
local function plain_copy(data)
  data = opaque.unwrap(data)
  if type(data) ~= "table" or sizes.is_open(data) then return sizes.fix(data) end
  local copy = {}
  for key, value in pairs(data) do
    copy[key] = plain_copy(value)
  end
  return copy
end

---A whole compute shader over dense buffers of `float`, or of `int` where a tensor holds integers. A buffer may be
---longer than its tensor, so pass sizes as uniforms. Each function is given the inputs' shapes and, once they are
---known, the results'.
---@class glnn.ShaderOptions
---@field source string # GLSL ES 3.10
---@field inputs string[] # the names of the inputs' buffer blocks, which are readonly
---@field output? string # the name of the result's block, which starts as zeros
---@field outputs? string[] # instead, for several results
---@field shape? integer[]|integer[][]|fun(...: integer[]): integer[], ... # for all results, or each; the first input's
---@field dtype? "float32"|"int32"|("float32"|"int32")[] # for all results, or each; float32 by default
---@field groups? integer[]|fun(...: integer[]): integer[] # by default enough, along x, for each element of the first
---@field uniforms? table|fun(...: integer[]): table # a table after a call's inputs may change them

---@generic T
---@param what string
---@param given T[] # one for all the outputs, or one for each
---@param count integer
---@return T[]
local function for_each_output(what, given, count)
  if #given ~= 1 and #given ~= count then errors.raise("kernel: %d outputs, but %d %ss", count, #given, what) end
  return #given == 1 and list.filled(count, given[1]) or given
end

---@param options glnn.ShaderOptions
---@param input_shapes integer[][]
---@param count integer
---@return integer[][]
local function result_shapes(options, input_shapes, count)
  local rule = options.shape or input_shapes[1]
  ---@type any[]
  local given = type(rule) == "function" and { rule(list.unpack(plain_copy(input_shapes))) } or { rule }
  if type(check.type("kernel: shape", given[1], "table")[1]) == "table" then given = given[1] end
  if count == 1 then given = { given[1] } end
  return list.map(for_each_output("shape", given, count), function(shape) return shapes.check("kernel", shape) end)
end

---An operator has one result, so several are its 32-bit words end to end, which are then cut apart.
---@param tensors glnn.Tensor[]
---@param attributes table
---@param results integer[][]
---@param result_dtypes glnn.Dtype[]
---@return glnn.Tensor ...
local function apply_for_several(tensors, attributes, results, result_dtypes)
  local counts, total = {}, 0
  for index, shape in ipairs(results) do
    counts[index] = shapes.count(shape)
    total = total + counts[index]
  end
  local words =
    tracing.apply("custom_kernel", tensors, merged(attributes, { shape = { total }, dtype = "int32", counts = counts }))
  local parts, first = {}, 0
  for index, shape in ipairs(results) do
    local part = tracing.apply("slice", { words }, { first = { first }, step = { 1 }, shape = { counts[index] } })
    if result_dtypes[index] == "float32" then part = tracing.apply("float_from_bits", { part }) end
    parts[index] = tracing.apply("reshape", { part }, { shape = shape })
    first = first + counts[index]
  end
  return list.unpack(parts)
end

---Makes an operator from a whole compute shader.
---@param options glnn.ShaderOptions
---@return fun(...: glnn.Tensor|table): glnn.Tensor, ...
function custom.kernel(options)
  local known = { "source", "inputs", "output", "outputs", "shape", "dtype", "groups", "uniforms" }
  options = merged(check.options("kernel", options, known), {})
  if options.output and options.outputs then errors.raise("kernel: give output or outputs, not both") end
  local source = check.type("kernel: source", options.source, "string")
  local inputs = list.slice(check.type("kernel: inputs", options.inputs, "table"))
  local outputs = options.outputs or options.output
  outputs = type(outputs) == "table" and outputs or { check.type("kernel: output", outputs, "string") }
  if #inputs == 0 or #outputs == 0 then errors.raise("kernel: inputs and outputs must each list at least one name") end
  local names = operators.check_names("kernel", list.join(inputs, outputs))
  local output_count = #outputs
  local given_dtypes = type(options.dtype) == "table" and options.dtype or { options.dtype or "float32" }
  local result_dtypes = list.map(
    for_each_output("dtype", given_dtypes, output_count),
    function(dtype) return check.choice("kernel: dtype", dtype, { "float32", "int32" }) end
  )

  local function resolve(name, all_shapes, default)
    local rule = options[name] or default
    if type(rule) == "function" then rule = rule(list.unpack(plain_copy(all_shapes))) end
    return plain_copy(check.type("kernel: " .. name, rule, "table"))
  end

  return opaque.accepting(function(...)
    local tensors, changes = arguments("kernel", inputs, ...)
    local input_dtypes = list.map(inputs, function(_, index) return class.value(tensors[index], "kernel").dtype end)
    local input_shapes = list.map(tensors, function(tensor) return plain_copy(tensor.shape) end)
    local results = result_shapes(options, input_shapes, output_count)
    local reflection = programs.get(context_of(tensors), source).reflection
    local all_shapes = list.join(input_shapes, results)
    local attributes = {
      source = source,
      names = names,
      shape = results[1],
      dtype = result_dtypes[1],
      groups = resolve("groups", all_shapes, { shapes.pieces(shapes.count(results[1]), reflection.group_size[1]) }),
      uniforms = merged(resolve("uniforms", all_shapes, {}), plain_copy(changes)),
    }
    operators.check_launch(attributes)
    shader_interface.check(reflection, attributes, list.join(input_dtypes, result_dtypes), #inputs)
    if output_count > 1 then return apply_for_several(tensors, attributes, results, result_dtypes) end
    return tracing.apply("custom_kernel", tensors, attributes)
  end)
end

return custom
