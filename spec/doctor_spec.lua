local cases = require "glnn.doctor.cases"
local checks = require "glnn.doctor.checks"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local results = require "glnn.doctor.results"
local timing = require "glnn.doctor.timing"

describe("glnn.doctor", function()
  local report, parts = nil, {}
  setup(function()
    report = glnn.doctor { seconds = 0, progress = function(done, total) parts[done + 1] = total end }
  end)

  it("finds every kernel right on this device", function()
    assert.same({}, report.problems)
    assert.is_true(report.passed and #report.checks > #cases)
    assert.equal(#parts, parts[1])
  end)

  it("runs every kernel", function()
    local ran = { poison = true } -- only for debugging
    for _, check in ipairs(report.checks) do
      for _, kernel in ipairs(check.kernels) do
        ran[kernel] = true
      end
    end
    local function is_missed(name) return not name:find "/" and not ran[name] end
    assert.same({}, list.filter(list.keys(require "glnn.shaders"), is_missed), "give it a case in doctor/cases.lua")
  end)

  it("answers every probe", function()
    assert.same({}, list.filter(report.probes, function(probe) return probe.value == nil end))
    if os.getenv "EXPECT_INEXACT" then assert.is_true(report.probes[2].value > 0) end
  end)

  it("gives the same facts as text and as JSON", function()
    local text, data = tostring(report), json.decode(report:json())
    local renderer = glnn.default_context():info().renderer
    assert.matches("renderer      " .. renderer, text, 1, true)
    assert.matches("\n  ok +convolution, winograd .* winograd_output", text)
    assert.matches("No problem was found%.$", text)
    assert.same({ renderer, true }, { data.device.renderer, data.passed })
    assert.same(report.checks, data.checks)
    assert.is_number(data.profile.group_size)
  end)

  it("refuses an unknown option", function()
    expect.error(function() glnn.doctor { second = 1 } end, "unknown option 'second'")
  end)
end)

describe("a check of the doctor's", function()
  local transpose = list.filter(cases, function(case) return case.name == "transpose" end)[1]
  local function compare(change)
    local case = list.copy(transpose)
    case.body = function(x) return change(transpose.body(x)) end
    return checks.compare(case, results.transpose)
  end

  it("fails on one wrong element, and on right ones in the wrong order", function()
    local one = glnn.arange(0, 2 * 45 * 67):eq(1000):reshape { 2, 45, 67 }
    assert.is_false(compare(function(y) return y + 0.01 * one end).passed)
    assert.is_false(compare(function(y) return y:flip(3) end).passed)
  end)

  it("reports NaN and errors, and raises neither", function()
    assert.matches("NaN", compare(glnn.Tensor.sqrt).problem)
    assert.matches("does not compile", compare(glnn.elementwise "x +").problem)
  end)
end)

describe("a timing of the doctor's", function()
  it("has a model's default and tuned speed", function()
    local row = timing.measure("policy", 0.01)
    assert.is_nil(row.problem)
    assert.equal(4 * (152 * 64 + 64 * 64 + 64 * 3), row.multiply_adds)
    assert.is_true(row.default_seconds > 0 and row.tuned_seconds > 0)
  end)
end)
