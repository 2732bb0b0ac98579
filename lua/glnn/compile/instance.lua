-- A plan with activations of its own, recorded as one list of dispatches. It takes any sizes that the plan holds for.
local Watch = require "glnn.compile.watch"
local description = require "glnn.device.description"
local device_faults = require "glnn.device.faults"
local faults = require "glnn.kernels.faults"
local jobs = require "glnn.base.jobs"
local launch = require "glnn.device.launch"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local programs = require "glnn.device.programs"
local ranges = require "glnn.kernels.ranges"
local regions = require "glnn.compile.regions"
local sizes = require "glnn.sizes"
local storage = require "glnn.device.storage"
local tables = require "glnn.ops.tables"
local verdicts = require "glnn.device.verdicts"
local weights = require "glnn.compile.weights"

---@class glnn.Journal
---@field save glnn.Launched
---@field restore glnn.Launched

---@class glnn.Instance
---@field plan glnn.Plan
---@field values glnn.SizeValues
---@field memory table<glnn.Slot, glnn.Buffer|glnn.Texture> # of each pool and port
---@field capacity table<glnn.Slot, integer> # the elements that each pool has room for
---@field contents table<glnn.Slot, string> # what each table was last made from
---@field readers table<glnn.Slot, { dispatch: glnn.Dispatch, name: string, slot: glnn.Slot }[]> # of each pool and port
---@field launches glnn.Launched[] # one for each of the plan's steps, and then those of the journals
---@field journals table<integer, glnn.Journal> # by step
---@field list glnn.List
---@field spans glnn.Span[]
---@field turns table<glnn.Span, { turn: integer, outside: glnn.SizeValues, values: glnn.SizeValues }> # of each loop
---@field watch? glnn.Watch # if any step can fault
---@field has_bounds boolean # what its kernels were last told of a run
local Instance = {}
Instance.__index = Instance

---About what llvmpipe takes to find a program's machine code in its cache.
local WARMING_SECONDS = 0.002

---An allocation cannot be cut into steps, so a large pool grows by little more than it must.
local MOST_SPARE_ELEMENTS = 262144

---@param holder glnn.Slot # a pool or a port
---@param memory glnn.Buffer|glnn.Texture
function Instance:attach(holder, memory)
  if rawequal(self.memory[holder], memory) then return end
  for _, reader in ipairs(self.readers[holder] or {}) do
    reader.dispatch:bind(reader.name, ranges.memory(reader.slot, memory))
  end
  self.memory[holder] = memory
end

---@param pool glnn.Slot
---@param elements integer
---@return glnn.Slot
local function holding(pool, elements)
  return { kind = pool.kind, format = pool.format, role = pool.role, elements = elements }
end

---Gives a pool room for the present sizes. One that must grow doubles, so that growing sizes seldom allocate.
---@param pool glnn.Slot
function Instance:reserve(pool)
  local context, needed, old = self.plan.context, sizes.evaluate(pool.elements, self.values), self.memory[pool]
  if old and needed <= self.capacity[pool] then return end
  local most = math.min(needed + MOST_SPARE_ELEMENTS, storage.most_elements(pool, description.of(context).limits))
  local doubled = old and math.min(2 * self.capacity[pool], most)
  local grown = holding(pool, math.max(needed, doubled or 0))
  if old then old:close() end -- first, so that the driver can use its room
  self.memory[pool] = nil
  self.contents[pool] = nil
  self:attach(pool, storage.allocate(context, grown))
  self.capacity[pool] = grown.elements
end

---@param slot glnn.Slot
function Instance:fill_table(slot)
  local value = assert(slot.value)
  local attributes = sizes.resolve(value.attributes, self.values)
  local contents = ops.describe(attributes)
  if self.contents[slot] == contents then return end
  self.memory[slot]:write(weights.pack(tables.make(value, attributes), slot))
  self.contents[slot] = contents
end

function Instance:prepare_pools()
  for _, pool in ipairs(self.plan.pools) do
    self:reserve(pool)
    if pool.role == "table" then self:fill_table(pool) end
  end
end

---@param slot glnn.Slot
---@return glnn.Slot # its pool or port, or else itself
function Instance:holder_of(slot)
  if slot.role == "fault" then return faults.SLOT end -- a plan from the cache has a copy of that
  return self.plan.pool_of[slot] or slot.range and slot.range.whole or slot
end

---@return fun(slot: glnn.Slot): glnn.Buffer|glnn.Texture
function Instance:memory_finder()
  return function(slot)
    return ranges.memory(slot, self.memory[self:holder_of(slot)] or self.plan.constants[slot] or slot.memory)
  end
end

---@param step glnn.Step
---@param warms boolean # some drivers make machine code at a first dispatch, so an empty one takes that wait
---@return glnn.Launched
function Instance:launch(step, warms)
  local launched = launch.create(self.plan.context, step, self:memory_finder(), self.values)
  for name in pairs(launched.shared.reflection.resources) do
    local reader = { dispatch = launched.dispatch, name = name, slot = step.bind[name] }
    local holder = self:holder_of(reader.slot)
    self.readers[holder] = list.append(self.readers[holder] or {}, { reader })
  end
  if warms and not launched.shared.warm and not step.groups then
    jobs.make_room(WARMING_SECONDS)
    launch.run_part(launched, 0, 0)
  end
  launched.shared.warm = true
  self.launches[#self.launches + 1] = launched
  return launched
end

---@param plan glnn.Plan
---@param ports glnn.Buffer[] # the buffers of the inputs, then of the outputs
---@param values? glnn.SizeValues # by default, the sizes that it was traced for
---@param progress? fun(done: integer, total: integer) # if given, new programs are also warmed
---@return glnn.Instance
function Instance.new(plan, ports, values, progress)
  local self = setmetatable({ plan = plan, values = values or {}, spans = regions.spans(plan.steps) }, Instance)
  self.memory = {}
  self.capacity = {}
  self.contents = {}
  self.readers = {}
  self.launches = {}
  self.journals = {}
  self.turns = {}
  self.has_bounds = false
  self.watch = Watch.new(plan.context, plan.steps)
  self.memory[faults.SLOT] = self.watch and self.watch.recent[1].word
  self:prepare_pools()
  for port, slot in ipairs(plan.ports) do
    self.memory[slot] = ports[port]
  end

  local warms, memory_of = progress ~= nil, self:memory_finder()
  local function shader_of(step) return { source = step.source, resources = launch.resources(step, memory_of) } end
  if programs.compile_together(plan.context, list.map(plan.steps, shader_of), progress) then progress = nil end
  self.list = plan.context:list(list.map(plan.steps, function(step, index)
    local launched = self:launch(step, warms)
    if step.bind.Fault then launched.dispatch:set("first_fault_code", index * device_faults.CODES_PER_STEP) end
    if progress then
      progress(index, #plan.steps)
      jobs.checkpoint()
    end
    return launched.dispatch
  end))
  for index, step in ipairs(plan.steps) do
    local journal = step.journal
    self.journals[index] = journal
      and { save = self:launch(journal.save, warms), restore = self:launch(journal.restore, warms) }
  end
  return self
end

---@param buffers glnn.Buffer[] # for each port
function Instance:bind(buffers)
  local memory = self.memory
  for port, slot in ipairs(self.plan.ports) do
    if not rawequal(memory[slot], buffers[port]) then self:attach(slot, buffers[port]) end
  end
end

---Gives the next run a fault word of its own, if it can fault.
---@param run glnn.VerdictHolder # it holds the verdicts of the inputs, and gains this run's
---@param is_last? boolean # the instance will not run again
function Instance:begin(run, is_last)
  if self.plan.has_bounds then verdicts.mark_bounds(run) end
  if not self.watch then return end
  if not is_last then self.watch:expect_more_runs() end
  self:attach(faults.SLOT, self.watch:begin(run))
  if self.has_bounds == verdicts.has_bounds(run) then return end
  self.has_bounds = not self.has_bounds
  for _, launched in ipairs(self.launches) do
    if launched.shared.reflection.uniforms.has_bounds then
      launched.dispatch:set("has_bounds", self.has_bounds and 1 or 0)
    end
  end
end

---Takes other sizes, for which the plan's guards hold.
---@param values glnn.SizeValues
function Instance:resize(values)
  self.values = values
  self:prepare_pools()
  for _, launched in ipairs(self.launches) do
    if not launched.step.loop then launch.resize(launched, values) end
  end
end

---Whether a loop has none inside it, so that C can repeat it.
---@param span glnn.Span
---@return boolean
function Instance.is_innermost(span) return #span.spans == 1 and not span.spans[1].loop end

---Gives a loop's steps their uniforms for one of its turns.
---@param span glnn.Span
---@param turn integer # from 0
---@param outside glnn.SizeValues # those of the instance, or of the turn of the loop around it
---@return glnn.SizeValues
function Instance:seek(span, turn, outside)
  local sought = self.turns[span]
  if sought and sought.turn == turn and sought.outside == outside then return sought.values end
  local index = assert(span.loop).index
  local values = sizes.with_index(outside, index, turn)
  local next_turn = sizes.with_index(outside, index, turn + 1)
  for step = span.first, span.last do
    launch.resize(self.launches[step], values)
    launch.set_strides(self.launches[step], next_turn)
  end
  self.turns[span] = { turn = turn, outside = outside, values = values }
  return values
end

---Queues some turns of an innermost loop in one call.
---@param span glnn.Span
---@param first integer # from 0
---@param count integer
---@param outside glnn.SizeValues
function Instance:run_turns(span, first, count, outside)
  self:seek(span, first, outside)
  self.list:run(span.first, span.last, count)
end

---@param spans glnn.Span[]
---@param values glnn.SizeValues
function Instance:run_spans(spans, values)
  for _, span in ipairs(spans) do
    local count = span.loop and sizes.evaluate(span.loop.count, values)
    if not count then
      self.list:run(span.first, span.last)
    elseif Instance.is_innermost(span) then
      self:run_turns(span, 0, count, values)
    else
      for turn = 0, count - 1 do
        self:run_spans(span.spans, self:seek(span, turn, values))
      end
    end
  end
end

---Queues the whole plan.
function Instance:run() self:run_spans(self.spans, self.values) end

---Queues the whole plan, and closes the instance.
---@param sources glnn.VerdictHolder[] # the arrays that it reads
---@param results glnn.VerdictHolder[] # and writes
---@param play? fun(instance: glnn.Instance) # queues its dispatches in another way
function Instance:run_once(sources, results, play)
  local run = {}
  for _, source in ipairs(sources) do
    verdicts.inherit(run, source)
  end
  self:begin(run, true)
  play = play or Instance.run
  play(self)
  for _, result in ipairs(results) do
    verdicts.replace(result, run)
  end
  verdicts.clear(run)
  self:close()
end

---@return number # of one run at the present sizes, roughly in multiply-adds
function Instance:work()
  local work = 0
  for _, launched in ipairs(self.launches) do
    work = work + launched.invocations * launch.work(launched.step, self.values)
  end
  return work
end

---@return (glnn.Buffer|glnn.Texture)[]
function Instance:pools() return list.pick(self.memory, self.plan.pools) end

---@return integer # what its pools hold
function Instance:bytes()
  local bytes = 0
  for _, pool in ipairs(self.plan.pools) do
    bytes = bytes + storage.bytes(holding(pool, self.capacity[pool]))
  end
  return bytes
end

function Instance:close()
  self.list:close()
  if self.watch then self.watch:close() end
  for _, launched in ipairs(self.launches) do
    launched.dispatch:close()
  end
  for _, memory in ipairs(self:pools()) do
    memory:close()
  end
end

return Instance
