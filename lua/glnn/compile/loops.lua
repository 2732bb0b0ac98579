-- Lowers a loop: its body once, with steps whose offsets are linear in the turn.
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local map = require "glnn.kernels.map"
local shapes = require "glnn.base.shapes"
local views = require "glnn.kernels.views"

---@param schedule glnn.Schedule
---@param shape glnn.Size[]
---@param dtype glnn.Dtype
---@return glnn.View
local function allocate(schedule, shape, dtype)
  return schedule:allocate(shape, dtypes.computed(dtype), dtypes.is_float(dtype) and #shape > 1)
end

---One place along the first axis, which the result lacks.
---@param view glnn.View
---@param place glnn.Size # from 0
---@return glnn.View
local function item_of(view, place)
  local item = views.part(view, 1, place, 1)
  item.shape, item.strides = list.slice(view.shape, 2), list.slice(view.strides, 2)
  item.padded = view.padded and #item.shape > 0
  return item
end

---@param steps glnn.Step[]
---@param slot glnn.Slot
---@return integer? first # of the steps that use it
---@return integer? last
local function uses_of(steps, slot)
  local first, last
  for index, step in ipairs(steps) do
    for _, bound in pairs(step.bind) do
      if bound == slot then
        first, last = first or index, index
      end
    end
  end
  return first, last
end

---Has a carried value's kernel write over its last value, where nothing reads that any more. This saves a copy.
---@param steps glnn.Step[]
---@param fresh glnn.View # made in the body
---@param carried glnn.View
---@return boolean
local function write_over(steps, fresh, carried)
  local slot, kept = fresh.slot, carried.slot
  local is_alike = slot.kind == kept.kind and slot.format == kept.format and slot.elements == kept.elements
  local is_whole = fresh.offset == 0 and list.equal(fresh.strides, carried.strides)
  local written, last_read = uses_of(steps, slot), select(2, uses_of(steps, kept))
  if not (is_alike and is_whole and written and written > (last_read or 0)) then return false end
  for _, step in ipairs(steps) do
    for name, bound in pairs(step.bind) do
      if bound == slot then step.bind[name] = kept end
    end
  end
  return true
end

---Ends a turn, by making each carried value the body's new one.
---@param inner glnn.Lowering
---@param outputs glnn.Value[]
---@param carried glnn.View[]
local function carry(inner, outputs, carried)
  local schedule, sources = inner.schedule, {}
  for number, view in ipairs(carried) do
    local source = inner:view(outputs[number])
    -- Carried values may swap places, so none is overwritten before all are read.
    local is_old = list.any(carried, function(other) return other.slot == source.slot end)
    local is_moved = is_old and source ~= view
    sources[number] = is_moved and map.copy(schedule, source, allocate(schedule, view.shape, outputs[number].dtype))
      or source
  end
  for number, view in ipairs(carried) do
    local source = sources[number]
    local is_shared = #list.filter(sources, function(other) return other.slot == source.slot end) > 1
    local home = inner.places.home[outputs[number]]
    local may_move = home == source and not is_shared and not inner.places.wanted[outputs[number]]
    if source ~= view and not (may_move and write_over(schedule.steps, source, view)) then
      map.copy(schedule, source, view)
    end
  end
end

---@param outer glnn.Lowering
---@param value glnn.Value # the loop
---@return glnn.View[] # of its results
return function(outer, value)
  local attributes, schedule, layer = value.attributes, outer.schedule, outer.schedule.layer
  local body, count =
    attributes.body, --[[@as glnn.Region]]
    attributes.count
  local loop = { count = count, index = schedule.symbols:add_index(), outer = schedule.loop }
  local place = attributes.reverse and count - 1 - loop.index or loop.index
  local body_inputs = list.join(body.carried, body.items, body.captured)
  local outputs = outer.services.optimise(body.outputs, body_inputs, outer.schedule.profile)

  local inner, results, wanted = outer:nested(loop), {}, {}
  inner.scalars[body.index] = place
  for number, placeholder in ipairs(body.carried) do
    results[number] = allocate(schedule, placeholder.shape, placeholder.dtype)
    inner.view_of[placeholder] = results[number]
    if shapes.count(placeholder.shape) ~= 0 then
      map.copy(schedule, outer:view(value.inputs[number]), results[number])
    end
  end
  for number, placeholder in ipairs(body.items) do
    inner.view_of[placeholder] = item_of(outer:view(value.inputs[#body.carried + number]), place)
  end
  for number, placeholder in ipairs(body.captured) do
    inner.captured[placeholder] = value.inputs[#body.carried + #body.items + number]
  end
  local carried = list.slice(results)
  for number = #carried + 1, #outputs do
    local output = outputs[number]
    local packs = dtypes.is_float(output.dtype) and #output.shape > 0
    results[number] = schedule:allocate(list.join({ count }, output.shape), dtypes.computed(output.dtype), packs)
    wanted[number] = item_of(results[number], place)
  end

  inner:lower_graph(outputs, wanted)
  inner.schedule.layer = layer
  carry(inner, outputs, carried)
  list.append(schedule.steps, inner.schedule.steps)
  return results
end
