-- Finds each layer's fastest kernel parameters by measuring, one parameter at a time, and remembers them.
local Trial = require "glnn.compile.trial"
local array = require "glnn.array"
local caches = require "glnn.device.caches"
local core = require "glnn.core"
local disk_cache = require "glnn.device.disk_cache"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local profiles = require "glnn.kernels.profiles"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.base.sizes"

---@class glnn.Tuner
---@field context glnn.Context
---@field evaluate fun(value: glnn.Value): glnn.Array
---@field forced glnn.KernelOptions
---@field deadline number
---@field work_left integer # the multiply-adds of the layers still to tune, which share the time that is left
---@field layers integer
---@field done integer
---@field progress? fun(done: integer, total: integer)
local Tuner = {}
Tuner.__index = Tuner

---What has been measured on a context, as encoded glnn.KernelOptions by key.
---@type fun(context: glnn.Context): table<string, string>
Tuner.results = caches.define(function() return {} end)

local DEFAULT_SECONDS = 30

---A challenger must take at most this share of the champion's time, so that noise does not pick it.
local MARGIN = 0.9

---Variants add in different orders, and a quantized layer then rounds some results to another step.
local MOST_DISAGREEMENT = 0.01

---In the order in which they tend to matter. A value that changes nothing about a layer costs no trial.
local PARAMETERS = {
  { "winograd_channels", { 8, math.huge } },
  { "staged", { true, false } },
  { "tile", { { 8, 4 }, { 4, 2 }, { 4, 4 }, { 8, 2 }, { 2, 2 }, { 4, 1 }, { 1, 2 }, { 16, 2 } } },
  { "window_tile", { 4, 8, 2, 1 } },
  { "busy_invocations", { 1, 4096, 65536 } },
  { "team_size", { 1, 4, 16 } },
  { "group_size", { 64, 128, 32, 256 } },
  { "sampled", { true, false } },
}

---@param context glnn.Context
---@param options glnn.CompileOptions
---@param layers glnn.Layer[]
---@param evaluate fun(value: glnn.Value): glnn.Array
---@return glnn.Tuner
function Tuner.new(context, options, layers, evaluate)
  local self = { context = context, evaluate = evaluate, forced = options.kernels or {}, progress = options.progress }
  self.deadline = core.clock() + (options.tune == true and DEFAULT_SECONDS or options.tune)
  self.work_left, self.layers, self.done = 0, 0, 0
  for _, layer in ipairs(layers) do
    local work = sizes.present(layer.multiply_adds)
    self.work_left = self.work_left + work
    self.layers = self.layers + math.min(work, 1)
  end
  return setmetatable(self, Tuner)
end

---@param steps glnn.Step[]
---@return string # the same for steps that do the same work in the same way
local function fingerprint(steps)
  return core.hash(table.concat(list.map(steps, function(step)
    local names = list.filter(list.keys(step.uniforms), function(name) return not name:find("^scalar") end)
    return step.source .. ops.describe(sizes.resolve(list.pick(step.uniforms, names)))
  end)))
end

---@param a glnn.Array
---@return number
local function norm(a)
  local squares = array.reshape(array.map("mul", "float64", a, a), { shapes.count(a.shape) })
  return math.sqrt(array.to_list(array.reduce("sum", squares, 1))[1])
end

---Times the two in turn, so that a busy machine slows both.
---@param challenger glnn.Trial
---@param champion glnn.Trial
---@param result glnn.View
---@return boolean
local function beats(challenger, champion, result)
  local theirs, ours = math.huge, math.huge
  for _ = 1, 5 do
    theirs, ours = math.min(theirs, champion:seconds()), math.min(ours, challenger:seconds())
    if ours > 1.5 * theirs then return false end
  end
  if ours > MARGIN * theirs then return false end
  local expected = champion:read(result)
  return norm(array.map("sub", "float32", challenger:read(result), expected)) <= MOST_DISAGREEMENT * norm(expected)
end

---@param steps_with fun(changes: glnn.KernelOptions): glnn.Step[]
---@param result glnn.View
---@param deadline number
---@return glnn.KernelOptions
function Tuner:search(steps_with, result, deadline)
  local best, champion = {}, Trial.new(self.context, steps_with {}, self.evaluate)
  local tried = { [fingerprint(steps_with {})] = true }
  for _, parameter in ipairs(PARAMETERS) do
    local name, values = parameter[1], parameter[2]
    if self.forced[name] ~= nil then values = {} end
    for _, value in ipairs(values) do
      local kept = best[name]
      best[name] = value
      local steps = steps_with(best)
      local is_new = not tried[fingerprint(steps)] and core.clock() < deadline
      local loser = is_new and Trial.new(self.context, steps, self.evaluate)
      tried[fingerprint(steps)] = true
      if loser and beats(loser, champion, result) then
        champion, loser = loser, champion
      else
        best[name] = kept
      end
      if loser then loser:close() end
    end
  end
  champion:close()
  return best
end

---The best profile for the layer that the schedule is at.
---@param schedule glnn.Schedule
---@param emit fun(schedule: glnn.Schedule) # adds the layer's steps
---@param result glnn.View
---@return glnn.Profile
function Tuner:choose(schedule, emit, result)
  local function steps_with(changes)
    local branch = schedule:branch(profiles.change(schedule.profile, changes))
    emit(branch)
    return branch.steps
  end
  local results, now, work = Tuner.results(self.context), core.clock(), sizes.present(schedule.layer.multiply_adds)
  local key = "tuning " .. fingerprint(steps_with {})
  local known = results[key] or disk_cache.read(self.context, key)
  if not known and now < self.deadline then
    known = core.store.encode(self:search(steps_with, result, now + (self.deadline - now) * work / self.work_left))
    disk_cache.write(self.context, key, known)
  end
  results[key] = known
  self.work_left = self.work_left - work
  self.done = self.done + 1
  if self.progress then self.progress(self.done, self.layers) end
  return profiles.change(schedule.profile, known and core.store.decode(known) or {})
end

return Tuner
