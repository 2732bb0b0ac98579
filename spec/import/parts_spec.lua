local cases = require "spec.support.cases"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local onnx = require "spec.support.onnx"

local function saved(model, options)
  local path = os.tmpname()
  model:save(path)
  local copy = glnn.load(path, options)
  os.remove(path)
  return copy
end

describe("the option outputs", function()
  local bytes = onnx.model {
    inputs = { { "x", { 2 } }, { "words", { 1 }, "string" } },
    outputs = { "scores", "label", "pieces" },
    nodes = {
      { "Abs", { "x" }, { "hidden" } },
      { "Neg", { "hidden" }, { "scores" } },
      { "ZipMap", { "scores" }, { "map" }, domain = "ai.onnx.ml" },
      { "Identity", { "map" }, { "label" } },
      { "StringSplit", { "words" }, { "pieces" } },
    },
  }

  it("is what a refusal suggests, where some outputs need nothing that is lacking", function()
    expect.error(function() glnn.loadbytes(bytes) end, "ai.onnx.ml.ZipMap", "StringSplit", 'outputs = { "scores" }')
    expect.error(function() glnn.loadbytes(bytes, { outputs = { "label" } }) end, "unsupported", "ZipMap")
  end)

  it("loads those outputs, or inner tensors, in its order, and a saved model keeps the choice", function()
    local model = glnn.loadbytes(bytes, { outputs = { "scores", "hidden" } })
    for _, loaded in ipairs { model, saved(model) } do
      local scores, hidden = loaded { -1, 2 }
      assert.same({ { -1, -2 }, { 1, 2 } }, { scores:totable(), hidden:totable() })
    end
  end)

  it("refuses what names no tensor", function()
    expect.error(
      function() glnn.loadbytes(bytes, { outputs = { "score" } }) end,
      "no tensor is named 'score'",
      "'label'"
    )
    expect.error(function() glnn.loadbytes(bytes, { outputs = {} }) end, "at least one name")
  end)
end)

describe("a TFLite signature", function()
  local path = cases.model_path "spec/fixtures/tflite/built_signatures"

  it("is listed, while the first graph loads with its tensors' names", function()
    local model = glnn.load(path)
    assert.same({ "negate", "grow" }, model.signatures)
    assert.matches("signatures: negate, grow", tostring(model))
    assert.equal("t0", model.inputs[1].name)
  end)

  it("loads by name with its own names, from the file or a saved copy", function()
    local options = { signature = "grow" }
    local chosen = glnn.load(path, options)
    for _, model in ipairs { chosen, saved(chosen), saved(chosen, options), saved(glnn.load(path), options) } do
      assert.same({ 4, 3 }, model:run({ t1 = { -3, 2 } }).t1:totable())
    end
    assert.same({ -1, 2, -3 }, glnn.load(path, { signature = "negate" }):run({ x = { 1, -2, 3 } }).negative:totable())
  end)

  it("that the file lacks is refused with those that it has", function()
    expect.error(function() glnn.load(path, { signature = "shrink" }) end, "'shrink'", "'negate', 'grow'")
  end)
end)
