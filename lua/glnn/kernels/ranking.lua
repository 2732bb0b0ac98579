-- The places of the best elements of each row, found by a tournament: each round keeps the best of every run.
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local team = require "glnn.kernels.team"
local views = require "glnn.kernels.views"

local ranking = {}

---How many entries shaders/select.glsl can rank: they fit in 16 KiB, and a group of 64 stays within the cap on loops.
local CAPACITY = 1920
local GROUP_SIZE = 64

---A run is at least a slice, and the runs of all the winners must fit.
ranking.MOST_WINNERS = CAPACITY / 4

local LONGEST_RUN = 512
local LONGEST_SELECTION_RUN = 64

---A round with no more entries than this is ranked whole, however few winners are wanted.
local SHORTEST_ROUND = 128

local HIGHEST_KEY, LOWEST_KEY = 2147483647, -2147483647

---@class glnn.Order
---@field descending boolean # the largest element is the best
---@field nan_wins boolean
---@field last? boolean # of equal elements, the last is the best

---@class glnn.Round
---@field view glnn.View # the source, or a row for each entry: its place, and its key
---@field length glnn.Size # for each row of the source
---@field is_entries? boolean
---@field run_length? glnn.Size # how many of it each entry of the next round stands for
---@field run_elements? glnn.Size # and how many elements those are

---@param kernel string
---@param order glnn.Order
---@param round glnn.Round
---@param target glnn.Target
---@return glnn.Launch
local function round_launch(kernel, order, round, target)
  return {
    kernel = kernel,
    invocations = 0,
    parameters = { entries = round.is_entries or false, float = dtypes.is_float(round.view.slot.format) },
    uniforms = {
      key_flip = order.descending and 0 or -1,
      place_flip = order.last and -1 or 0,
      nan_key = order.nan_wins and HIGHEST_KEY or LOWEST_KEY,
      span = round.length,
      run_length = round.run_length,
      run_elements = round.run_elements,
    },
    reads = { source = round.view },
    target = target,
    dtype = "int32",
  }
end

---@param schedule glnn.Schedule
---@param count glnn.Size
---@return glnn.Target
local function new_entries(schedule, count) return { view = schedule:allocate({ count, 2 }, "int32") } end

---Finds the best of each run of a round.
---@param schedule glnn.Schedule
---@param order glnn.Order
---@param round glnn.Round
---@param rows glnn.Size
---@param team_size integer
---@param target? glnn.Target # of the last round
---@return glnn.Round
local function play(schedule, order, round, rows, team_size, target)
  local runs = target and 1 or shapes.pieces(round.length, round.run_length)
  local launch = round_launch("extreme", order, round, target or new_entries(schedule, rows * runs))
  launch.invocations = rows * runs
  launch.uniforms.runs = runs
  launch.work = sizes.min(round.run_length, round.length)
  team.launch(schedule, launch, team_size)
  return { view = launch.target.view, length = runs, is_entries = true }
end

---Writes the place, from 0, of each row's best element.
---@param schedule glnn.Schedule
---@param source glnn.View # whose rows are not empty
---@param order glnn.Order
---@param target glnn.Target # with one channel
function ranking.best(schedule, source, order, target)
  local rows = views.rows(source)
  local round = { view = source, length = views.channels(source) }
  repeat
    local team_size = team.size(schedule, rows, shapes.pieces(round.length, 4))
    round.run_length = team_size * LONGEST_RUN
    local is_final = sizes.at_most(round.length, round.run_length)
    round = play(schedule, order, round, rows, team_size, is_final and target or nil)
  until is_final
end

---The rounds of a tournament, up to one that is short enough to rank whole but still has `count` entries.
---@param schedule glnn.Schedule
---@param source glnn.View
---@param order glnn.Order
---@param count integer
---@return glnn.Round[]
local function play_rounds(schedule, source, order, count)
  local short = math.max(4 * count, SHORTEST_ROUND)
  local most_slices = math.floor(math.min(CAPACITY / count, LONGEST_SELECTION_RUN) / 4)
  local round = { view = source, length = views.channels(source) }
  local rounds, elements = { round }, 1
  while sizes.less(short, round.length) do
    round.run_length = 4 * sizes.min(most_slices, shapes.pieces(round.length, 4 * short))
    elements = elements * round.run_length
    round.run_elements = elements
    round = play(schedule, order, round, views.rows(source), 1)
    rounds[#rounds + 1] = round
  end
  return rounds
end

---Writes the places, from 0, of each row's best elements, in order. It reads the whole row once.
---@param schedule glnn.Schedule
---@param source glnn.View
---@param order glnn.Order
---@param result glnn.View # dense, with 1 to MOST_WINNERS channels
function ranking.several(schedule, source, order, result)
  local rows, count = views.rows(source), sizes.fix(views.channels(result))
  local places = { view = assert(views.reshape(result, { rows * count, 1 })) }
  if count == 1 then return ranking.best(schedule, source, order, places) end

  local rounds, winners = play_rounds(schedule, source, order, count), nil
  rounds[1].view = assert(views.reshape(source, list.join(source.shape, { 1 })))
  for index = #rounds, 1, -1 do
    local target = index == 1 and places or new_entries(schedule, rows * count)
    local launch = round_launch("select", order, rounds[index], target)
    launch.invocations = rows * GROUP_SIZE
    launch.group_size = GROUP_SIZE
    launch.parameters.capacity = CAPACITY
    launch.parameters.narrowed = winners ~= nil
    launch.uniforms.count = count
    if winners then launch.reads.winners = winners end
    launch.work = CAPACITY
    schedule:launch(launch)
    winners = target.view
  end
end

return ranking
