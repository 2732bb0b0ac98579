-- A report on this machine's device, for its user to read or to send.
local cases = require "glnn.doctor.cases"
local ceiling = require "glnn.doctor.ceiling"
local check = require "glnn.base.check"
local check_driver = require "glnn.doctor.driver"
local checks = require "glnn.doctor.checks"
local core = require "glnn.core"
local description = require "glnn.device.description"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local probes = require "glnn.doctor.probes"
local profiles = require "glnn.kernels.profiles"
local results = require "glnn.doctor.results"
local text = require "glnn.doctor.text"
local timing = require "glnn.doctor.timing"

---@class glnn.DoctorOptions
---@field seconds? number # for timing and tuning models: 90 by default, and 0 leaves them out
---@field progress? fun(done: integer, total: integer, next: string) # called before each part

---Plain data, which `tostring` turns into text.
---@class glnn.DoctorReport
---@field version string # glnn's
---@field interpreter string
---@field passed boolean # there is a device, and nothing failed on it
---@field problems string[]
---@field device? table # `context:info()`, with its `family`, `class` and `capabilities`
---@field profile table<string, any> # the kernels' default parameters
---@field probes { name: string, value: number|boolean|nil, problem: string? }[]
---@field driver glnn.DoctorCheck[] # of the constructs and services that drivers are known to get wrong
---@field checks glnn.DoctorCheck[] # of the kernels
---@field ceiling_gflops? number
---@field timings glnn.DoctorTiming[] # of as many models as there was time for
local Report = {}

---Gives the report as JSON text.
---@return string
function Report:json() return json.encode(self, { indent = 2 }) end

local REPORT = { __index = Report, __tostring = text }

local DEFAULT_SECONDS = 90

---The most telling first, since a slow device runs out of time.
local TIMED = { "mobilenet_v2", "matmul_1024", "matrix_vector_2048", "resnet18", "minilm", "blazeface" }

---A table's own and inherited fields, as JSON can hold them.
---@param fields table
---@return table
local function flattened(fields)
  local base = (getmetatable(fields) or {}).__index
  local flat = base and flattened(base) or {}
  for name, value in pairs(fields) do
    flat[name] = value == math.huge and "never" or value
  end
  return flat
end

---@param probe glnn.DoctorProbe
local function run_probe(probe)
  local succeeded, value = pcall(probe.measure)
  local is_finite = value == value and value ~= math.huge
  if not (succeeded and is_finite) then return { name = probe.name, problem = tostring(value) } end
  return { name = probe.name, value = value }
end

---@param report glnn.DoctorReport
---@param announce fun(part: string)
local function check_kernels(report, announce)
  for _, case in ipairs(cases) do
    announce(case.name)
    table.insert(report.checks, checks.compare(case, results[case.name]))
    for _, way in ipairs(list.keys(case.ways or {})) do
      table.insert(report.checks, checks.compare(case, results[case.name], way))
    end
  end
end

---@param report glnn.DoctorReport
---@param seconds number
---@param announce fun(part: string)
local function time_models(report, seconds, announce)
  local deadline = glnn.clock() + seconds
  local succeeded, speed = pcall(function() return ceiling(glnn.default_context())() end)
  if not succeeded then return table.insert(report.problems, tostring(speed)) end
  report.ceiling_gflops = 2e-9 * speed
  for index, name in ipairs(TIMED) do
    local left = math.max(deadline - glnn.clock(), 0)
    if left == 0 and index > 1 then break end
    announce(name)
    local row = timing.measure(name, left / (#TIMED - index + 1))
    table.insert(report.timings, row)
    if row.problem then table.insert(report.problems, ("%s: %s"):format(name, row.problem)) end
  end
end

---@param report glnn.DoctorReport
---@param context glnn.Context
---@param seconds number
---@param progress? fun(done: integer, total: integer, next: string)
local function examine(report, context, seconds, progress)
  local done, total = 0, 1 + #cases + (seconds > 0 and #TIMED or 0)
  local function announce(part)
    if progress then progress(done, total, part) end
    done = done + 1
  end
  local is_accepted, device = pcall(description.of, context)
  if not is_accepted then table.insert(report.problems, tostring(device)) end
  device = is_accepted and device or description.from_info(context:info())
  report.device = flattened(device)
  report.profile = flattened(profiles.for_device(device))
  announce "arithmetic"
  local has_checked, rows = pcall(check_driver, context)
  report.driver = has_checked and rows or { { name = "the driver", passed = false, problem = tostring(rows) } }
  if not is_accepted then return end
  report.probes = list.map(probes, run_probe)
  check_kernels(report, announce)
  for _, row in ipairs(list.join(report.driver, report.checks)) do
    if not row.passed then
      table.insert(report.problems, ("%s: %s"):format(row.name, row.problem or "a wrong result"))
    end
  end
  if seconds > 0 then time_models(report, seconds, announce) end
end

---Examines the default context's device: its profile and quirks, its arithmetic, every family of kernels against stored
---results, and the benchmark's models with default and tuned parameters. What fails is reported, not raised.
---@param options? glnn.DoctorOptions
---@return glnn.DoctorReport
local function doctor(options)
  options = check.options("doctor", options, { "seconds", "progress" })
  local seconds = check.type("doctor: seconds", options.seconds or DEFAULT_SECONDS, "number")
  local progress = options.progress and check.type("doctor: progress", options.progress, "function")
  local report =
    { version = core.version, problems = {}, profile = {}, probes = {}, driver = {}, checks = {}, timings = {} }
  report.interpreter = package.loaded.jit and package.loaded.jit.version or _VERSION
  local opened, context = pcall(glnn.default_context)
  if opened then
    examine(report, context, seconds, progress)
  else
    report.problems[1] = tostring(context)
  end
  report.passed = #report.problems == 0
  return setmetatable(report, REPORT)
end

return doctor
