-- Faults of real drivers, emulated: each is avoided by its quirk, and caught by the doctor without it.
local bitwise = require "glnn.device.bitwise"
local cases = require "glnn.doctor.cases"
local check_driver = require "glnn.doctor.driver"
local checks = require "glnn.doctor.checks"
local description = require "glnn.device.description"
local driver = require "spec.double.driver"
local expect = require "spec.support.expect"
local faulty_driver = require "spec.support.faulty_driver"
local glnn = require "glnn"
local list = require "glnn.base.list"
local results = require "glnn.doctor.results"
local with_quirks = require("spec.device.support").with_quirks

local function failures(context)
  local rows = list.filter(check_driver(context), function(row) return not row.passed end)
  return list.map(rows, function(row) return row.problem:match "GLNN_QUIRKS=(.*)" end)
end

local function passes_case(name)
  local case = list.filter(cases, function(each) return each.name == name end)[1]
  return checks.compare(case, results[name]).passed
end

local STEP = 2 ^ -24

local IS_RIGHT = {
  scalar_bitwise = function() return passes_case "whole quotients" end,
  broken_isnan = function() return passes_case "NaN" end,
  flushed_halves = function()
    local numbers = { STEP, -3 * STEP, 511 * STEP, 1023 * STEP, -1024 * STEP }
    local doubled = (glnn.tensor(numbers, "float16") * 2):totable()
    return list.equal(doubled, list.map(numbers, function(number) return 2 * number end))
  end,
}

describe("a driver's compiler", function()
  local original, context, uninstall
  local function open(fault, changes)
    original = glnn.default_context()
    glnn.set_cache_folder(false) -- or a program that a sound compiler made would be found there
    uninstall = faulty_driver.install(fault)
    context = with_quirks(glnn, changes, { limits = "minimum" })
    glnn.set_default_context(context)
  end
  after_each(function()
    uninstall()
    glnn.set_cache_folder(nil)
    context:close()
    glnn.set_default_context(original)
  end)

  for quirk, is_right in pairs(IS_RIGHT) do
    it(("that needs %s gets it from the probe"):format(quirk), function()
      open(quirk, "")
      assert.is_true(is_right())
      assert.is_string(context:info().quirks[quirk])
      assert.same({}, failures(context))
    end)

    it(("that needs %s is wrong without it, and the doctor says so"):format(quirk), function()
      open(quirk, "-" .. quirk)
      assert.is_false(is_right())
      assert.same({ quirk }, failures(context))
    end)
  end

  it("that flushes halves reads subnormal scales even without the quirk", function()
    open("flushed_halves", "-flushed_halves")
    local weights = glnn.encoded("\3\128" .. ("\5"):rep(32) .. "\255\3" .. ("\1"):rep(32), { 2, 32 }, "Q8_0")
    assert.same({ { -3 * 5 * 32 * STEP, 1023 * 32 * STEP } }, glnn.ones({ 1, 32 }):linear(weights):totable())
  end)

  it("that no quirk mends is refused by name", function()
    open("lost_shared_writes", "")
    local available, reason = glnn.available()
    assert.is_false(available)
    assert.matches("glnn: unsupported driver: " .. context:info().renderer, reason, 1, true)
    assert.same({ false, reason }, { glnn.available { limits = "minimum" } })
    expect.error(function() return glnn.ones { 2 } + 1 end, "computes wrongly: shared memory")
    local report = glnn.doctor { seconds = 0 }
    assert.is_false(report.passed)
    assert.matches("FAILED +shared memory", tostring(report))
  end)
end)

describe("the probe", function()
  it("runs once for a driver, and leaves no trace in a context's counts", function()
    if not glnn.cache_folder() then return pending "the cache is off" end
    for run = 1, 2 do
      local context = driver.context { limits = "device" }
      local before = context:stats()
      driver.calls()
      description.of(context)
      assert.same(before, context:stats())
      if run == 2 then assert.same({}, driver.calls()) end
      context:close()
    end
  end)
end)

describe("a driver's flaw", function()
  local context
  local function open(flaw, changes)
    driver.behave { flaw = flaw }
    context = with_quirks(driver, changes, { limits = "device" })
    return context
  end
  after_each(function()
    context:close()
    driver.behave {}
  end)

  for _, quirk in ipairs { "ignored_flushes", "unsafe_binaries", "unsafe_threads", "unsafe_timers" } do
    it(("is avoided by %s, and found by the doctor without it"):format(quirk), function()
      local info = open(quirk, "-useless_timers,-" .. quirk):info()
      local has_binaries = context:program("#version 310 es\nlayout(local_size_x = 1) in; void main() {}"):binary()
      if not (has_binaries and info.timestamps and info.api == "es") then
        return pending "this takes an ES driver with program binaries and timer queries"
      end
      assert.equal(quirk, failures(context)[1])
      context:close()
      assert.same({}, failures(open(quirk, "-useless_timers," .. quirk)))
    end)
  end

  it("in program binaries is found by the probe", function()
    glnn.set_cache_folder(false)
    finally(function() glnn.set_cache_folder(nil) end)
    if glnn.cache_folder() then return pending "GLNN_CACHE names a folder, which must not learn of the flaw" end
    description.of(open("unsafe_binaries", ""))
    assert.same({}, failures(context))
  end)
end)

describe("bitwise operators as calls", function()
  it("keep GLSL's precedence, and leave constant expressions alone", function()
    for plain, calls in pairs {
      ["x = a | b & c << 1 + d ^ e;"] = "x = bit_or(a, bit_xor(bit_and(b, bit_left(c, 1 + d)), e));",
      ["return a >> 1 >> b == c & d;"] = "return bit_and(bit_right(bit_right(a, 1), b) == c, d);",
      ["y = c ? ~f(a & 1).x * 2 : -a & -b;"] = "y = c ? bit_not(f(bit_and(a, 1)).x) * 2 : bit_and(-a, -b);",
      ["if (a && b) x[i] >>= c | 1;"] = "if (a && b) x[i] = bit_right(x[i], bit_or(c, 1));",
      ["const int n = (i & 1) << 2; v[TEAM >> 1];"] = "const int n = (i & 1) << 2; v[TEAM >> 1];",
      ["#define F(k) (k) & \\\n 3\nb = a ^ ~7; // c & d\n"] = "#define F(k) bit_and((k), 3)\nb = bit_xor(a, ~7);\n",
    } do
      assert.equal(calls:gsub(" ", ""), (bitwise.as_calls(plain):gsub(" ", "")))
    end
  end)
end)
