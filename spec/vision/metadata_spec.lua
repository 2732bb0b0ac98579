-- The fixtures are stand-ins with the shapes and metadata of real exports. Their results are from Ultralytics 8.4's
-- predictor, torchvision and LiteRT.
local array = require "glnn.array"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"
local literal = require "glnn.vision.literal"
local onnx = require "spec.support.onnx"
local scratch = require "spec.support.scratch"(after_each)
local support = require "spec.vision.support"

local FIXTURES, INPUT, CELLS = "spec/vision/fixtures/", { 1, 3, 64, 64 }, 84
local vision, giving, rows = glnn.vision, support.giving, support.rows
local square = support.plain({ 0, 0, 0 }, 64, 64)

local function exported(output, metadata)
  local model = giving(INPUT, output)
  model.metadata.names = "{0: 'cat', 1: 'dog'}"
  for key, value in pairs(metadata) do
    model.metadata[key] = value
  end
  return model
end

describe("a model's metadata", function()
  it("gives a classifier its colours and labels", function()
    local orange = support.plain({ 200, 90, 30 }, 32, 48)
    local best = vision.classifier(FIXTURES .. "classifier_ultralytics.onnx")(orange)[1]
    local appended = vision.classifier(FIXTURES .. "tflite_appended_labels.tflite", { std = 1 })(orange)[1]
    assert.same({ "barrel", "anvil" }, { best.label, appended.label })
    expect.near({ 0.7149, 0.7466 }, { best.score, appended.score }, 1e-3)
  end)

  for name, case in pairs {
    rtdetr = { 96, { 48, 33.6, 80, 62.4 } },
    stride_four = { 96, { 48, 28.8, 80, 67.2 } },
    with_masks = { 96, { 48, 28.8, 80, 67.2 } },
    decoded_rows = { 128, { 48, 44.8, 80, 83.2 } },
  } do
    it("or its numbers, tell a detector's layout: " .. name, function()
      local found =
        vision.detector(FIXTURES .. "detector_" .. name .. ".onnx")(support.plain({ 0, 0, 0 }, case[1], 128))
      expect.near(
        { 2, 1, 0.9, 2, case[2] },
        { #found, found[1].class, found[1].score, found[2].class, found[1].box },
        1e-3
      )
    end)
  end

  it("makes boxes oriented, and suppresses them by Ultralytics' ProbIoU", function()
    local guesses = rows(CELLS, 7, { { 32, 32, 32, 8, 0, 0.9, 0.5 }, { 34, 33, 28, 10, 0, 0.8, 0.8 } }):transpose(2, 3)
    local model = exported(guesses, { task = "obb" })
    assert.same(
      { 1, 2 },
      { #vision.detector(model, { iou = 0.668 })(square), #vision.detector(model, { iou = 0.672 })(square) }
    )
    local listed = exported(rows(9, 7, { { 32, 32, 32, 8, 0.9, 1, 0.5 } }), { task = "obb", end2end = "True" })
    local cosine, sine = math.cos(0.5), math.sin(0.5)
    for _, found in ipairs { vision.detector(model)(square)[1], vision.detector(listed)(square)[1] } do
      expect.near(
        { 0.5, 32 - 16 * cosine + 4 * sine, 32 - 16 * sine - 4 * cosine },
        { found.angle, found.corners[1].x, found.corners[1].y }
      )
      expect.near(32 + 16 * cosine + 4 * sine, found.box[3])
      assert.equal("dog", found.label)
    end
  end)

  it("gives poses of any number of points, from cells or end to end", function()
    local metadata = { task = "pose", kpt_shape = "[2, 2]", kpt_names = "{0: ['nose', 'tail']}" }
    local cells = exported(rows(CELLS, 10, { { 32, 32, 8, 8, 0, 0.9, 30, 31, 34, 35 } }):transpose(2, 3), metadata)
    metadata.args = "{'batch': 1, 'nms': True, 'conf': None}"
    local listed = exported(rows(10, 10, { { 28, 28, 36, 36, 0.9, 1, 30, 31, 34, 35 } }), metadata)
    for _, model in ipairs { cells, listed } do
      local pose = vision.pose_estimator(model)(square)[1]
      expect.near({ { 28, 28, 36, 36 }, 34, 35 }, { pose.box, pose.points.tail.x, pose.points.tail.y })
      assert.equal("dog", pose.label)
    end
  end)

  it("is refused if it is for another task, or not true of the outputs", function()
    local guesses = rows(CELLS, 7, {}):transpose(2, 3)
    expect.error(function() vision.detector(exported(guesses, { task = "detect" })) end, "2 classes, as its metadata")
    expect.error(function() vision.segmenter(FIXTURES .. "detector_with_masks.onnx") end, "its task is 'segment'")
    expect.error(function() vision.pose_estimator(FIXTURES .. "detector_rtdetr.onnx") end, "its task is 'detect'")
    local points_without_metadata = rows(CELLS, 56, {}, 30):transpose(2, 3)
    expect.error(function() vision.detector(giving(INPUT, points_without_metadata)) end, "a head of your own")
  end)

  it("from MediaPipe drops low scores, or names what glnn lacks", function()
    local model = giving(INPUT, glnn.tensor { { 0.1, 0.6, 0.3 } })
    model.outputs[1].least_score = 0.2
    assert.equal(2, #vision.classifier(model, { std = 1 })(square))
    model.outputs[1].unapplied = "ScoreCalibrationOptions"
    expect.error(function() vision.classifier(model, { std = 1 }) end, "unsupported ScoreCalibrationOptions")
  end)

  it("from MediaPipe names a segmenter's activation, which a saved model keeps", function()
    local saved = scratch { ["model.glnn"] = "" } .. "/model.glnn"
    glnn.load("spec/formats/fixtures/segmenter.tflite"):save(saved)
    local model, red = glnn.load(saved), support.plain({ 255, 0, 0 }, 2, 2)
    local function chance(activation)
      model.outputs[1].activation = activation
      return vision.segmenter(model, { std = 1 })(red)[1].mask[1][1]
    end
    expect.near(
      { 0.731059, 0.576117, 1 },
      { chance(model.outputs[1].activation), chance "softmax", chance "none" },
      1e-5
    )
    expect.error(function() chance "unknown" end, "activation", "SEGMENTER_METADATA")
  end)

  it("is read as Python writes it", function()
    assert.same(
      { [0] = "it's", [1] = 'a "b": \\', x = { -1.5, true } },
      literal [[{0: "it's", 1: 'a "b": \\', 'x': (-1.5, True,), 'y': None}]]
    )
    assert.equal("a\194\160bed\226\128\139\\xa0", literal [['a\xa0bed\u200b\\xa0']])
    for _, text in ipairs { "{0: 'cut", "{0 'a'}", "[1, 2", ("["):rep(1e5), "" } do
      expect.error(function() literal(text) end, "Python literal")
    end
  end)
end)

describe("a detector's labels", function()
  local function ssd(classes)
    local model =
      giving(INPUT, rows(1, 4, { { 0, 0, 1, 1 } }), glnn.tensor { { 1 } }, glnn.tensor { { 1 } }, glnn.ones { 1 })
    model.outputs[2].classes = classes
    return model
  end
  local function label(model, text)
    return vision.detector(model, { std = 1, labels = scratch { list = text } .. "/list" })(square)[1].label
  end

  it("may start with a background, or be numbered from 0 or 1", function()
    for _, text in ipairs { "bird\ncat\ndog", "???\nbird\ncat\ndog", "1 bird\n2 cat\n3 dog", "0 bird\n1 cat\n2 dog" } do
      assert.equal("cat", label(ssd(3), text))
    end
  end)

  it("are refused where they cannot be matched with the classes", function()
    expect.error(function() label(ssd(3), "bird\ndog") end, "3 classes, but there are 2 labels")
    expect.error(function() label(ssd(nil), "???\nbird\ncat\ndog") end, "start with a background")
  end)

  it(
    "are counted by TFLite's detection operator",
    function()
      assert.is_true(glnn.load("spec/fixtures/tflite/built_detection_fast/model.tflite").outputs[2].classes > 1)
    end
  )
end)

describe("scores", function()
  it("are logits after a product, however small they are", function()
    local model = glnn.loadbytes(onnx.model {
      inputs = { { "x", { 1, 3, 1, 1 } } },
      outputs = { "y" },
      constants = { weights = array.from_nested({ { { { 0.5 } }, { { 0 } }, { { 0 } } } }, "float32") },
      nodes = { { "Conv", { "x", "weights" }, { "product" } }, { "Flatten", { "product" }, { "y" } } },
    })
    local found = vision.classifier(model, { std = 1 })(support.plain({ 255, 0, 0 }, 1, 1))
    expect.near(1 / (1 + math.exp(-0.5)), found[1].score)
  end)

  it("weigh BlazeFace's overlapping guesses, as in MediaPipe", function()
    local guesses = rows(896, 16, { { 60, 60, 40, 40, 50, 50 }, { 68, 60, 40, 40, 58, 50 } })
    local logits = rows(896, 1, { { math.log(9) }, { math.log(1.5) } }, -9)
    local faces =
      vision.face_detector(giving({ 1, 128, 128, 3 }, guesses, logits))(support.plain({ 0, 0, 0 }, 128, 128))
    local numbers = list.join({ #faces, faces[1].score, faces[1].points.right_eye.x }, faces[1].box)
    expect.near({ 1, 0.9, 57.2, 47.2, 44, 87.2, 84 }, numbers)
  end)
end)
