-- Element-wise work and copies, over any strided views.
local dtypes = require "glnn.base.dtypes"
local faults = require "glnn.kernels.faults"
local list = require "glnn.base.list"
local transpose = require "glnn.kernels.transpose"
local views = require "glnn.kernels.views"

local map = {}

---The fewest axes that address all the views, so that rows are long and need little index arithmetic.
---@param result glnn.View
---@param operands glnn.View[]
---@return integer[]
local function merged_shape(result, operands)
  local all, rank = list.join({ result }, operands), #result.shape
  local shape, inner = { views.channels(result) }, rank
  for axis = rank - 1, 1, -1 do
    local size = result.shape[axis]
    local function continues(view) return view.strides[axis] == view.strides[inner] * shape[1] end
    if shape[1] == 1 and not result.slot.packed then
      shape[1], inner = size, axis
    elseif size == 1 or shape[1] ~= 1 and list.all(all, continues) then
      shape[1] = shape[1] * size
    else
      table.insert(shape, 1, size)
      inner = axis
    end
  end
  return shape
end

---The same views with those axes.
---@param result glnn.View
---@param operands glnn.View[]
---@return glnn.View result
---@return glnn.View[] operands
function map.merge_axes(result, operands)
  local shape = merged_shape(result, operands)
  local function merge(view) return assert(views.reshape(view, shape)) end
  local merged = merge(result)
  merged.padded = result.padded
  return merged, list.map(operands, merge)
end

---The least that ES 3.1 gives a compute shader.
local MOST_SAMPLERS = 16

---@param schedule glnn.Schedule
---@param operands glnn.View[]
---@return boolean
local function can_bind(schedule, operands)
  local function is_sampled(view) return view.slot.kind == "texture" and view.slot.role == "constant" end
  local sampled = #list.filter(operands, is_sampled)
  return sampled <= MOST_SAMPLERS and #operands - sampled < schedule:most_bindings()
end

---Only a custom operator has more operands than there are bindings. They are floats, and are copied into one buffer.
---@param schedule glnn.Schedule
---@param launch glnn.Launch
local function stack_operands(schedule, launch)
  local epilogue, shape = assert(launch.target.epilogue), launch.target.view.shape
  local stack = schedule:allocate(list.join({ #epilogue.operands }, shape), "float32")
  local loads = list.map(epilogue.operands, function(operand, index)
    map.copy(schedule, operand, assert(views.reshape(views.part(stack, 1, index - 1, 1), shape)))
    return ("#define load_operand%d(row, slice) load_stack(%d * stack_rows + row, slice)\n"):format(index, index - 1)
  end)
  launch.reads, launch.uniforms.stack_rows = { stack = stack }, views.rows(launch.target.view)
  epilogue.declarations = "uniform int stack_rows;\n" .. table.concat(loads) .. epilogue.declarations
  epilogue.operands = {}
end

---Runs an epilogue with no kernel before it.
---@param schedule glnn.Schedule
---@param result glnn.View
---@param epilogue glnn.Epilogue
function map.run(schedule, result, epilogue)
  local merged, operands = map.merge_axes(result, epilogue.operands)
  local launch = {
    kernel = "map",
    invocations = views.rows(merged) * views.slices(merged),
    uniforms = { slices = views.slices(merged) },
    target = {
      view = merged,
      epilogue = {
        code = epilogue.code,
        declarations = epilogue.declarations,
        operands = operands,
        scalars = epilogue.scalars,
        can_fault = epilogue.can_fault,
      },
    },
    light = true,
  }
  if not can_bind(schedule, epilogue.operands) then
    stack_operands(schedule, launch)
  elseif #epilogue.operands + (faults.are_possible(launch) and 3 or 2) <= schedule:most_bindings() then
    transpose.apply(launch)
  end
  local is_plain = launch.kernel == "map" and not launch.reads
  launch.mapping = is_plain and { result = result, epilogue = epilogue } or nil
  schedule:launch(launch)
end

---@param schedule glnn.Schedule
---@param result glnn.View
function map.clear(schedule, result)
  local vector = dtypes.is_float(result.slot.format) and "vec4" or "ivec4"
  local code = ("  %s result = %s(0);\n"):format(vector, vector)
  map.run(schedule, result, { code = code, declarations = "", operands = {}, scalars = {} })
end

---The epilogue that gives a view's elements as they are.
---@param source glnn.View
---@return glnn.Epilogue
function map.copying(source)
  local vector = dtypes.is_float(source.slot.format) and "vec4" or "ivec4"
  local code = ("  %s result = load_operand1(row, slice);\n"):format(vector)
  return { code = code, declarations = "", operands = { source }, scalars = {} }
end

---@param schedule glnn.Schedule
---@param source glnn.View
---@param result glnn.View
---@return glnn.View result
function map.copy(schedule, source, result)
  map.run(schedule, result, map.copying(source))
  return result
end

---The view itself if it is a buffer of 32-bit elements in order, or else such a copy.
---@param schedule glnn.Schedule
---@param view glnn.View
---@return glnn.View
function map.dense(schedule, view)
  local format = dtypes.computed(view.slot.format)
  local is_words = view.slot.kind == "buffer" and view.slot.format == format and not view.slot.grid
  if is_words and views.is_dense(view) then return view end
  return map.copy(schedule, view, schedule:allocate(view.shape, format))
end

return map
