-- Writes a group's element-wise operators as GLSL.
local accessors = require "glnn.kernels.accessors"
local list = require "glnn.base.list"
local pointwise = require "glnn.ops.pointwise"
local registry = require "glnn.ops.registry"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local epilogue = {}

---@param value glnn.Value
---@param group glnn.Group
---@param found table<glnn.Value, boolean>
---@return table<glnn.Value, boolean> found # what the group computes it from, with itself
local function find_sources(value, group, found)
  if found[value] or value.constant then return found end
  found[value] = true
  for _, input in ipairs(list.find(group.members, value) and value.inputs or {}) do
    find_sources(input, group, found)
  end
  return found
end

---Whether a group computes two values from a common one.
---@param first glnn.Value
---@param second glnn.Value
---@param group glnn.Group
---@return boolean
local function are_related(first, second, group)
  local sources = find_sources(first, group, {})
  for source in pairs(find_sources(second, group, {})) do
    if sources[source] then return true end
  end
  return false
end

---Each operator gets a block of its own, in which its inputs are a, b, c, ...
---@param group glnn.Group
---@param operand fun(value: glnn.Value): glnn.View|glnn.Size|number # a constant of one element is a number
---@return glnn.Epilogue?
function epilogue.write(group, operand)
  if #group.members == 0 then return nil end
  local lines, declarations, operands, scalars = {}, {}, {}, {}
  local variables = { [group.root or false] = "value" }

  local function refer(value)
    if variables[value] then return variables[value] end
    local source = operand(value)
    if type(source) == "number" or sizes.is_open(source) then
      -- Equal scalars are not merged, so that layers with different numbers share a program.
      scalars[#scalars + 1] = { dtype = value.dtype, number = source }
      return ("scalar%d"):format(#scalars)
    end
    operands[#operands + 1] = views.broadcast(source --[[@as glnn.View]], group.result.shape)
    local name = ("operand%d"):format(#operands)
    lines[#lines + 1] = ("  %s %s = load_%s(row, slice);\n"):format(accessors.types(value.dtype), name, name)
    variables[value] = name
    return name
  end

  for index, member in ipairs(group.members) do
    local expression = member.operator.glsl(member)
    local computed, stored = accessors.types(expression.dtype), accessors.types(member.dtype)
    local could_cancel = expression.cancels and are_related(member.inputs[1], member.inputs[2], group)
    local arguments = list.map(member.inputs, function(input, position)
      local source, check = refer(input), expression.checks and expression.checks[position]
      if check then source = ("%s(%s(%s), RESULT_LANES)"):format(check, accessors.types(input.dtype), source) end
      source = ("%s(%s)"):format(computed, source)
      if could_cancel and position == 2 then source = ("opaque(%s)"):format(source) end
      return ("%s = %s"):format(pointwise.argument_name(position), source)
    end)
    local name = member == group.result and "result" or ("step%d"):format(index)
    local block = "  %s %s; { %s %s; %s = %s(%s); }\n"
    lines[#lines + 1] =
      block:format(stored, name, computed, table.concat(arguments, ", "), name, stored, expression.text)
    variables[member] = name
    if not list.find(declarations, expression.declarations) then
      declarations[#declarations + 1] = expression.declarations
    end
  end
  return {
    code = table.concat(lines),
    declarations = table.concat(declarations),
    operands = operands,
    scalars = scalars,
    can_fault = list.any(group.members, registry.can_fault),
  }
end

return epilogue
