-- What a game's models cost its player: no copy on the disk, and none in the host's memory.
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local host = require "spec.double.host"
local onnx = require "spec.support.onnx"
local scratch = require "spec.support.scratch"(after_each)
local shell = require "spec.support.shell"
local writers = require "glnn.packing.writers"

local SIZE = 300

describe("a model with a large weight", function()
  local folder, archive, input, wanted

  before_each(function()
    local weight, bias = (glnn.arange(SIZE * SIZE) * 0.37):sin():reshape(SIZE, SIZE), glnn.arange(SIZE):float()
    input = bias:cos():reshape(1, SIZE):totable()
    wanted = (glnn.tensor(input):matmul(weight) + bias):totable()
    local bytes = onnx.model {
      inputs = { { "x", { 1, SIZE } } },
      outputs = { "y" },
      nodes = { { "MatMul", { "x", "w" }, { "p" } }, { "Add", { "p", "b" }, { "y" } } },
      constants = {
        w = { dtype = "float32", shape = weight.shape, bytes = weight:tobytes() },
        b = { dtype = "float32", shape = bias.shape, bytes = bias:tobytes() },
      },
    }
    folder = scratch { ["net.onnx"] = bytes, ["net.glnn"] = "", ["game.love"] = "", ["again.glnn"] = "" }
    archive = folder .. "/game.love"
    glnn.load(folder .. "/net.onnx"):save(folder .. "/net.glnn")
    local entries = { ["net.onnx"] = { path = folder .. "/net.onnx" }, ["net.glnn"] = { path = folder .. "/net.glnn" } }
    files.write_pieces(archive, function(write) writers.zip(write, entries) end)
  end)

  local function check(model) expect.near(wanted, model(input), 1e-3) end

  for _, name in ipairs { "net.onnx", "net.glnn" } do
    it("is neither held nor cached from an archive, yet saves whole: " .. name, function()
      local cache, usual = shell("mktemp -d"):match "%S+", glnn.cache_folder()
      glnn.set_cache_folder(cache)
      finally(function()
        glnn.set_cache_folder(usual or false)
        shell(("rm -r '%s'"):format(cache))
      end)
      local model = glnn.load(archive .. "!/" .. name)
      check(model)
      assert.equal("", (shell(("find '%s' -type f -size +300k"):format(cache))))
      model:save(folder .. "/again.glnn")
      check(glnn.load(folder .. "/again.glnn"))
      files.write(archive, files.read(archive) .. " ")
      expect.error(function() model:save(folder .. "/again.glnn") end, "has changed")
    end)
  end

  it("is read again after each loss of the context, unless the context was saved", function()
    assert(host.open())
    local context = glnn.context { adopt = true, recover = true }
    finally(function()
      context:close()
      host.close()
    end)
    local function replace()
      host.close()
      assert(host.open())
    end
    local model = glnn.load(archive .. "!/net.glnn", { context = context })
    for _, is_saved in ipairs { false, true, false, false } do
      check(model)
      if is_saved then context:save() end
      replace()
    end
    check(model)
    files.write(archive, files.read(archive) .. " ")
    replace()
    expect.error(function() model(input) end, "has changed")
  end)
end)
