-- What `tune` searches: first a whole plan's storage and fusions, and then each layer's kernel parameters.
local Trial = require "glnn.compile.trial"
local check = require "glnn.base.check"
local core = require "glnn.core"
local list = require "glnn.base.list"
local profiles = require "glnn.kernels.profiles"
local search = require "glnn.compile.search"
local sizes = require "glnn.sizes"

---@class glnn.Tuner
---@field context glnn.Context
---@field evaluate fun(value: glnn.Value): glnn.Array
---@field forced glnn.KernelOptions
---@field deadline number
---@field seconds number # that the user gave
---@field work_left integer # the multiply-adds of the layers still to tune, which share the time that is left
---@field layers integer
---@field done integer
---@field progress? fun(done: integer, total: integer)
local Tuner = {}
Tuner.__index = Tuner

local DEFAULT_SECONDS = 30

---The share of that time that a whole plan's search may take, and what layers get even if its last trial overruns.
local PLAN_SHARE, LEAST_LAYER_SHARE = 1 / 3, 1 / 3

---A whole plan runs for longer than a layer, so a smaller gain stands out from the noise.
local PLAN_MARGIN, LAYER_MARGIN = 0.96, 0.9

local PLAN_PARAMETERS = {
  { "separable_slices", { 8, 4, 16 } },
  { "storage", { "buffer", "texture" } },
  { "texel_buffers", { true, false } },
}

---In the order in which they tend to matter.
local LAYER_PARAMETERS = {
  { "winograd_channels", { 8, math.huge } },
  { "staged", { true, false } },
  { "tile", { { 8, 4 }, { 4, 2 }, { 4, 4 }, { 8, 2 }, { 2, 2 }, { 4, 1 }, { 1, 2 }, { 16, 2 } } },
  { "window_tile", { 4, 8, 2, 1 } },
  { "busy_invocations", { 1, 4096, 65536 } },
  { "team_size", { 1, 4, 16 } },
  { "group_size", { 64, 128, 32, 256 } },
  { "sampled", { true, false } },
}

---@param parameters glnn.Parameter[]
---@param forced table<string, any> # what the user has set
---@return glnn.Parameter[]
local function left_free(parameters, forced)
  return list.filter(parameters, function(parameter) return forced[parameter[1]] == nil end)
end

---@param options glnn.CompileOptions
---@param changes table # of PLAN_PARAMETERS
---@return glnn.CompileOptions
local function with_changes(options, changes)
  local changed = list.copy(options)
  changed.kernels = list.copy(options.kernels or {})
  for name, value in pairs(check.type("a plan's tuning", changes, "table")) do
    local holder = name == "storage" and changed or changed.kernels
    holder[name] = value
  end
  return changed
end

---The options with which a whole plan is fastest. Their `layer_seconds` are what is left of `tune` for its layers.
---@param context glnn.Context
---@param options glnn.CompileOptions
---@param lower fun(options: glnn.CompileOptions): glnn.Plan
---@param evaluate glnn.Evaluate
---@return glnn.CompileOptions
function Tuner.choose_options(context, options, lower, evaluate)
  local started, seconds = core.clock(), options.tune == true and DEFAULT_SECONDS or options.tune
  local function steps_with(changes)
    local changed = with_changes(options, changes)
    changed.tune = nil
    return lower(changed).steps
  end
  local defaults = steps_with {}
  local forced = list.copy(options.kernels or {}) --[[@as table<string, any>]]
  forced.storage = options.storage ~= "auto" and options.storage or nil
  local task = {
    context = context,
    evaluate = evaluate,
    parameters = left_free(PLAN_PARAMETERS, forced),
    steps_with = steps_with,
    margin = PLAN_MARGIN,
    deadline = started + PLAN_SHARE * seconds,
    seconds = seconds,
  }
  local chosen = with_changes(options, Trial.suits_plan(context, defaults) and search.best(task, defaults) or {})
  chosen.tune = seconds
  chosen.layer_seconds = math.max(seconds - (core.clock() - started), LEAST_LAYER_SHARE * seconds)
  return chosen
end

---@param context glnn.Context
---@param options glnn.CompileOptions # from `Tuner.choose_options`
---@param layers glnn.Layer[]
---@param evaluate fun(value: glnn.Value): glnn.Array
---@return glnn.Tuner
function Tuner.new(context, options, layers, evaluate)
  local self = { context = context, evaluate = evaluate, forced = options.kernels or {}, progress = options.progress }
  self.deadline = core.clock() + options.layer_seconds
  self.seconds = options.tune
  self.work_left = 0
  self.layers = 0
  self.done = 0
  for _, layer in ipairs(layers) do
    local work = sizes.present(layer.multiply_adds)
    self.work_left = self.work_left + work
    self.layers = self.layers + math.min(work, 1)
  end
  return setmetatable(self, Tuner)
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
  local now, work = core.clock(), sizes.present(schedule.layer.multiply_adds)
  local task = {
    context = self.context,
    evaluate = self.evaluate,
    parameters = left_free(LAYER_PARAMETERS, self.forced),
    steps_with = steps_with,
    margin = LAYER_MARGIN,
    deadline = now + (self.deadline - now) * work / self.work_left,
    seconds = self.seconds,
    result = result,
  }
  local changes = search.best(task, steps_with {})
  self.work_left = self.work_left - work
  self.done = self.done + 1
  if self.progress then self.progress(self.done, self.layers) end
  return profiles.change(schedule.profile, changes)
end

return Tuner
