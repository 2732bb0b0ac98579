local array = require "glnn.array"
local cases = require "spec.support.cases"
local compile = require "glnn.compile"
local disk_cache = require "glnn.device.disk_cache"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local onnx = require "spec.support.onnx"
local scratch = require "spec.support.scratch"(after_each)
local segments = require "glnn.runtime.segments"
local store = require("glnn.core").store
local support = require "spec.model.support"
local weights = require "glnn.compile.weights"

describe("a model's second load", function()
  local folder, capacity = nil, disk_cache.capacity

  before_each(function()
    folder = os.tmpname()
    os.remove(folder)
    stub(disk_cache, "folder", folder)
  end)

  local function entries()
    local paths = {}
    for index, file in ipairs(store.list_files(folder)) do
      paths[index] = folder .. "/" .. file.name
    end
    return paths
  end

  local function empty_cache()
    for _, path in ipairs(entries()) do
      os.remove(path)
    end
  end

  -- Runs `body`, and tells how often a segment was traced and a constant was packed.
  local function work_of(body)
    local traces, uploads = spy.on(segments, "record"), spy.on(weights, "compute")
    local succeeded, problem = pcall(body)
    traces:revert()
    uploads:revert()
    assert(succeeded, problem)
    return { #traces.calls, #uploads.calls }
  end

  after_each(function()
    disk_cache.folder:revert()
    disk_cache.capacity = capacity
    empty_cache()
    os.remove(folder)
  end)

  local function saved_network()
    local path = scratch { ["net.glnn"] = "" } .. "/net.glnn"
    local network = support.network(6)
    glnn.compile(network, { { 1, 3, -1, -1 } }):save(path)
    return path, network
  end

  local function scaling(factor)
    return onnx.model {
      inputs = { { "x", { 2 } } },
      outputs = { "y" },
      nodes = { { "Mul", { "x", "w" }, { "y" } } },
      constants = { w = array.from_list({ factor, 1 }, { 2 }, "float32") },
    }
  end

  it("neither traces nor packs, and its plan serves other sizes as the first one did", function()
    local path, network = saved_network()
    local x, larger = glnn.randn { 1, 3, 9, 11 }, glnn.randn { 1, 3, 14, 17 }
    local first = glnn.load(path)
    local wanted, wanted_larger = first(x):tobytes(), network(larger)
    first(larger)
    local second, result, result_larger
    local work = work_of(function()
      second = glnn.load(path)
      result, result_larger = second(x), second(larger)
    end)
    assert.same({ 0, 0 }, work)
    assert.equal(wanted, result:tobytes())
    expect.near(wanted_larger, result_larger, 1e-4)
    assert.equal(tostring(first:stats()), tostring(second:stats()))
    assert.equal(#first:layers(), #second:layers())
    local tiny = glnn.randn { 1, 3, 3, 3 }
    expect.near(network(tiny), second(tiny), 1e-4)
  end)

  it("packs nothing for another first size", function()
    local path = saved_network()
    glnn.load(path)(glnn.ones { 1, 3, 9, 11 })
    local other = glnn.ones { 1, 3, 11, 13 }
    assert.same({ 1, 0 }, work_of(function() glnn.load(path)(other) end))
  end)

  for _, name in ipairs { "onnx/gru_bidirectional", "onnx/four_bit_weights", "tflite/built_sizes_from_data" } do
    it("gives the right results for " .. name, function()
      local function check() cases.check("spec/fixtures/" .. name) end
      local first, second = work_of(check), work_of(check)
      assert.is_true(second[1] < first[1])
      assert.equal(0, second[2])
    end)
  end

  it("is not given the plan of another file, or of other options", function()
    assert.same({ 2, 1 }, glnn.loadbytes(scaling(2))({ 1, 1 }):totable())
    assert.same({ 3, 1 }, glnn.loadbytes(scaling(3))({ 1, 1 }):totable())
    for _, options in ipairs { { precision = "fp16" }, { fuse = false }, { kernels = { group_size = 16 } } } do
      assert.equal(1, work_of(function() glnn.loadbytes(scaling(2), options) end)[1])
      assert.equal(0, work_of(function() glnn.loadbytes(scaling(2), options) end)[1])
    end
    local chooses = { kernels = { group_size = function() return 8 end } }
    glnn.loadbytes(scaling(2), chooses)
    assert.equal(1, work_of(function() glnn.loadbytes(scaling(2), chooses) end)[1])
  end)

  it("sees a change in the file that holds its weights", function()
    local case, copies = "spec/fixtures/onnx/mlp_external_data", {}
    for _, file in ipairs(store.list_files(case)) do
      copies[file.name] = files.read(case .. "/" .. file.name)
    end
    local copy, x = scratch(copies), cases.tensors(case, "input")[1]
    local before = glnn.load(copy .. "/model.onnx")(x):tobytes()
    for name, bytes in pairs(copies) do
      if not (name:find "%.onnx$" or name:find "%.npy$") then files.write(copy .. "/" .. name, ("\0"):rep(#bytes)) end
    end
    assert.are_not.equal(before, glnn.load(copy .. "/model.onnx")(x):tobytes())
  end)

  it("rebuilds any entry that is damaged or gone", function()
    local path = saved_network()
    local x = glnn.randn { 1, 3, 9, 11 }
    empty_cache()
    local wanted = glnn.load(path)(x):tobytes()
    for index, entry in ipairs(entries()) do
      local bytes = files.read(entry)
      local middle = math.floor(#bytes / 2)
      files.write(entry, bytes:sub(1, middle - 1) .. string.char(255 - bytes:byte(middle)) .. bytes:sub(middle + 1))
      if index % 2 == 0 then os.remove(entry) end
      assert.equal(wanted, glnn.load(path)(x):tobytes())
      assert.same({ 0, 0 }, work_of(function() glnn.load(path)(x) end))
    end
  end)

  it("starts afresh if its weights would take over half of the cache", function()
    local path = saved_network()
    local x = glnn.ones { 1, 3, 9, 11 }
    disk_cache.capacity = glnn.load(path, { shapes = { x.shape } }):stats().weight_bytes
    empty_cache()
    glnn.load(path)(x)
    assert.same({}, entries())
  end)

  describe("of a function", function()
    local WIDTH, LAYERS = 512, 17

    -- Runs `body`, and tells how often a plan was compiled and a matrix was packed.
    local function compiling_of(body)
      local plans, uploads = spy.on(compile, "plan"), spy.on(weights, "compute")
      local succeeded, problem = pcall(body)
      plans:revert()
      uploads:revert()
      assert(succeeded, problem)
      local large = list.filter(uploads.calls, function(call) return call.refs[1].elements > WIDTH end)
      return { #plans.calls, #large }
    end

    local function write_matrix(path, seed)
      files.write(path, (glnn.randn({ WIDTH, WIDTH }, { seed = seed }) / 16):tobytes())
    end

    -- Two turns of a recurrent network whose matrix is quantized from a file.
    local function run(path, gain)
      local matrix = glnn.encode(glnn.encoded({ path = path }, { WIDTH, WIDTH }, "F32"), "Q8_0")
      local history = glnn.state { 2, WIDTH }
      local model = glnn.compile(function(x, position)
        for _ = 1, LAYERS do
          x = (x:linear(matrix):tanh() * gain):sin()
        end
        history:write(x:mean(1, true), 1, position)
        return history:read():sum(1)
      end, { { -1, WIDTH }, { "position", { 1 }, "int32" } })
      model(glnn.ones { 3, WIDTH }, { 1 })
      return model(glnn.randn({ 5, WIDTH }, { seed = 1 }), { 2 }):tobytes()
    end

    local function without_cache(...)
      local kept = disk_cache.folder
      disk_cache.folder = function() end
      local result = run(...)
      disk_cache.folder = kept
      return result
    end

    local path
    before_each(function()
      path = scratch { matrix = "" } .. "/matrix"
      write_matrix(path, 1)
    end)

    local function check(work, gain)
      local wanted = without_cache(path, gain)
      assert.same(work, compiling_of(function() assert.is_true(wanted == run(path, gain)) end))
      return wanted
    end

    it("neither compiles nor packs, though it has a state and an open size", function()
      check({ 1, 1 }, 2)
      check({ 0, 0 }, 2)
    end)

    it("follows a change in the function, or in its checkpoint", function()
      local first = check({ 1, 1 }, 2)
      assert.is_true(first ~= check({ 1, 0 }, 3))
      write_matrix(path, 2)
      assert.is_true(first ~= check({ 1, 1 }, 2))
    end)

    it("keeps its plan when its weights do not fit in the cache", function()
      disk_cache.capacity = 2 * WIDTH * WIDTH
      stub(disk_cache, "load", function(context, source) return context:program(source) end)
      finally(function() disk_cache.load:revert() end)
      check({ 1, 1 }, 2)
      check({ 0, 1 }, 2)
    end)

    it("follows the tensors that it uses, and keeps none of them on disk", function()
      local x = glnn.ones { 1, WIDTH }
      for seed = 1, 2 do
        local matrix = glnn.randn({ WIDTH, WIDTH }, { seed = seed }) / 16
        local function network(y)
          for _ = 1, 2 * LAYERS do
            y = y:matmul(matrix):softmax() * WIDTH
          end
          return y
        end
        for _, plans in ipairs { 1, 0 } do
          local model
          assert.same({ plans, 1 }, compiling_of(function() model = glnn.compile(network, { x }) end))
          expect.near(network(x), model(x), 1e-3)
        end
      end
      assert.is_true(list.all(store.list_files(folder), function(file) return file.size < 4 * WIDTH * WIDTH end))
    end)
  end)

  -- Last, since an operator stays registered.
  it("follows a user's operator, which no key can hold", function()
    for _, factor in ipairs { 5, 7 } do
      glnn.register_operator("onnx", "Mul", { build = function(_, x) return x * factor end })
      assert.same({ factor, factor }, glnn.loadbytes(scaling(2))({ 1, 1 }):totable())
    end
  end)
end)
