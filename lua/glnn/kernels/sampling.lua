-- The draw of an index from each row of logits. On a GPU, many invocations first sum up a long row for the team that
-- draws.
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local team = require "glnn.kernels.team"
local views = require "glnn.kernels.views"

local sampling = {}

---What every device allows in a work group.
local TEAM = 128

---A team reads fewer logits in less time than another dispatch takes.
local FEWEST_TO_SUMMARISE = 4096

---The team reads every run's summary, and all the slices of a few. It lists those in shared memory.
local SHORTEST_RUN, MOST_RUNS = 16, 2048

---See shaders/common/summary.glsl.
local SUMMARY_ROWS = 3

---Launches shaders/sample_runs.glsl, and has the draw read its summary.
---@param schedule glnn.Schedule
---@param draw glnn.Launch
local function summarise(schedule, draw)
  local logits = draw.reads.logits
  local rows, slices = views.rows(logits), views.slices(logits)
  local run_length = sizes.max(2 * shapes.pieces(slices, 2 * MOST_RUNS), SHORTEST_RUN)
  local runs = shapes.pieces(slices, run_length)
  local summary = schedule:allocate({ SUMMARY_ROWS * rows, 4 * (runs + 1) }, "float32", true)
  schedule:launch {
    kernel = "sample_runs",
    invocations = rows * runs,
    work = 64 * run_length,
    uniforms = { channels = views.channels(logits), runs = runs, run_length = run_length },
    reads = draw.reads,
    target = { view = summary },
  }
  draw.reads = { logits = logits, summary = summary }
  draw.parameters = { summarised = true, most_runs = MOST_RUNS }
  draw.uniforms.runs = runs
  draw.uniforms.run_length = run_length
end

---@param schedule glnn.Schedule
---@param logits glnn.View # rows x channels
---@param settings glnn.View # temperature, top k, top p, min p and a seed
---@param target glnn.Target # rows x 1
function sampling.run(schedule, logits, settings, target)
  local channels = views.channels(logits)
  local draw = {
    kernel = "sample",
    invocations = views.rows(logits),
    work = 32 * channels,
    parameters = {},
    uniforms = { channels = channels },
    reads = { logits = logits, settings = settings },
    target = target,
  }
  if schedule.profile.team_size > 1 and sizes.estimate(channels) >= FEWEST_TO_SUMMARISE then
    summarise(schedule, draw)
  end
  team.launch(schedule, draw, TEAM)
end

return sampling
