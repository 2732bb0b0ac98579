-- Computes a constant matrix some rows at a time, so that the host never holds all of it, nor of the steps towards it.
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"
local shapes = require "glnn.base.shapes"

local rows = {}

local record = registry.record

---What is deeper than this in an expression is computed whole.
local DEEPEST = 32

---The axis that a reshape makes `axis` of, if it leaves that one as it is.
---@param value glnn.Value
---@param axis integer
---@return integer?
local function unreshaped(value, axis)
  local before, source = shapes.count(value.shape, 1, axis - 1), value.inputs[1].shape
  for index, size in ipairs(source) do
    if size == value.shape[axis] and shapes.count(source, 1, index - 1) == before then return index end
  end
end

---For each input, the axis that runs with the result's; false where the input is broadcast over it.
---@param value glnn.Value
---@param axis integer
---@return (integer|false)[]? # nil if a run of the result needs more than that run of the inputs
local function input_axes(value, axis)
  local name, attributes = value.operator.name, value.attributes
  if name == "expand" or value.operator.glsl then
    return list.map(value.inputs, function(input)
      local own = axis - #value.shape + #input.shape
      return input.shape[own] == value.shape[axis] and own
    end)
  elseif name == "permute" then
    return { attributes.order[axis] }
  elseif name == "reshape" then
    return unreshaped(value, axis) and { unreshaped(value, axis) }
  elseif name == "slice" and attributes.first[axis] == 0 and attributes.step[axis] == 1 then
    return { axis }
  elseif name == "concat" and attributes.axis ~= axis then
    return list.filled(#value.inputs, axis)
  end
end

---@param root glnn.Value
---@param evaluate glnn.Evaluate
---@return glnn.RowReader<glnn.Array>
function rows.open(root, evaluate)
  local computed = {}
  local function whole(value)
    computed[value] = computed[value] or registry.constant(evaluate(value))
    return computed[value]
  end

  return function(first, count)
    local made = {}
    local function run_of(value, axis, depth)
      if not axis then return whole(value) end
      made[value] = made[value] or {}
      if made[value][axis] then return made[value][axis] end
      local shape = list.with(value.shape, axis, count)
      local axes = not value.array and depth < DEEPEST and input_axes(value, axis)
      if axes then
        local attributes = list.copy(value.attributes)
        attributes.shape = attributes.shape and shape
        local inputs = list.map(value.inputs, function(input, index) return run_of(input, axes[index], depth + 1) end)
        made[value][axis] = record(value.operator.name, inputs, attributes)
      else
        local starts = list.with(list.filled(#shape, 0), axis, first)
        local cut = { first = starts, step = list.filled(#shape, 1), shape = shape }
        made[value][axis] = record("slice", { whole(value) }, cut)
      end
      return made[value][axis]
    end
    return evaluate(run_of(root, 1, 0))
  end
end

return rows
