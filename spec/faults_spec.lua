-- Faults on the whole path: make a context, load a model, run it, read it back and save it.
local driver = require "spec.support.doubled"

local array = require "glnn.array"
local collect = require("spec.core.support").collect
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local ledger = require "spec.double.ledger"
local lfs = require "lfs"
local onnx = require "spec.support.onnx"
local support = require "spec.model.support"

local folder, jit = os.tmpname(), rawget(_G, "jit")

-- LuaJIT 2.1.0-beta3 itself crashes if an allocation fails inside compiled code, or in a built-in function that it
-- has in assembly.
if jit then
  jit.off()
  jit.flush()
  for name in ("char lower reverse sub upper"):gmatch "%S+" do
    rawset(string, name, driver.spare(string[name]))
  end
  rawset(_G, "tostring", driver.spare(tostring))
end

-- The models are tiny, since a walk is repeated for each of its allocations.
setup(function()
  assert(os.remove(folder) and lfs.mkdir(folder))
  local constants, nodes = { w = array.from_nested({ 1, 2 }, "float32") }, { { "Add", { "x", "w" }, { "y" } } }
  local model = { inputs = { { "x", { 3, 2 } } }, outputs = { "y" }, constants = constants, nodes = nodes }
  files.write(folder .. "/add.onnx", onnx.model(model))
  glnn.load(folder .. "/add.onnx"):save(folder .. "/add.glnn")
end)
teardown(function() os.execute(("rm -r '%s'"):format(folder)) end)
after_each(function() driver.behave {} end)

local function model_path(path)
  return function(context)
    local model = glnn.load(path, { context = context })
    local port = model.inputs[1]
    local result = model(glnn.ones(port.shape, { dtype = port.dtype, context = context })):tobytes()
    model:save(folder .. "/model.glnn")
    return result
  end
end

local PATHS = {
  ONNX = model_path(folder .. "/add.onnx"),
  TFLite = model_path(support.fixture "quantized.tflite"),
  [".glnn"] = model_path(folder .. "/add.glnn"),
  ["arrays and pictures"] = function(context)
    local x, options =
      glnn.frombytes(("abc"):rep(4), { 2, 2, 3 }, { dtype = "uint8", context = context }), { context = context }
    glnn.npy.save(folder .. "/x.npy", x)
    glnn.safetensors.save(folder .. "/x.safetensors", { x = glnn.npy.load(folder .. "/x.npy", options) })
    glnn.image.save(folder .. "/x.png", glnn.safetensors.load(folder .. "/x.safetensors", options).x)
    glnn.image.save(folder .. "/x.jpg", glnn.image.load(folder .. "/x.png", options))
    return glnn.image.load(folder .. "/x.jpg", options):tobytes()
  end,
}

for name, path in pairs(PATHS) do
  describe("the path through " .. name, function()
    local expected, blocks
    local function walk() return path(glnn.context()) end

    -- Everything that a walk made must go with the collector alone.
    local function check(succeeded, result, message)
      collect()
      local calls = driver.calls()
      if succeeded then assert.equal(expected, result) end
      if not succeeded then assert.matches(message, result) end
      assert.same({}, ledger.leaks(calls))
      assert.equal(blocks, driver.heap_blocks())
      return #ledger.find(calls, "fault") > 0
    end

    local function fail_each(fault, message)
      fault.fault_after = 0
      repeat
        driver.behave(fault)
        local succeeded, result = pcall(walk)
        driver.behave {}
        fault.fault_after = fault.fault_after + 1
      until not check(succeeded, result, message)
      assert.equal(expected, walk())
      assert.is_true(fault.fault_after > 5)
    end

    setup(function()
      glnn.set_default_context(glnn.context()) -- or a walk's context would become the default, and stay
      expected = walk()
    end)

    before_each(function()
      collect()
      driver.calls()
      blocks = driver.heap_blocks()
    end)

    it(
      "survives the failure of each GL allocation",
      function() fail_each({ lasting = true }, "glnn: out of device memory") end
    )

    it("survives the failure of each heap allocation", function() fail_each({ heap = true }, "glnn: .* memory") end)

    it(
      "survives losing its context at each GL allocation and dispatch",
      function() fail_each({ loses = true }, "glnn: the context is lost") end
    )

    it("survives the failure of Lua's allocations, at evenly spread places", function()
      local total, failures = driver.starve(2 ^ 31 - 1, walk), 0
      for place = 0, total, math.ceil(total / 20) do
        local _, succeeded, result = driver.starve(place, walk)
        check(succeeded, result, "not enough memory")
        failures = failures + (succeeded and 0 or 1)
      end
      assert.is_true(failures > 10)
      assert.equal(expected, walk())
    end)
  end)
end

describe("a runner whose run failed for lack of memory", function()
  for _, heap in ipairs { false, true } do
    it("gives the right result at its next run, after each " .. (heap and "heap" or "GL") .. " allocation", function()
      local small, large, faults = glnn.ones { 1, 2 }, glnn.ones { 2, 2 }, 0
      repeat
        local runner = glnn.load(support.fixture "open.onnx"):runner()
        runner:bind("x", small)
        runner:execute()
        runner:bind("x", large)
        driver.behave { fault_after = faults, lasting = true, heap = heap }
        local succeeded = pcall(runner.execute, runner)
        driver.behave {}
        runner:execute()
        expect.near({ { 1, 1, 13 ^ 0.5 }, { 1, 1, 13 ^ 0.5 } }, runner:output "roots")
        expect.near({ { 0, 0, 0, 1, 1, 1 }, { 0, 1, 2, 0, 1, 2 } }, runner:output "found")
        faults = faults + 1
      until succeeded
      assert.is_true(faults > 3)
    end)
  end
end)

describe("a full disk", function()
  -- Past the limit on a file's size, a write fails as it does on a full disk. So would the writes of the script in
  -- LUA_INIT with which `make test-drivers` collects shaders.
  local function with_no_room(code)
    local variables = ("trap '' XFSZ; ulimit -f 1; LUA_INIT= GLNN_CACHE='%s/full'"):format(folder)
    return support.in_process(
      variables,
      ("local glnn, folder = require 'glnn', %q\n%s"):format(folder .. "/full/", code)
    )
  end

  it("leaves each old file whole, and nothing beside it", function()
    if glnn.default_context():info().renderer:find "SwiftShader" then
      return pending "SwiftShader keeps its machine code in a file in memory, and crashes at the size limit"
    end
    local names = { "model.glnn", "x.jpg", "x.npy", "x.png", "x.safetensors" }
    lfs.mkdir(folder .. "/full")
    for _, name in ipairs(names) do
      files.write(folder .. "/full/" .. name, "old")
    end
    local printed = with_no_room [[
      local x = glnn.randint(0, 256, { 64, 64, 3 }, "uint8")
      local model = glnn.load "spec/fixtures/glnn/quantized.tflite"
      print(pcall(model.save, model, folder .. "model.glnn"))
      print(pcall(glnn.image.save, folder .. "x.jpg", x))
      print(pcall(glnn.npy.save, folder .. "x.npy", x))
      print(pcall(glnn.image.save, folder .. "x.png", x))
      print(pcall(glnn.safetensors.save, folder .. "x.safetensors", { x = x }))
      print("without a cache", (glnn.tensor(2) * 21):item() == 42)]]
    for _, name in ipairs(names) do
      assert.matches(("glnn: cannot write '%s/full/%s'"):format(folder, name), printed, 1, true)
      assert.equal("old", files.read(folder .. "/full/" .. name))
      os.remove(folder .. "/full/" .. name)
    end
    assert.matches("without a cache\ttrue", printed, 1, true)
    -- The cache's smallest entries fit under the limit, and are whole.
    for name in lfs.dir(folder .. "/full") do
      if name:find "%.cache$" then
        require("glnn.core").store.decode(files.read(folder .. "/full/" .. name))
        os.remove(folder .. "/full/" .. name)
      end
    end
    assert(lfs.rmdir(folder .. "/full"))
  end)
end)

describe("a limit on address space", function()
  it("lets a cold load work on one thread, or raise", function()
    if not io.open "/proc/self/statm" then return pending "this reads a process's size from /proc" end
    local measure = "require('glnn').default_context() print(io.open('/proc/self/statm'):read '*n')"
    local kilobytes = 4 * tonumber((support.in_process("", measure)))
    local load = [[
      local glnn = require "glnn"
      local context = glnn.default_context()
      assert(not pcall(context.compiler, context))
      local function network(x) return (x:matmul(x):softmax():cumsum(1) * 2):sum(2):sort():max() end
      local function run() return glnn.compile(network, { { 4, 4 } })(glnn.ones { 4, 4 }):item() end
      local succeeded, result = pcall(run)
      print(succeeded and ("%.3f"):format(result) or result:match "out of.*memory")]]
    local function outcome(megabytes)
      local limit = ("ulimit -v %d; GLNN_CACHE=off MESA_SHADER_CACHE_DISABLE=true"):format(kilobytes + 1024 * megabytes)
      return (support.in_process(limit, load):gsub("%s+$", ""))
    end
    assert.equal("8.000", outcome(500))
    local tight = outcome(8)
    assert.is_true(tight == "8.000" or tight:find "^out of" ~= nil, tight)
  end)
end)
