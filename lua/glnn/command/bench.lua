local arguments = require "glnn.command.arguments"
local glnn = require "glnn"
local list = require "glnn.base.list"
local models = require "glnn.command.models"
local shapes = require "glnn.base.shapes"
local terminal = require "glnn.command.terminal"

local USUAL_RUNS, SLOWEST_SHOWN = 10, 10

local OPTIONS = {
  { name = "runs", value = "N", read = arguments.whole(1), help = "how many runs to time; 10 by default" },
  { name = "profile", help = "list every kernel in order, and not only the ten slowest" },
  models.SHAPE,
}

---@param port glnn.Port
---@param shape? integer[]
---@return glnn.Tensor
local function made_up_input(port, shape)
  shape = shape or port.shape
  if shape and shape[1] == -1 then shape = list.with(shape, 1, 1) end
  if not shape or list.find(shape, -1) then
    arguments.refuse("the input '%s' has open dimensions: give it a file, or --shape", port.name)
  end
  ---@cast shape -nil
  return port.dtype:find "float" and glnn.rand(shape, { seed = 1 }):to(port.dtype) or glnn.zeros(shape, port.dtype)
end

---@param body function
---@param ... any
---@return number seconds # until the device has finished too
---@return any result
local function timed(body, ...)
  local started = glnn.clock()
  local result = body(...)
  glnn.default_context():finish()
  return glnn.clock() - started, result
end

---@param seconds number
---@return string
local function milliseconds(seconds) return ("%.2f ms"):format(1000 * seconds) end

---@param report table
local function show_kernels(report)
  local kernels, total = list.slice(report.profile), 0
  for _, row in ipairs(kernels) do
    total = total + row.seconds
  end
  if not report.in_order then
    table.sort(kernels, function(a, b) return a.seconds > b.seconds end)
    kernels = list.slice(kernels, 1, math.min(#kernels, SLOWEST_SHOWN))
  end
  print(("\n%d of %d kernels, each timed alone:"):format(#kernels, #report.profile))
  terminal.columns(list.map(kernels, function(row)
    local share = ("%4.1f%%"):format(100 * row.seconds / total)
    return { "", share, milliseconds(row.seconds), row.kernel, row.shape and shapes.format(row.shape) or "", row.name }
  end))
end

---@type glnn.Subcommand
return {
  usage = "MODEL [[NAME=]INPUT...]",
  summary = "Time a model, and each of its kernels",
  details = "An input without a file is random, or zeros if it holds integers. An open batch is 1.\n",
  operands = { 1 },
  options = list.join(OPTIONS, models.PICTURE_OPTIONS, models.LOAD_OPTIONS),

  run = function(operands, options)
    local device = glnn.default_context():info().renderer
    local load_seconds, model = timed(models.open, operands[1], options)
    local sources = models.assign(list.slice(operands, 2), model.inputs, "input")
    local fixed, runner = models.shapes(options) or {}, model:runner()
    local inputs = list.map(model.inputs, function(port, position)
      local input = sources[position] and models.read_input(sources[position], port, options)
        or made_up_input(port, fixed[port.name] or fixed[position])
      runner:bind(position, input)
      return input
    end)
    local function time_run() return (timed(runner.execute, runner)) end
    local first_seconds = time_run()
    local times = list.map(list.range(1, options.runs or USUAL_RUNS), time_run)
    table.sort(times)
    return {
      device = device,
      load_seconds = load_seconds,
      first_seconds = first_seconds,
      runs = #times,
      fastest_seconds = times[1],
      median_seconds = (times[math.floor((#times + 1) / 2)] + times[math.ceil((#times + 1) / 2)]) / 2,
      slowest_seconds = times[#times],
      stats = runner:stats(),
      profile = list.slice(model:profile(list.unpack(inputs))),
      in_order = not options.json and options.profile or nil,
    }
  end,

  show = function(report)
    local stats, amount = report.stats, terminal.amount
    local spread = ("%s to %s"):format(milliseconds(report.fastest_seconds), milliseconds(report.slowest_seconds))
    terminal.columns {
      { "device", report.device },
      { "load", milliseconds(report.load_seconds) },
      { "first run", milliseconds(report.first_seconds) },
      { "median", ("%s (%d runs, %s)"):format(milliseconds(report.median_seconds), report.runs, spread) },
      { "work", ("%s multiply-adds in %d dispatches"):format(amount(stats.multiply_adds, ""), stats.dispatches) },
      { "weights", amount(stats.weight_bytes, "B") },
      { "activations", amount(stats.activation_bytes, "B") },
    }
    show_kernels(report)
  end,
}
