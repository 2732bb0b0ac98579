-- Gives small element-wise steps fewer dispatches. One computes the short norm before it, a write at a position
-- computes its own part, and steps that do not depend on each other run side by side. So the norms and the rotation of
-- queries and keys, and the writes to a cache, are one.
local bundle = require "glnn.kernels.bundle"
local dtypes = require "glnn.base.dtypes"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

---A step of up to this many invocations is small, and so is one that leaves the device partly idle.
local SMALL = 1024

local MOST_MAPS = 6

---A norm is computed again for each slice that is read. Its rows must be short, and the device must have no more than a
---few loads for each invocation that it can run at once.
local WIDEST_NORM, LOADS_IN_LAUNCH = 256, 16

---Nothing in a run writes these, or else the order does not matter.
local SHARED_ROLES = { constant = true, table = true, fault = true }

---A step to be, of one or more that were lowered.
---@class glnn.Task
---@field steps glnn.Step[]
---@field mapping? glnn.Mapping # if a bundle can take it

---@param steps glnn.Step[]
---@return table<glnn.Slot, glnn.Step[]>
local function find_users(steps)
  local users = {}
  for _, step in ipairs(steps) do
    for _, slot in pairs(step.bind) do
      users[slot] = users[slot] or {}
      if not list.find(users[slot], step) then table.insert(users[slot], step) end
    end
  end
  return users
end

---Where a copy puts each element of the view that its source only rearranges.
---@param copy glnn.Mapping
---@param made glnn.View
---@return glnn.View? # with the shape of `made`
local function destination(copy, made)
  local source = copy.epilogue.operands[1]
  local order = list.range(1, #source.shape)
  table.sort(order, function(a, b)
    local first, second = sizes.present(source.strides[a]), sizes.present(source.strides[b])
    return first > second or first == second and a < b
  end)
  local is_whole = views.is_dense(made) and shapes.count(made.shape) == shapes.count(source.shape)
  if not (is_whole and views.is_dense(views.permute(source, order))) then return nil end
  return views.reshape(views.permute(copy.result, order), made.shape)
end

---@param mapping glnn.Mapping
---@param slot glnn.Slot
---@return boolean # whether it reads only whole slices of floats from there
local function reads_slices(mapping, slot)
  local function is_whole(view) return views.is_aligned(view) and sizes.is_multiple(views.channels(view), 4) end
  return dtypes.is_float(slot.format)
    and list.all(mapping.epilogue.operands, function(view) return view.slot ~= slot or is_whole(view) end)
end

---@param schedule glnn.Schedule
---@param norm glnn.RowNorm
---@return boolean
local function is_cheap(schedule, norm)
  local channels, profile = views.channels(norm.source), schedule.profile
  if profile.team_size == 1 or sizes.is_open(channels) or channels % 4 ~= 0 or channels > WIDEST_NORM then
    return false
  end
  local loads = sizes.estimate(views.rows(norm.source)) * views.slices(norm.source) ^ 2
  return loads <= LOADS_IN_LAUNCH * profile.busy_invocations
end

---Has a map compute a norm that only it reads, and in whole slices.
---@param schedule glnn.Schedule
---@param task glnn.Task
---@param users table<glnn.Slot, glnn.Step[]>
---@param task_of table<glnn.Step, glnn.Task>
local function absorb_norm(schedule, task, users, task_of)
  local mapping = assert(task.mapping)
  for _, operand in ipairs(mapping.epilogue.operands) do
    local slot = operand.slot
    local maker = slot.role == "activation" and #users[slot] == 2 and users[slot][1]
    local norm = maker and not maker.loop and maker.norm
    if maker and norm and norm.result.slot == slot and views.is_dense(norm.result) and bundle.takes(norm) then
      local joined = list.copy(mapping)
      joined.norm = norm
      if reads_slices(mapping, slot) and is_cheap(schedule, norm) and bundle.fits(schedule, { joined }) then
        task.mapping = joined
        list.append(task.steps, task_of[maker].steps)
        task_of[maker].steps = {}
        return
      end
    end
  end
end

---Has a write at a position compute its part, if an element-wise step made that for it alone.
---@param schedule glnn.Schedule
---@param write glnn.Task
---@param users table<glnn.Slot, glnn.Step[]>
---@param task_of table<glnn.Step, glnn.Task>
local function absorb_part(schedule, write, users, task_of)
  local copy = assert(write.mapping)
  local slot = copy.epilogue.operands[1].slot
  local maker = slot.role == "activation" and #users[slot] == 2 and task_of[users[slot][1]]
  local made = maker and maker.mapping
  local result = made and not made.placing and made.result.slot == slot and destination(copy, made.result)
  if not (maker and made and result) then return end
  local joined = { result = result, epilogue = made.epilogue, norm = made.norm, placing = copy.placing }
  if not bundle.fits(schedule, { joined }) then return end
  write.mapping = joined
  list.append(write.steps, maker.steps)
  maker.steps = {}
end

---@param schedule glnn.Schedule
---@return glnn.Task[]
local function find_tasks(schedule)
  local users, task_of = find_users(schedule.steps), {}
  local tasks = list.map(schedule.steps, function(step)
    local mapping = step.mapping
    local task = { steps = { step }, mapping = mapping and not step.loop and bundle.takes(mapping) and mapping or nil }
    task_of[step] = task
    if task.mapping and task.mapping.placing then absorb_part(schedule, task, users, task_of) end
    if task.mapping and not task.mapping.placing then absorb_norm(schedule, task, users, task_of) end
    return task
  end)
  return list.filter(tasks, function(task) return #task.steps > 0 end)
end

---Whether a task must run after one that waits.
---@param task glnn.Task
---@param waiting glnn.Mapping
---@return boolean
local function depends_on(task, waiting)
  local function is_read(slot)
    return list.any(bundle.reads(waiting), function(view) return view.slot == slot end)
  end
  if task.mapping then
    local written = task.mapping.result.slot
    local reads_result = list.any(
      bundle.reads(task.mapping),
      function(view) return view.slot == waiting.result.slot end
    )
    return reads_result or written == waiting.result.slot or is_read(written)
  end
  -- Another kernel may write anything that it binds.
  for _, slot in pairs(task.steps[1].bind) do
    if not SHARED_ROLES[slot.role] and (slot == waiting.result.slot or is_read(slot)) then return true end
  end
  return task.steps[1].loop ~= nil
end

---@param steps glnn.Step[]
---@return glnn.Layer
local function joint_layer(steps)
  local layer = { names = {}, operators = {}, shape = steps[1].layer.shape, multiply_adds = 0 }
  -- A fault is told by the first name, and writes are what can have one.
  local function can_fault(step) return step.bind.Fault end
  for _, step in ipairs(list.join(list.filter(steps, can_fault), steps)) do
    for field, items in pairs { names = layer.names, operators = layer.operators } do
      list.append(items, list.filter(step.layer[field], function(item) return not list.find(items, item) end))
    end
  end
  return layer
end

---@param task glnn.Task
---@return glnn.Mapping
local function mapping_of(task) return assert(task.mapping) end

---@param schedule glnn.Schedule
---@param tasks glnn.Task[]
---@return glnn.Step
local function step_of(schedule, tasks)
  local steps = {}
  for _, task in ipairs(tasks) do
    list.append(steps, task.steps)
  end
  if #steps == 1 then return steps[1] end
  local branch = schedule:branch(schedule.profile)
  branch.layer = joint_layer(steps)
  return bundle.run(branch, list.map(tasks, mapping_of))
end

---Each small map waits until some step needs it, and then runs with all the others that wait.
---@param schedule glnn.Schedule
---@return glnn.Step[]
return function(schedule)
  local steps, waiting = {}, {}
  local function run_waiting()
    if waiting[1] then steps[#steps + 1] = step_of(schedule, waiting) end
    waiting = {}
  end
  local most_invocations = math.max(schedule.profile.busy_invocations, SMALL)
  for _, task in ipairs(find_tasks(schedule)) do
    jobs.checkpoint()
    if list.any(waiting, function(other) return depends_on(task, mapping_of(other)) end) then run_waiting() end
    if task.mapping and sizes.present(task.steps[1].invocations) <= most_invocations then
      local together = list.map(list.join(waiting, { task }), mapping_of)
      if #together > MOST_MAPS or not bundle.fits(schedule, together) then run_waiting() end
      waiting[#waiting + 1] = task
    else
      steps[#steps + 1] = step_of(schedule, { task })
    end
  end
  run_waiting()
  return steps
end
