-- Times each kernel of a model.
local Stopwatch = require "glnn.device.stopwatch"
local ascii = require "glnn.base.ascii"
local clock = require("glnn.core").clock
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local statistics = require "glnn.inspect.statistics"

local profile = {}

---@class glnn.ProfileRow
---@field name string # of the first layer
---@field names string[] # of all the layers that were fused
---@field operators string[]
---@field kernel string # "host" for a step between segments
---@field shape? integer[] # of the result, as the kernel lays it out
---@field dispatches integer
---@field seconds number
---@field multiply_adds integer
---@field gflops number

---Each row keeps its fastest time of at most this many runs, of which no more start after this many seconds.
local MOST_RUNS, MOST_SECONDS = 5, 1

---@param layer glnn.Layer|{ names: string[], operators: string[], multiply_adds: integer }
---@param kernel string
---@param values glnn.SizeValues
---@return glnn.ProfileRow
local function new_row(layer, kernel, values)
  return {
    name = layer.names[1] or "",
    names = list.slice(layer.names),
    operators = list.slice(layer.operators),
    kernel = kernel,
    shape = layer.shape and list.slice(sizes.resolve(layer.shape, values)),
    multiply_adds = sizes.evaluate(layer.multiply_adds, values),
    dispatches = 0,
    seconds = 0,
  }
end

---A loop's body is timed for one turn, which stands for them all.
---@param instance glnn.Instance
---@param rows glnn.ProfileRow[]
local function time_dispatches(instance, rows)
  local context, layer = instance.plan.context, nil
  local times = Stopwatch.time(
    context,
    #instance.plan.steps,
    function(index) instance.launches[index].dispatch:run() end
  )
  for index, step in ipairs(instance.plan.steps) do
    local turns = statistics.turns(step, instance.values)
    local seconds = times[index] * turns
    if step.layer then
      if step.layer ~= layer then
        rows[#rows + 1] = new_row(step.layer, step.kernel, instance.values)
        rows[#rows].multiply_adds = rows[#rows].multiply_adds * turns
      end
      local row = rows[#rows]
      local is_listed = ("+%s+"):format(row.kernel):find("+" .. step.kernel .. "+", 1, true)
      if not is_listed then row.kernel = row.kernel .. "+" .. step.kernel end
      layer = step.layer
      row.seconds = row.seconds + seconds
      row.dispatches = row.dispatches + 1
    end
  end
  local has_loops = list.any(instance.spans, function(span) return span.loop end)
  if has_loops then instance:run() end -- for the results that later segments read
end

---@param execution glnn.Execution
---@return glnn.ProfileRow[]
local function time_run(execution)
  local rows = {}
  execution:reset()
  local started = clock()
  execution:run(function(stage)
    if stage.instance then
      time_dispatches(stage.instance, rows)
    else
      execution.engine.context:finish()
      local layer = execution.engine.definition.layers[stage.segment.position]
      rows[#rows + 1] = new_row(
        { names = { layer.name }, operators = { layer.operator }, multiply_adds = 0 },
        "host",
        {}
      )
      rows[#rows].seconds = clock() - started
    end
    started = clock()
  end)
  return rows
end

---@param text string
---@param width integer
---@return string # its end, which is where layers' names differ
local function shorten(text, width)
  text = text:gsub("%c", " ")
  return #text <= width and text or "..." .. text:sub(3 - width):gsub("^[\128-\191]+", "")
end

local LINE = "%-40s  %-22s  %-14s  %-18s  %9s  %5s  %8s"

---@param multiply_adds number
---@param seconds number
---@return number
local function gflops(multiply_adds, seconds) return seconds > 0 and 2e-9 * multiply_adds / seconds or 0 end

local TABLE = {}

function TABLE.__tostring(rows)
  local lines = { LINE:format("layer", "operators", "kernel", "shape", "ms", "%", "GFLOP/s") }
  local function add(row, ...)
    local share = rows.seconds > 0 and 100 * row.seconds / rows.seconds or 0
    local figures = { ascii.decimal("%.3f", 1000 * row.seconds), ascii.decimal("%.1f", share) }
    figures[3] = row.gflops > 0 and ascii.decimal("%.2f", row.gflops) or ""
    lines[#lines + 1] = LINE:format(list.unpack(list.join({ ... }, figures))):gsub(" +$", "")
  end
  for _, row in ipairs(rows) do
    local operators, shape = table.concat(row.operators, " "), row.shape and shapes.format(row.shape) or ""
    add(row, shorten(row.name, 40), operators:sub(1, 22), row.kernel, shape)
  end
  add(rows, "total", "", "", "")
  return table.concat(lines, "\n")
end

---@param execution glnn.Execution
---@param inputs glnn.DeviceArray[]
---@return glnn.ProfileRow[]|{ seconds: number, gflops: number }
function profile.measure(execution, inputs)
  execution.inputs = inputs
  execution:run()
  local deadline, rows = clock() + MOST_SECONDS, time_run(execution)
  for _ = 2, MOST_RUNS do
    if clock() > deadline then break end
    for index, again in ipairs(time_run(execution)) do
      if rows[index] then rows[index].seconds = math.min(rows[index].seconds, again.seconds) end
    end
  end
  local seconds, multiply_adds = 0, 0
  for _, row in ipairs(rows) do
    row.gflops = gflops(row.multiply_adds, row.seconds)
    seconds, multiply_adds = seconds + row.seconds, multiply_adds + row.multiply_adds
  end
  ---@diagnostic disable-next-line: inject-field
  rows.seconds, rows.gflops = seconds, gflops(multiply_adds, seconds)
  return setmetatable(rows, TABLE)
end

return profile
