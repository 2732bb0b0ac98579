-- ONNX's own backend tests, from Debian's libonnx-testdata. Each gives the right answer or is refused as listed here.
local array = require "glnn.array"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local lfs = require "lfs"
local list = require "glnn.base.list"
local onnx = require "spec.support.onnx"

local ROOT = "/usr/share/libonnx-testdata/data/"

-- stylua: ignore
local REFUSED = {
  "dtype string", "dtype sequence", "dtype optional", "dtype bfloat16",
  "training", "ambiguous", "does not fit in float32",
}

local function arrays(folder, kind)
  local found = {}
  local function next_path() return ("%s/test_data_set_0/%s_%d.pb"):format(folder, kind, #found) end
  while lfs.attributes(next_path()) do
    found[#found + 1] = onnx.read_tensor(files.read(next_path()))
  end
  return found
end

local function to_tensor(host) return glnn.frombytes(array.bytes(host), host.shape, host.dtype) end

local TOLERANCES = { float16 = 1e-3, float32 = 1e-4, float64 = 1e-4 }

local function check(folder)
  local model = glnn.load(folder .. "/model.onnx")
  local outputs, expected =
    { model(list.unpack(list.map(arrays(folder, "input"), to_tensor))) }, arrays(folder, "output")
  model:close()
  assert.equal(#expected, #outputs, "the number of outputs")
  for index, want in ipairs(expected) do
    local got = outputs[index]
    assert.same({ want.dtype, want.shape }, { got.dtype, list.slice(got.shape) })
    -- The device holds a float64 in 32 bits, where some tests' denormals are zero.
    if want.dtype == "float64" then want = array.convert(want, "float32") end
    expect.near(array.to_list(want), expect.flat(got), TOLERANCES[want.dtype] or 0, ("output %d"):format(index))
  end
end

local function is_listed_refusal(problem)
  local reason = tostring(problem):match "glnn: unsupported ([^(]*)" or ""
  return not list.all(REFUSED, function(text) return not reason:find(text, 1, true) end)
end

describe("ONNX's backend tests", function()
  for suite, least in pairs { node = 866, ["pytorch-converted"] = 82, ["pytorch-operator"] = 31 } do
    if not lfs.attributes(ROOT .. suite) then
      pending(suite .. ": install Debian's libonnx-testdata to run them")
    else
      it(("%s: at least %d match, and the rest are refused"):format(suite, least), function()
        local passed, wrong = 0, {}
        for name in lfs.dir(ROOT .. suite) do
          -- Bernoulli's tests store one runtime's random draws.
          if name:find "^test_" and not name:find "bernoulli" then
            local matches, problem = pcall(check, ROOT .. suite .. "/" .. name)
            passed = passed + (matches and 1 or 0)
            if not matches and not is_listed_refusal(problem) then wrong[name] = tostring(problem) end
          end
        end
        assert.same({}, wrong)
        assert.is_true(passed >= least, ("only %d match"):format(passed))
      end)
    end
  end
end)
