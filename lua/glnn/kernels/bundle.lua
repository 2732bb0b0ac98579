-- Several element-wise maps in one dispatch. Each may write a part of a tensor at a position that the device holds.
local accessors = require "glnn.kernels.accessors"
local faults = require "glnn.kernels.faults"
local list = require "glnn.base.list"
local map = require "glnn.kernels.map"
local sizes = require "glnn.sizes"
local template = require "glnn.kernels.template"
local views = require "glnn.kernels.views"

local bundle = {}

---Where a part of a whole is. Its view has a `place_stride`, and is that of the first place.
---@class glnn.Placing
---@field position glnn.View # a scalar that counts from 1
---@field part_places glnn.Size
---@field whole_places glnn.Size
---@field is_in_place? boolean # what it overwrites must be kept in a journal
---@field is_unchecked? boolean # a journal's own copies report no fault

---A division of short rows by their root mean square, and what follows it.
---@class glnn.RowNorm
---@field source glnn.View
---@field epsilon number
---@field epilogue glnn.Epilogue
---@field result glnn.View

---@class glnn.Mapping
---@field result glnn.View
---@field epilogue glnn.Epilogue
---@field placing? glnn.Placing # of the result, or else of the one operand
---@field norm? glnn.RowNorm # whose result is never stored: the operands in its slot are computed as they are read

---More would make a long shader for few layers to share.
local MOST_BINDINGS = 12

local CALL = "  if (id >= 0 && id < invocations#) run#(id);\n  id -= invocations#;"

---@param mapping glnn.Mapping
---@return boolean
local function can_fault(mapping)
  return mapping.placing and not mapping.placing.is_unchecked or faults.checks_halves(mapping.result.slot)
end

---Whether a map's text works under the names that it has in a bundle.
---@param mapping glnn.Mapping|glnn.RowNorm
---@return boolean
function bundle.takes(mapping)
  local epilogue, result = mapping.epilogue, mapping.result
  local masks_lanes = faults.checks_halves(result.slot) and not sizes.is_multiple(views.channels(result), 4)
  local is_bindable = list.all(
    list.join({ result }, epilogue.operands),
    function(view) return not view.slot.oversized end
  )
  return epilogue.declarations == "" and not epilogue.can_fault and not masks_lanes and is_bindable
end

---@param mapping glnn.Mapping
---@return glnn.View[]
function bundle.reads(mapping)
  local reads, norm =
    list.join(mapping.epilogue.operands, { mapping.placing and mapping.placing.position }), mapping.norm
  if not norm then return reads end
  local function is_stored(view) return view.slot ~= norm.result.slot end
  return list.join(list.filter(reads, is_stored), { norm.source }, norm.epilogue.operands)
end

---Whether one shader can bind all that these need, and one more all that their journal does.
---@param schedule glnn.Schedule
---@param mappings glnn.Mapping[]
---@return boolean
function bundle.fits(schedule, mappings)
  local limits, seen = schedule.limits, {}
  local bindings, kept, has_images = list.any(mappings, can_fault) and 1 or 0, 0, schedule.texel_buffers
  for _, mapping in ipairs(mappings) do
    for _, view in ipairs(list.join({ mapping.result }, bundle.reads(mapping))) do
      bindings = bindings + (seen[view.slot] and 0 or 1)
      seen[view.slot] = true
      has_images = has_images or view.slot.kind == "texture"
    end
    if mapping.placing and mapping.placing.is_in_place then kept = kept + 4 end
  end
  local most = math.min(limits.outputs, limits.storage_blocks, has_images and limits.images or math.huge, MOST_BINDINGS)
  return math.max(bindings, kept) <= most
end

---Gives a launch an epilogue's operands and scalars, under names that have a label before their number.
---@param launch glnn.Launch
---@param epilogue glnn.Epilogue
---@param operands glnn.View[]
---@param label string
---@return string declarations
---@return string code
local function add_epilogue(launch, epilogue, operands, label)
  local declarations = {}
  for index, operand in ipairs(operands) do
    launch.reads[("operand%s_%d"):format(label, index)] = operand
  end
  for index, scalar in ipairs(epilogue.scalars) do
    local name = ("scalar%s_%d"):format(label, index)
    launch.uniforms[name] = scalar.number
    declarations[index] = ("uniform %s %s;\n"):format(select(2, accessors.types(scalar.dtype)), name)
  end
  local labelled = "%0" .. label .. "_"
  return table.concat(declarations), (epilogue.code:gsub("load_operand", labelled):gsub("%f[%w_]scalar", labelled))
end

---@param launch glnn.Launch
---@param norm glnn.RowNorm
---@param label string
---@return string glsl
local function add_norm(launch, norm, label)
  local slices = views.slices(norm.source)
  launch.reads["norm_source" .. label] = norm.source
  launch.computed[norm.result.slot] = "norm" .. label
  launch.uniforms["norm_slices" .. label] = slices
  launch.uniforms["norm_epsilon" .. label] = norm.epsilon
  local declarations, code = add_epilogue(launch, norm.epilogue, norm.epilogue.operands, label .. "n")
  local parameters = { number = label, code = code, turn = slices % 4 == 0 and 4 or 1 }
  return declarations .. template.render("common/inline_norm", parameters)
end

---Gives a launch one map's views and uniforms, under names that end in its label.
---@param launch glnn.Launch
---@param mapping glnn.Mapping
---@param label string
---@return string glsl
local function add_mapping(launch, mapping, label)
  local result, operands = map.merge_axes(mapping.result, mapping.epilogue.operands)
  local uniforms, placing = assert(launch.uniforms), mapping.placing
  launch.writes["result" .. label] = result
  if placing then
    launch.reads["position" .. label] = placing.position
    uniforms["part_places" .. label] = placing.part_places
    uniforms["whole_places" .. label] = placing.whole_places
  end
  uniforms["slices" .. label] = views.slices(result)
  uniforms["invocations" .. label] = views.rows(result) * views.slices(result)
  launch.invocations = launch.invocations + uniforms["invocations" .. label]
  local declarations, code = add_epilogue(launch, mapping.epilogue, operands, label)
  local text = template.render("common/mapping", {
    number = label,
    code = code,
    placed = placing and (result.place_stride and "result%s" or "operand%s_1"):format(label),
    checked = placing and not placing.is_unchecked,
  })
  return (mapping.norm and add_norm(launch, mapping.norm, label) or "") .. declarations .. text
end

---@param schedule glnn.Schedule
---@param mappings glnn.Mapping[]
---@return glnn.Step
local function launch_all(schedule, mappings)
  local launch = { kernel = "bundle", invocations = 0, uniforms = {}, reads = {}, writes = {}, computed = {} }
  local texts, calls = {}, {}
  for number, mapping in ipairs(mappings) do
    local label = ("%d"):format(number)
    texts[number] = add_mapping(launch, mapping, label)
    calls[number] = CALL:gsub("#", label)
  end
  launch.light = true
  launch.parameters = { mappings = table.concat(texts), calls = table.concat(calls, "\n") }
  launch.can_fault = list.any(mappings, can_fault)
  launch.shares_bindings = true
  schedule:launch(launch)
  return schedule.steps[#schedule.steps]
end

---@param source glnn.View
---@param result glnn.View
---@param placing? glnn.Placing
---@return glnn.Mapping
function bundle.copying(source, result, placing)
  return { result = result, epilogue = map.copying(source), placing = placing }
end

---The steps that keep what writes in place replace, and that put it back if the run is cancelled.
---@param schedule glnn.Schedule
---@param writes glnn.Mapping[]
---@return { save: glnn.Step, restore: glnn.Step }
local function journal(schedule, writes)
  local aside, saves, restores = schedule:branch(schedule.profile), {}, {}
  for _, write in ipairs(writes) do
    local kept = aside:allocate(write.result.shape, write.result.slot.format, false, "journal")
    local from, to = list.copy(assert(write.placing)), list.copy(assert(write.placing))
    from.is_unchecked = true
    to.is_unchecked = true
    to.position = aside:allocate({}, "int32", false, "journal")
    list.append(saves, { bundle.copying(write.result, kept, from), bundle.copying(from.position, to.position) })
    restores[#restores + 1] = bundle.copying(kept, write.result, to)
  end
  return { save = launch_all(aside, saves), restore = launch_all(aside, restores) }
end

---Runs maps that have some elements each, and of which none reads or writes what another writes.
---@param schedule glnn.Schedule
---@param mappings glnn.Mapping[]
---@return glnn.Step
function bundle.run(schedule, mappings)
  local step = launch_all(schedule, mappings)
  local writes = list.filter(mappings, function(mapping) return mapping.placing and mapping.placing.is_in_place end)
  step.journal = writes[1] and journal(schedule, writes)
  return step
end

return bundle
