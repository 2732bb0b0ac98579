-- Turns a simplified graph into steps: fuses it, places its values, and calls each operator's kernel.
local Schedule = require "glnn.kernels.schedule"
local Tuner = require "glnn.compile.tuner"
local array = require "glnn.array"
local bounds = require "glnn.device.bounds"
local bundles = require "glnn.compile.passes.bundles"
local dtypes = require "glnn.base.dtypes"
local epilogue = require "glnn.compile.epilogue"
local faults = require "glnn.kernels.faults"
local fuse = require "glnn.compile.passes.fuse"
local errors = require "glnn.base.errors"
local graph = require "glnn.compile.graph"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local lower_loop = require "glnn.compile.loops"
local map = require "glnn.kernels.map"
local matrices = require "glnn.ops.matrices"
local ops = require "glnn.ops"
local placement = require "glnn.compile.passes.placement"
local profiles = require "glnn.kernels.profiles"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tables = require "glnn.ops.tables"
local views = require "glnn.kernels.views"

---What lowering needs of the passes before it.
---@class glnn.LoweringServices
---@field evaluate fun(value: glnn.Value): glnn.Array # computes a constant
---@field optimise fun(outputs: glnn.Value[], inputs: glnn.Value[], profile: glnn.Profile): glnn.Value[]

---The lowering of one graph: the whole plan's, or a loop's body.
---@class glnn.Lowering
---@field context glnn.Context
---@field schedule glnn.Schedule
---@field options glnn.CompileOptions
---@field services glnn.LoweringServices
---@field outer? glnn.Lowering
---@field captured table<glnn.Value, glnn.Value> # the outer graph's value that each of these inputs stands for
---@field scalars table<glnn.Value, glnn.Size> # the inputs that are uniforms
---@field view_of table<glnn.Value, glnn.View>
---@field packed_copy table<glnn.Value, glnn.View>
---@field places glnn.Placement
---@field tuner? glnn.Tuner
local Lowering = {}
Lowering.__index = Lowering

---@param shared { context: glnn.Context, options: glnn.CompileOptions, services: glnn.LoweringServices }
---@param schedule glnn.Schedule
---@return glnn.Lowering
local function new_lowering(shared, schedule)
  local self = { context = shared.context, options = shared.options, services = shared.services, schedule = schedule }
  self.captured, self.scalars, self.view_of, self.packed_copy = {}, {}, {}, {}
  return setmetatable(self, Lowering)
end

---One for a loop's body. Copies of what it captures are made by this one, and so only once.
---@param loop glnn.Loop
---@return glnn.Lowering
function Lowering:nested(loop)
  local inner = new_lowering(self, self.schedule:branch(self.schedule.profile))
  inner.outer, inner.schedule.loop = self, loop
  return inner
end

---Padding wastes little on a constant that has several channels or is small.
---@param value glnn.Value
---@return boolean
local function suits_packing(value)
  return dtypes.is_float(value.dtype) and ((value.shape[#value.shape] or 1) >= 3 or shapes.count(value.shape) <= 4096)
end

---@param value glnn.Value
---@return glnn.Binding
function Lowering:binding(value)
  if self.captured[value] then return self.outer:binding(self.captured[value]) end
  if not value.constant then return (self.scalars[value] or tables.scalar_of(value)) and "uniform" or "scarce" end
  if shapes.count(value.shape) == 1 then return "uniform" end
  return suits_packing(value) and self.schedule:fits_texture(value.shape) and "sampler" or "scarce"
end

---@param value glnn.Value
---@param packed boolean
---@param half? boolean
---@return glnn.View
function Lowering:constant_view(value, packed, half)
  local format = half and dtypes.is_float(value.dtype) and "float16" or dtypes.computed(value.dtype)
  return self.schedule:constant(value, format, packed)
end

---@param value glnn.Value
---@return glnn.View
function Lowering:view(value)
  if self.captured[value] then return self.outer:view(self.captured[value]) end
  if not value.constant then
    return self.view_of[value]
      or errors.raise "a tensor from the body of a scan is used outside it; carry it or stack it"
  end
  -- A broadcast constant, such as a border of zeros, is stored once rather than at its full size.
  if value.operator == ops.operators.expand then return views.broadcast(self:view(value.inputs[1]), value.shape) end
  return self:constant_view(value, suits_packing(value) and self.schedule.packs)
end

---A view that a kernel can read many times over: whole slices, in the device's faster storage.
---@param value glnn.Value
---@param half boolean
---@return glnn.View
function Lowering:packed_view(value, half)
  if self.captured[value] then return self.outer:packed_view(self.captured[value], half) end
  if value.constant then
    local is_large = shapes.count(value.shape) >= matrices.FEWEST_HALVES
    return self:constant_view(value, true, half or is_large and matrices.is_of_halves(value))
  end
  local schedule, view = self.schedule, self.view_of[value]
  local slower = schedule:is_slow_to_read(view)
  if views.is_aligned(view) and not slower and (view.padded or schedule.packs) then return view end
  if not self.packed_copy[value] then
    local format = half and self.places.halves[value] and "float16" or dtypes.computed(value.dtype)
    self.packed_copy[value] = map.copy(schedule, view, schedule:allocate(value.shape, format, true))
  end
  return self.packed_copy[value]
end

---@param value glnn.Value
---@return glnn.View|glnn.Size|number
function Lowering:operand(value)
  if self:binding(value) ~= "uniform" then return self:view(value) end
  if self.captured[value] then return self.outer:operand(self.captured[value]) end
  if not value.constant then return self.scalars[value] or tables.scalar_of(value) end
  return array.to_list(bounds.narrow(self.services.evaluate(value), dtypes.computed(value.dtype)))[1]
end

---@param value glnn.Value
---@return glnn.View
function Lowering:restride(value)
  local source = self:view(value.inputs[1])
  local view = value.operator.restride(source, value)
  if view then return view end
  local packed = self.schedule.packs and sizes.is_multiple(views.channels(source), 4)
  local format = packed and faults.checks_halves(source.slot) and "float16" or dtypes.computed(value.dtype)
  local copy = map.copy(self.schedule, source, self.schedule:allocate(source.shape, format, packed))
  return assert(value.operator.restride(copy, value))
end

---@param group glnn.Group
---@return boolean
function Lowering:keeps_fp32(group)
  if self.options.precision ~= "fp16" then return true end
  local keep = self.options.keep_fp32 or {}
  return list.any(fuse.layer_names(group), function(name) return list.find(keep, name) end)
end

---@param group glnn.Group
---@return glnn.View
function Lowering:compute(group)
  local root, view = group.root, self.places.home[group.result]
  local followers = epilogue.write(group, function(value) return self:operand(value) end)
  if not root then
    map.run(self.schedule, view, assert(followers))
    return view
  end
  local half = not (self.places.exact[group] or self:keeps_fp32(group))
  local inputs = list.map(root.inputs, function(input, index)
    if index == root.operator.encoded then
      return input --[[@as any]]
    end
    if root.operator.packed then return self:packed_view(input, half and index ~= root.operator.exact) end
    local is_table = input.constant and index == 1 and ops.is(root, "gather")
    return is_table and self:constant_view(input, false, half) or self:view(input)
  end)
  local function emit(schedule)
    root.operator.lower(
      schedule,
      root,
      { view = view, epilogue = followers, allows_halves = half },
      list.unpack(inputs)
    )
  end
  local schedule = self.schedule
  local tuned = self.tuner and schedule.layer.multiply_adds ~= 0 and self.tuner:choose(schedule, emit, view)
  local branch = schedule:branch(tuned or schedule.profile)
  emit(branch)
  list.append(schedule.steps, branch.steps)
  return view
end

---@param value glnn.Value
---@return glnn.Size
local function multiply_adds_of(value)
  return value.operator.multiply_adds and value.operator.multiply_adds(value, list.unpack(value.inputs)) or 0
end

---@param group glnn.Group
---@return glnn.Layer
local function describe(group)
  return {
    names = fuse.layer_names(group),
    operators = list.map(list.join({ group.root }, group.members), function(value) return value.operator.name end),
    shape = group.result.shape,
    multiply_adds = group.root and multiply_adds_of(group.root) or 0,
  }
end

---@param value glnn.Value
---@return glnn.View
function Lowering:table(value)
  local view = self.schedule:allocate(value.shape, dtypes.computed(value.dtype), false, "table")
  view.slot.value = value
  return view
end

---@param group glnn.Group
function Lowering:add(group)
  local value, operator = group.result, group.result.operator
  jobs.checkpoint()
  self.schedule.layer = describe(group)
  local view = operator.restride and self:restride(value)
    or operator.tabulated and self:table(value)
    or operator.region and lower_loop(self, value)
    or self:compute(group)
  local wanted = self.places.wanted[value]
  self.view_of[value] = wanted and wanted.slot ~= view.slot and map.copy(self.schedule, view, wanted) or view
end

---@param value glnn.Value
---@return boolean
local function has_result(value) return not (value.operator and value.operator.effect) end

---The writes that lead from an input to an output, if each can be made over the value before it.
---@param output glnn.Value
---@param input? glnn.Value
---@param uses table<glnn.Value, integer>
---@return glnn.Value[]?
local function writes_in_place(output, input, uses)
  local writes, value = {}, output
  while graph.is_computed(value) and value.operator.in_place and uses[value.inputs[1]] == 1 do
    writes[#writes + 1] = value
    value = value.inputs[1]
  end
  return value == input and writes or nil
end

---Whether an output's own memory is as good as any for those who read it too, as an optimizer does its moments.
---@param output glnn.Value
---@param groups glnn.Group[]
---@return boolean
local function serves_readers(output, groups)
  local function is_kernel_of_it(group) return group.root and list.find(group.root.inputs, output) end
  return output.dtype == "float32" and not list.any(groups, is_kernel_of_it)
end

---@param roots glnn.Value[] # the outputs, and then any effects
---@param destinations table<integer, glnn.View> # by output
---@param replaces? table<integer, glnn.Value>
---@return table<integer, boolean> in_place
function Lowering:lower_graph(roots, destinations, replaces)
  local schedule, options, outputs = self.schedule, self.options, list.filter(roots, has_result)
  local most_bindings = options.fuse ~= false and schedule:most_bindings() or nil
  local groups, uses = fuse.groups(roots, function(value) return self:binding(value) end, most_bindings)

  local wanted, in_place = {}, {}
  for index, output in ipairs(outputs) do
    local writes = writes_in_place(output, replaces and replaces[index], uses)
    for _, write in ipairs(writes or {}) do
      wanted[write] = self.view_of[assert(replaces)[index]]
    end
    in_place[index] = writes ~= nil
    local is_direct = uses[output] == 1 or replaces and replaces[index] and serves_readers(output, groups)
    if not writes and is_direct and graph.is_computed(output) then wanted[output] = destinations[index] end
  end
  local function keeps(group) return self:keeps_fp32(group) end
  self.places = placement.decide(schedule, groups, uses, wanted, options.precision == "fp16" and keeps or nil)
  self.tuner = options.tune and Tuner.new(self.context, options, list.map(groups, describe), self.services.evaluate)
    or nil

  for _, group in ipairs(groups) do
    if has_result(group.result) then self:add(group) end
  end
  for index, output in ipairs(outputs) do
    local destination = not in_place[index] and destinations[index]
    schedule.layer = { names = { output.name }, operators = { "copy" }, shape = output.shape, multiply_adds = 0 }
    if destination and wanted[output] ~= destination and shapes.count(output.shape) ~= 0 then
      map.copy(schedule, self:view(output), destination)
    end
  end
  for _, group in ipairs(groups) do
    if not has_result(group.result) then self:add(group) end
  end
  return in_place
end

---@param outputs glnn.Value[]
---@return number # infinite if there is a loop, or it depends on the sizes
local function count_multiply_adds(outputs)
  local total = 0
  for _, value in ipairs((graph.order(outputs))) do
    local work = multiply_adds_of(value)
    if value.operator.region or sizes.is_open(work) then return math.huge end
    total = total + work
  end
  return total
end

---@param context glnn.Context
---@param traced glnn.Graph
---@param options glnn.CompileOptions
---@param services glnn.LoweringServices
---@return glnn.Plan # with no memory yet
return function(context, traced, options, services)
  local schedule = Schedule.new(context, options, traced.symbols)
  local roots = services.optimise(traced.outputs, traced.inputs, schedule.profile)
  schedule.profile = profiles.for_work(schedule.profile, count_multiply_adds(roots))
  local self = new_lowering({ context = context, options = options, services = services }, schedule)
  local ports = list.map(
    list.join(traced.inputs, list.filter(roots, has_result)),
    function(value) return schedule:allocate(value.shape, dtypes.facts[value.dtype].device, false, "port") end
  )
  for index, input in ipairs(traced.inputs) do
    self.view_of[input] = ports[index]
  end
  local plan = { context = context, constants = {} }
  plan.in_place = self:lower_graph(roots, list.slice(ports, #traced.inputs + 1), traced.replaces)
  plan.steps = options.fuse ~= false and schedule.packs and bundles(schedule) or schedule.steps
  for _, step in ipairs(plan.steps) do
    step.mapping = nil
    step.norm = nil
  end
  plan.ports = list.map(ports, function(view) return view.slot end)
  return plan
end
