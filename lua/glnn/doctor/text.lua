-- A report as text for people.
local ascii = require "glnn.base.ascii"
local columns = require "glnn.base.columns"
local list = require "glnn.base.list"

---@param value any
---@return string
local function show(value)
  if type(value) == "boolean" then return value and "yes" or "no" end
  if type(value) == "number" then return ascii.decimal(value % 1 == 0 and "%.0f" or "%.3g", value) end
  if type(value) ~= "table" then return value or "" end
  return table.concat(list.map(value, show), type(value[1]) == "number" and "x" or " ")
end

---@param title string
---@param rows any[][]
---@return string
local function section(title, rows)
  local lines = { title }
  rows = list.map(rows, function(row) return list.map(row, show) end)
  for _, line in ipairs(columns.align(rows)) do
    lines[#lines + 1] = "  " .. line
  end
  if #rows == 0 then lines[2] = "  none" end
  return table.concat(lines, "\n")
end

---@param fields table<string, any>
---@return any[][]
local function rows_of(fields)
  return list.map(list.keys(fields), function(key) return { key, fields[key] } end)
end

---@param device table
---@return string
local function device_section(device)
  local capabilities = list.filter(list.keys(device.capabilities), function(name) return device.capabilities[name] end)
  return section("Device", {
    { "renderer", device.renderer },
    { "vendor", device.vendor },
    { "version", device.version },
    { "family", device.family },
    { "class", device.class },
    { "capabilities", capabilities[1] and capabilities or "none" },
  })
end

---@param check glnn.DoctorCheck
local function check_row(check)
  if check.problem then return { "FAILED", check.name, check.problem } end
  if not check.error then return { "ok", check.name } end
  return { check.passed and "ok" or "FAILED", check.name, ascii.decimal("%.1e", check.error), check.kernels }
end

---@param row glnn.DoctorTiming
local function timing_row(row)
  if row.problem then return { row.name, row.problem } end
  local function figure(number) return ascii.decimal("%.2f", number) end
  local gflops = 2e-9 * row.multiply_adds / math.min(row.default_seconds, row.tuned_seconds)
  local default, tuned = figure(1000 * row.default_seconds), figure(1000 * row.tuned_seconds)
  return { row.name, row.dispatches, figure(row.start_seconds), default, tuned, figure(gflops) }
end

---@param report glnn.DoctorReport
---@return string
return function(report)
  local parts = { ("glnn %s on %s"):format(report.version, report.interpreter) }
  if report.device then
    local probes = list.map(report.probes, function(probe) return { probe.name, probe.problem or probe.value } end)
    list.append(parts, {
      device_section(report.device),
      section("Limits", rows_of(report.device.limits)),
      section("Profile", rows_of(report.profile)),
      section("Quirks", rows_of(report.device.quirks)),
      section("The driver, with those quirks", list.map(report.driver, check_row)),
      section("The driver's own arithmetic, which glnn allows for", probes),
      section("Kernels, with their relative errors", list.map(report.checks, check_row)),
    })
  end
  if report.ceiling_gflops then
    local heading = { "model", "dispatches", "start s", "default ms", "tuned ms", "GFLOP/s" }
    local title = ("Speed, where a shader of bare multiply-adds makes %s GFLOP/s"):format(show(report.ceiling_gflops))
    parts[#parts + 1] = section(title, list.join({ heading }, list.map(report.timings, timing_row)))
  end
  local problems = list.map(report.problems, function(problem) return { problem } end)
  parts[#parts + 1] = report.passed and "No problem was found." or section("Problems", problems)
  return table.concat(parts, "\n\n")
end
