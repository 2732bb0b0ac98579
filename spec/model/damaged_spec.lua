local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local store = require("glnn.core").store
local support = require "spec.model.support"

local function saved(kind)
  local version = kind == "stateful" and 2 or 1
  return files.read(support.fixture(("version%d_%s.glnn"):format(version, kind)))
end

local function load_and_run(tree, shape)
  local model = glnn.loadbytes(store.encode(tree))
  return model(glnn.zeros(shape or model.inputs[1].shape, model.inputs[1].dtype))
end

describe("a damaged .glnn file", function()
  it("is refused with the reason if it is cut, altered or newer", function()
    local bytes = saved "onnx"
    expect.error(function() glnn.loadbytes(bytes:sub(1, -2)) end, "truncated")
    expect.error(function() glnn.loadbytes(bytes:sub(1, 3)) end, "truncated")
    expect.error(function() glnn.loadbytes(bytes:sub(1, 99) .. "\255" .. bytes:sub(101)) end, "checksum")
    expect.error(function() glnn.loadbytes(bytes:sub(1, 8) .. "\3" .. bytes:sub(10)) end, "version 3")
  end)

  it("is refused by the place of its fault if only its checksum is right", function()
    expect.error(function() glnn.loadbytes(store.encode { 1, 2 }) end, "holds no model")
    local tree = store.decode(saved "onnx")
    tree.source.graph.nodes[2].inputs = { 7 }
    expect.error(function() load_and_run(tree) end, "damaged: model.source.graph.nodes[2].inputs[1] must be a string")
    tree = store.decode(saved "onnx")
    tree.source.format = "os"
    expect.error(function() load_and_run(tree) end, "format must be one of onnx, tflite")
  end)

  it("cannot make an operator reach outside its input", function()
    local WRONG = {
      { "slice", { first = { 0, 2 }, step = { 1, 1 }, shape = { 2, 2 } }, "do not fit together" },
      { "reshape", { shape = { 100 } }, "do not fit together" },
      { "expand", { shape = { 4, 3 } }, "do not fit together" },
      { "permute", { order = { 1, 3 } }, "attributes.order[2] must be a whole number from 1 to 2" },
      { "reduce", { kind = "1); evil(", axes = { 1 } }, "attributes.kind must be one of" },
      { "relu", { dtype = "float32", slope = 1 }, "attributes.slope is unknown" },
      { "add", { dtype = "float32" }, "add cannot take 1 inputs" },
      { "reshape", { shape = { { ["="] = { "os.exit", 1 } } } }, "formula is malformed" },
      { "reshape", { shape = { { ["="] = { "size", 2, 1 } } } }, "does not come before it" },
      { "read_texture", {}, "unsupported operator read_texture" },
    }
    for _, case in ipairs(WRONG) do
      local graph = { results = { 2 }, arrays = {} }
      graph.inputs = { { name = "x", dtype = "float32", shape = { 2, 3 } } }
      graph.outputs = { { name = "y", dtype = "float32", shape = { -1 } } }
      graph.nodes = { { operator = case[1], inputs = { 1 }, attributes = case[2] } }
      expect.error(function() load_and_run { kind = "model", metadata = {}, files = {}, graph = graph } end, case[3])
    end
  end)

  -- Every place in the tree, as a table and a key.
  local function places(tree, found)
    local keys = {}
    for key in pairs(tree) do
      keys[#keys + 1] = key
    end
    table.sort(keys, function(a, b) return tostring(a) < tostring(b) end)
    for _, key in ipairs(keys) do
      found[#found + 1] = { tree, key }
      if type(tree[key]) == "table" and not tree[key].bytes then places(tree[key], found) end
    end
    return found
  end

  -- It is traced and lowered, where nonsense would do its harm, but no shader is compiled.
  local function plan(tree, shape)
    local stop = {}
    local options = { shapes = shape and { shape }, progress = function() error(stop) end }
    local succeeded, problem = pcall(glnn.loadbytes, store.encode(tree), options)
    return succeeded or problem == stop or problem
  end

  local NONSENSE = { -1, 0, 3, 2 ^ 40, 0.5, 0 / 0, "", "int8", true, {}, { 1 }, { { "x" } }, { a = 1 } }
  for kind, shape in pairs { onnx = { 2, 2 }, tflite = false, composed = { 1, 3, 4, 4 }, stateful = { 3, 2 } } do
    it(("with any nonsense in %s loads or gives a glnn error"):format(kind), function()
      local tree, seed = store.decode(saved(kind)), 1
      local all = places(tree, {})
      for _ = 1, tonumber(os.getenv "MUTATIONS" or 100) do
        seed = seed * 16807 % 2147483647
        local holder, key = list.unpack(all[seed % #all + 1])
        local original = holder[key]
        holder[key] = NONSENSE[math.floor(seed / #all) % (#NONSENSE + 1) + 1]
        local result = plan(tree, shape or nil)
        local change = ("%s = %s: %s"):format(key, tostring(holder[key]), tostring(result))
        assert.is_true(result == true or result:find "^[^\n]*glnn: " ~= nil, change)
        assert.is_nil(change:find "attempt to", change)
        holder[key] = original
      end
    end)
  end
end)

describe("a process killed while saving", function()
  it("leaves a whole file", function()
    local folder = os.tmpname()
    os.remove(folder)
    assert(store.make_folder(folder))
    local code = [[
      local glnn = require "glnn"
      local model, path = glnn.load "spec/fixtures/glnn/version1_onnx.glnn", %q
      model.files.ballast = ("x"):rep(2 ^ 23)
      model:save(path)
      os.execute "(sleep 0.1; kill -9 $PPID) &"
      for _ = 1, 5000 do model:save(path) end
      print "survived"]]
    assert.not_matches("survived", support.in_process("exec", code:format(folder .. "/model.glnn")))
    assert.equal(2 ^ 23, #glnn.load(folder .. "/model.glnn").files.ballast)
    for _, file in ipairs(store.list_files(folder)) do
      os.remove(folder .. "/" .. file.name)
    end
    os.remove(folder)
  end)
end)
