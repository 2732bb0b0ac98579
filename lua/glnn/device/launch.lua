-- Turns a plan's step into a dispatch, gives it a run's sizes, and aims it at any run of its work groups.
local description = require "glnn.device.description"
local programs = require "glnn.device.programs"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local launch = {}

---What every ES 3.1 device allows along one axis.
local MOST_GROUPS = 65535

---What an invocation costs besides its loops, in multiply-adds: its addresses, its epilogue and its memory's latency.
local FIXED_WORK = 64

---One dispatch of a plan.
---@class glnn.Step
---@field kernel string
---@field source string
---@field uniforms table<string, any> # plain data, which may hold open sizes
---@field bind table<string, glnn.Slot>
---@field invocations? glnn.Size # numbered in one run, of which any part can be dispatched
---@field work? glnn.Size # roughly, one invocation's multiply-adds or loads
---@field group_size? integer
---@field groups? integer[] # instead, for a user's own shader, which is dispatched whole
---@field layer? glnn.Layer
---@field loop? glnn.Loop # the innermost one that repeats it
---@field mapping? glnn.Mapping # until the plan is lowered: all that it does, if it is element-wise
---@field norm? glnn.RowNorm # or if it is such a norm
---@field journal? { save: glnn.Step, restore: glnn.Step } # keep what a write in place replaces, and put it back

---A step with its memory.
---@class glnn.Launched
---@field step glnn.Step
---@field dispatch glnn.Dispatch
---@field shared glnn.SharedProgram
---@field invocations integer
---@field groups integer # a user's own shader counts as one, since it cannot be cut
---@field batch_work number # the device's
---@field load? number # one group's work, as a share of that
---@field open table<string, any> # what each uniform that follows the sizes was last set to

---@param count integer
---@return integer x
---@return integer y
local function grid(count)
  local rows = shapes.pieces(count, MOST_GROUPS)
  return shapes.pieces(count, rows), rows
end

---Makes a dispatch run `count` of its groups, from `first`, which counts from 0.
---@param launched glnn.Launched
---@param first integer
---@param count integer
function launch.aim(launched, first, count)
  local dispatch, group_size = launched.dispatch, launched.step.group_size
  if not group_size then return end
  local x, y = grid(math.max(count, 1))
  dispatch:set_groups(x, y, 1)
  dispatch:set("first_invocation", first * group_size)
  dispatch:set("invocation_limit", math.min((first + count) * group_size, launched.invocations))
end

---Runs some of the groups now, and leaves the dispatch aimed at all of them.
---@param launched glnn.Launched
---@param first integer # from 0
---@param count integer
function launch.run_part(launched, first, count)
  local total = launched.groups
  if count < total then launch.aim(launched, first, count) end
  launched.dispatch:run()
  if count < total then launch.aim(launched, 0, total) end
end

---@param step glnn.Step
---@param values glnn.SizeValues
---@return number # of one invocation
function launch.work(step, values) return FIXED_WORK + sizes.evaluate(step.work or 0, values) end

---Tells the core a dispatch's work, so that it can flush and cut it before it meets the device's watchdog.
---@param launched glnn.Launched
---@param values glnn.SizeValues
local function set_load(launched, values)
  local step = launched.step
  if not step.group_size or launched.batch_work == math.huge then return end
  launched.load = launch.work(step, values) * step.group_size / launched.batch_work
  launched.dispatch:set_load(launched.load, "first_invocation")
end

---@param launched glnn.Launched
---@param values glnn.SizeValues
local function set_invocations(launched, values)
  local step = launched.step
  local invocations = sizes.evaluate(step.invocations or 0, values)
  if invocations == launched.invocations then return end
  launched.invocations = invocations
  launched.groups = step.groups and 1 or shapes.pieces(invocations, step.group_size)
  launch.aim(launched, 0, launched.groups)
end

---@param launched glnn.Launched
---@param values glnn.SizeValues
function launch.resize(launched, values)
  local step, open = launched.step, launched.open
  if sizes.is_open(step.work) then set_load(launched, values) end
  for name, old in pairs(open) do
    local new = sizes.resolve(step.uniforms[name], values)
    if new ~= old then
      launched.dispatch:set(name, new)
      open[name] = new
    end
  end
  set_invocations(launched, values)
end

---Tells the dispatch how its uniforms change from the present turn of its loop to the next.
---@param launched glnn.Launched
---@param next_turn glnn.SizeValues
function launch.set_strides(launched, next_turn)
  for name, value in pairs(launched.open) do
    local uniform = launched.step.uniforms[name]
    if sizes.is_open(uniform) and launched.shared.reflection.uniforms[name].type == "int" then
      launched.dispatch:set_stride(name, sizes.evaluate(uniform, next_turn) - value)
    end
  end
end

---@param step glnn.Step
---@param memory_of fun(slot: glnn.Slot): glnn.Buffer|glnn.Texture
---@return glnn.Resources
function launch.resources(step, memory_of)
  return function()
    local named = {}
    for name, slot in pairs(step.bind) do
      named[name] = memory_of(slot)
    end
    return named
  end
end

---@param context glnn.Context
---@param step glnn.Step
---@param memory_of fun(slot: glnn.Slot): glnn.Buffer|glnn.Texture
---@param values glnn.SizeValues
---@return glnn.Launched
function launch.create(context, step, memory_of, values)
  local shared = programs.get(context, step.source, nil, launch.resources(step, memory_of))
  -- A driver drops whatever a variant of a kernel does not use.
  local uniforms, open, bind = {}, {}, {}
  for name in pairs(shared.reflection.uniforms) do
    local given = step.uniforms[name]
    uniforms[name] = sizes.resolve(given, values)
    if not rawequal(uniforms[name], given) and type(given) == "table" then open[name] = uniforms[name] end
  end
  for name in pairs(shared.reflection.resources) do
    bind[name] = memory_of(step.bind[name])
  end
  local groups = step.groups or { 1, 1, 1 }
  local dispatch = context:dispatch { program = shared.program, groups = groups, bind = bind, uniforms = uniforms }
  local launched = { step = step, dispatch = dispatch, shared = shared, open = open }
  launched.batch_work = description.of(context).batch_work
  set_load(launched, values)
  set_invocations(launched, values)
  return launched
end

return launch
