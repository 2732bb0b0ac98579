-- Decides where each group's result goes: in a slot of what format and packing, or straight into an output or a
-- concatenation.
local dtypes = require "glnn.base.dtypes"
local graph = require "glnn.compile.graph"
local grids = require "glnn.compile.passes.grids"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local precision = require "glnn.compile.passes.precision"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local placement = {}

---@param value glnn.Value
---@return integer
local function channels(value) return value.shape[#value.shape] or 1 end

---What the readers of each value would like: true for whole slices, false for elements in order.
---@param groups glnn.Group[]
---@return table<glnn.Value, boolean>
local function find_wishes(groups)
  local wishes = {}
  for _, group in ipairs(groups) do
    local root = group.root or group.result
    for _, input in ipairs(root.inputs) do
      if root.operator.packed then
        wishes[input] = true
      elseif ops.is(root, "reshape") and channels(root) ~= channels(input) then
        wishes[input] = wishes[input] or false
      end
    end
  end
  return wishes
end

---Whether a concatenation's parts each start at a whole slice.
---@param value glnn.Value
---@return boolean
local function joins_slices(value)
  local function is_whole(part, index) return index == #value.inputs or sizes.is_multiple(channels(part), 4) end
  return value.attributes.axis < #value.shape or list.all(value.inputs, is_whole)
end

---@param schedule glnn.Schedule
---@param group glnn.Group
---@param wish? boolean
---@return boolean
local function should_pack(schedule, group, wish)
  local root, value = group.root, group.result
  if root and root.operator.packed then return true end
  if not schedule.packs or not dtypes.is_float(value.dtype) then return false end
  if root and (root.operator.dense or root.operator.in_place or ops.is(root, "concat") and not joins_slices(root)) then
    return false
  end
  if wish or sizes.is_multiple(channels(value), 4) then return true end
  return wish == nil
    and (sizes.estimate(channels(value)) >= 3 or sizes.estimate(shapes.count(value.shape)) <= ops.SMALL)
end

---@param group glnn.Group
---@param view glnn.View
---@return boolean
local function can_write(group, view)
  local operator = group.root and group.root.operator or {}
  if operator.in_place then return view.slot.kind == "buffer" and views.is_dense(view) end
  if operator.dense then
    return view.slot.kind == "buffer"
      and views.is_dense(view)
      and view.slot.format == dtypes.computed(group.result.dtype)
  end
  if ops.is(group.result, "concat") and view.slot.kind == "texture" then return joins_slices(group.result) end
  return not operator.packed or views.takes_slices(view)
end

---@class glnn.Placement
---@field home table<glnn.Value, glnn.View> # where a kernel writes each result that is not a view
---@field wanted table<glnn.Value, glnn.View> # where a result must end up, by a copy if it is not already there
---@field halves table<glnn.Value, boolean>
---@field exact table<glnn.Group, boolean> # their weights and inputs must stay in fp32 too

---@param schedule glnn.Schedule
---@param groups glnn.Group[]
---@param uses table<glnn.Value, integer>
---@param wanted table<glnn.Value, glnn.View> # of the outputs
---@param keeps? fun(group: glnn.Group): boolean # which groups stay in fp32; nil for all
---@return glnn.Placement
function placement.decide(schedule, groups, uses, wanted, keeps)
  local halves, exact = {}, {}
  if keeps then
    halves, exact = precision.decide(groups, keeps)
  end
  local wishes, home = find_wishes(groups), {}

  local function offer(value, view)
    if view and uses[value] == 1 and graph.is_computed(value) then wanted[value] = view end
  end

  local function offer_parts(value, view)
    local axis, first = value.attributes.axis, 0
    for _, part in ipairs(value.inputs) do
      offer(part, views.part(view, axis, first, part.shape[axis]))
      first = first + part.shape[axis]
    end
  end

  for index = #groups, 1, -1 do
    local group = groups[index]
    local value, view = group.result, wanted[group.result]
    if not (value.operator.restride or value.operator.tabulated or value.operator.region) then
      if not view or not can_write(group, view) then
        local packed = should_pack(schedule, group, wishes[value])
        local format = packed and halves[value] and "float16" or dtypes.computed(value.dtype)
        local grid = packed and schedule.profile.byte_activations and grids.of_bytes(value)
        view = grid and schedule:allocate_grid(value.shape, grid) or schedule:allocate(value.shape, format, packed)
      end
      home[value] = view
      if ops.is(value, "concat") then offer_parts(value, view) end
    elseif view and ops.is(value, "reshape") and view.slot.kind == "buffer" then
      offer(value.inputs[1], views.reshape(view, value.inputs[1].shape))
    end
  end
  return { home = home, wanted = wanted, halves = halves, exact = exact }
end

return placement
