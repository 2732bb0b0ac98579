-- Finds the fastest values of some parameters by measuring, one parameter at a time, and remembers them.
local Trial = require "glnn.compile.trial"
local array = require "glnn.array"
local caches = require "glnn.device.caches"
local core = require "glnn.core"
local disk_cache = require "glnn.device.disk_cache"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local search = {}

---@alias glnn.Parameter { [1]: string, [2]: any[] } # a name, and its values

---@class glnn.Search
---@field context glnn.Context
---@field evaluate glnn.Evaluate
---@field parameters glnn.Parameter[] # in the order to try them
---@field steps_with fun(changes: table): glnn.Step[]
---@field margin number # a winner takes at most this share of the best time so far, so that noise does not pick it
---@field deadline number
---@field seconds number # that the user gave to all the searches; one that ran out of time goes on when given more
---@field result? glnn.View # of one layer, which all its variants must agree on; without it, the steps are a whole plan

---What has been measured on a context, by key: the best changes, encoded. If time ran out, they include `unfinished`,
---with the `seconds` that were given and the number of values that were `tried`.
---@type fun(context: glnn.Context): table<string, string>
search.results = caches.define(function() return {} end)

---Variants add in different orders, and a quantized layer then rounds some results to another step.
local MOST_DISAGREEMENT = 0.01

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
---@param task glnn.Search
---@param challenger glnn.Trial
---@param champion glnn.Trial
---@return boolean
local function beats(task, challenger, champion)
  local theirs, ours = math.huge, math.huge
  for _ = 1, 5 do
    theirs = math.min(theirs, champion:seconds())
    ours = math.min(ours, challenger:seconds())
    if ours > 1.5 * theirs then return false end
  end
  if ours > task.margin * theirs then return false end
  if not task.result then return true end
  local expected = champion:read(task.result)
  local difference = array.map("sub", "float32", challenger:read(task.result), expected)
  return norm(difference) <= MOST_DISAGREEMENT * norm(expected)
end

---A value that changes nothing about the steps costs no trial. The first trial is not charged to the deadline, since
---it is mostly the compiling that those steps would need anyway.
---@param task glnn.Search
---@param best table # the changes to start from
---@param skipped integer # how many values were tried before
---@return table changes
local function measure(task, best, skipped)
  local is_plan, started, first_steps = not task.result, core.clock(), task.steps_with(best)
  local champion = Trial.new(task.context, first_steps, task.evaluate, is_plan)
  local deadline = task.deadline + core.clock() - started
  local tried = { [fingerprint(first_steps)] = true }

  local function challenge(changes)
    local steps = task.steps_with(changes)
    local key = fingerprint(steps)
    if tried[key] or is_plan and not Trial.suits_plan(task.context, steps) then return end
    tried[key] = true
    local challenger = Trial.new(task.context, steps, task.evaluate, is_plan)
    if not beats(task, challenger, champion) then return challenger:close() end
    champion:close()
    champion = challenger
    best = changes
  end

  local place, unfinished = 0, nil
  for _, parameter in ipairs(task.parameters) do
    for _, value in ipairs(parameter[2]) do
      if place >= skipped and not unfinished and core.clock() >= deadline then
        unfinished = { seconds = task.seconds, tried = place }
      end
      local changes = list.copy(best)
      changes[parameter[1]] = value
      if place >= skipped and not unfinished then challenge(changes) end
      place = place + 1
    end
  end
  champion:close()
  best.unfinished = unfinished
  return best
end

---The changes that were fastest for these steps: when they were last measured, or else now if there is time.
---@param task glnn.Search
---@param defaults glnn.Step[] # with no changes
---@return table changes
function search.best(task, defaults)
  local results = search.results(task.context)
  local names = list.map(task.parameters, function(parameter) return parameter[1] end)
  local key = "tuning " .. core.hash(fingerprint(defaults) .. table.concat(names, " "))
  local known = results[key] or disk_cache.read(task.context, key)
  local changes = known and core.store.decode(known) or {}
  local unfinished = changes.unfinished
  changes.unfinished = nil
  local is_wanted = not known or unfinished and task.seconds > unfinished.seconds
  if is_wanted and core.clock() < task.deadline then
    changes = measure(task, changes, unfinished and unfinished.tried or 0)
    known = core.store.encode(changes)
    disk_cache.write(task.context, key, known)
    changes.unfinished = nil
  end
  results[key] = known
  return changes
end

return search
