local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "spec.vision.support"

local vision, giving, rows = glnn.vision, support.giving, support.rows

local function field(items, key)
  return list.map(items, function(item) return item[key] end)
end

describe("a classifier", function()
  local means = glnn.compile(function(x) return x:mean { 3, 4 } end, { { 1, 3, 8, 8 } })
  local photo = support.plain({ 51, 153, 102 }, 9, 14)

  local function with_labels(text)
    local path = os.tmpname()
    files.write(path, text)
    local succeeded, made = pcall(vision.classifier, means, { std = 1, labels = path })
    os.remove(path)
    return field(assert(succeeded and made, made):classify(photo), "label")
  end

  it("ranks probabilities, and takes other scores for logits", function()
    local found = vision.classifier(means, { std = 1, limit = 2 })(photo)
    assert.same({ { 1, 2 }, { "class 1", "class 2" } }, { field(found, "class"), field(found, "label") })
    expect.near({ 0.6, 0.4 }, field(found, "score"))
    expect.near({ 0.866813, 0.11731, 0.015876 }, field(vision.classifier(means, { std = 0.1 })(photo), "score"), 1e-4)
  end)

  it("sees a tensor as it was at the start, and refuses options with it", function()
    local classifier, frame = vision.classifier(means, { std = 1 }), photo:clone()
    local job = classifier:start(frame)
    frame:write(support.plain({ 255, 0, 0 }, 9, 14))
    assert.equal(1, job:result()[1].class)
    expect.error(function() classifier:classify(frame, { limit = 1 }) end, "give options when it is opened")
  end)

  it("reads labels as people save them", function()
    for _, text in ipairs {
      "\239\187\191red \r\ngreen\t\r\nblue\r\n\r\n",
      "red\rgreen\rblue",
      "0  red\n1  green\n2  blue\n",
      "2 blue\n0 red\n1 green",
      "0,red\n1,green\n2,blue",
      "1. red\n2. green\n3. blue",
    } do
      assert.same({ "green", "blue", "red" }, with_labels(text))
    end
    expect.error(function() with_labels "\255\254r\0\n\0" end, "UTF-16")
    expect.error(function() with_labels "red\n" end, "3 classes, but there are 1 labels")
  end)

  it("takes textures and pictures of any size, and can be stepped", function()
    local classifier = vision.classifier(means, { std = 1 })
    local texture = glnn.default_context():texture { width = 2, height = 1, format = "rgba8" }
    texture:write(("\255\0\0\255"):rep(2))
    local job = classifier:start(texture)
    texture:write(("\0\0\255\255"):rep(2))
    repeat
    until job:step(0)
    assert.same({ 0, 2, 1 }, { job:result()[1].class, classifier(texture)[1].class, classifier(photo)[1].class })
    classifier:close()
    expect.error(function() classifier(photo) end, "closed")
    assert.same({ 1, 3 }, means(glnn.ones { 1, 3, 8, 8 }).shape)
  end)

  it("says what is missing, or does not fit", function()
    expect.error(function() vision.classifier(means) end, "give the options mean and std")
    local open = glnn.compile(function(x) return x:mean { 3, 4 } end, { { 1, 3, -1, -1 } })
    expect.error(function() vision.classifier(open, { std = 1 }) end, "width and height")
    assert.equal(1, vision.classifier(open, { std = 1, width = 5, height = 3 })(photo)[1].class)
    expect.error(function() vision.classifier(glnn.compile(glnn.relu, { { 1, 3, 8, 8 } })) end, "gives 1x3x8x8 float32")
    expect.error(function() vision.classifier(glnn.compile(glnn.relu, { { 1, 9 } })) end, "one picture", "1x9")
    expect.error(function() vision.classifier(means, { std = 1 })(7) end, "expected a picture")
    expect.error(function() vision.classifier(means, { std = 1 })(glnn.ones { 3, 9, 9 }) end, "got 3x9x9")
  end)
end)

describe("a detector", function()
  -- The model's 64 x 64 shows this photo at half size, between bars of 16 rows.
  local INPUT, CELLS = { 1, 3, 64, 64 }, 8 * 8 + 4 * 4 + 2 * 2
  local photo = support.plain({ 0, 0, 0 }, 64, 128)

  local function expect_one(model, options)
    local found = vision.detector(model, options):detect(photo)
    assert.same({ 1 }, field(found, "class"))
    expect.near({ 0.72, { 32, 16, 96, 48 } }, { found[1].score, found[1].box })
    return found[1]
  end

  it("reads YOLOv8, in pixels or shares, with Ultralytics' names", function()
    local guesses = rows(CELLS, 6, { [5] = { 32, 32, 32, 16, 0.1, 0.72 }, [9] = { 33, 32, 32, 16, 0, 0.6 } })
    local model = giving(INPUT, guesses:transpose(2, 3))
    model.metadata.names = [[{0: 'cat', 1: "dog's bowl"}]]
    assert.equal("dog's bowl", expect_one(model).label)
    expect_one(giving(INPUT, (guesses / glnn.tensor { 64, 64, 64, 64, 1, 1 }):transpose(2, 3)))
    assert.equal(2, #vision.detector(model, { iou = 0.99 })(photo))
    assert.same({}, vision.detector(model, { score = 0.9 })(photo))
  end)

  it("reads YOLOX, YOLOv5 and YOLOv10", function()
    -- The cell at column 1 and row 2 of the grid of stride 16.
    expect_one(giving(INPUT, rows(CELLS, 7, { [64 + 2 * 4 + 2] = { 1, 0, math.log(2), 0, 0.9, 0.1, 0.8 } })))
    expect_one(giving(INPUT, rows(3 * CELLS, 7, { [200] = { 32, 32, 32, 16, 0.9, 0.1, 0.8 } })))
    expect_one(giving(INPUT, rows(10, 6, { { 16, 24, 48, 40, 0.72, 1 } })))
  end)

  it("reads FastestDet", function()
    local guesses = rows(16, 7, { [2 * 4 + 3] = { 0.72, 0, 0, 0, 0, 0.1, 0.72 } })
    expect_one(giving(INPUT, guesses:transpose(2, 3):reshape(1, 7, 4, 4)))
  end)

  it("reads SSD in either order, up to its count", function()
    local boxes = rows(2, 4, { { 0.25, 0.25, 0.75, 0.75 }, { 0, 0, 0.1, 0.1 } })
    local classes, scores, count = glnn.tensor { { 1, 0 } }, glnn.tensor { { 0.72, 0.7 } }, glnn.tensor { 1 }
    expect_one(giving(INPUT, boxes, classes, scores, count), { std = 1 })
    expect_one(giving(INPUT, scores, boxes, count, classes), { std = 1 })
  end)

  it("takes a head of the user's own, and cuts boxes to the picture", function()
    local model = giving(INPUT, glnn.tensor { { -8, 8, 16, 99 } }, glnn.tensor { 0.5 })
    expect.error(
      function() vision.detector(model) end,
      "yolox_decoded, or a head of your own",
      "gives 1x4 float32, 1 float32"
    )
    local head = { decode = function(outputs) return { boxes = outputs[1], scores = outputs[2] } end }
    expect.near({ 0, 8, 32, 64 }, vision.detector(model, { head = head, std = 1 })(photo)[1].box)
  end)
end)

describe("a face detector", function()
  local photo = support.plain({ 0, 0, 0 }, 128, 256)
  -- At the cell whose centre is (68, 60), with eyes on a diagonal.
  local POSITION = 2 * (7 * 16 + 8) + 1
  local guesses = rows(896, 16, { [POSITION] = { 0, 0, 32, 16, -4, -4, 4, 4 } })
  local blazeface = giving({ 1, 128, 128, 3 }, guesses, rows(896, 1, { [POSITION] = { 3 } }, -9))

  it("reads BlazeFace, and turns the landmarks back from an upright crop", function()
    local places = glnn.tensor { 4, 4, 1, 8, 4, 0 }
    local function mesh(logit) return giving({ 1, 8, 8, 3 }, places, glnn.tensor { logit }) end
    local face = vision.face_detector(blazeface, { landmarks = mesh(5) }):detect(photo)[1]
    expect.near({ { 104, 40, 168, 72 }, math.pi / 4, 144 }, { face.box, face.angle, face.points.left_eye.x })
    local reach = 48 / math.sqrt(2)
    expect.near({ { 136, 56 }, { 136 + reach, 56 + reach } }, support.places(face.landmarks))
    expect.near(12, face.landmarks[1].z)
    assert.is_nil(vision.face_detector(blazeface, { landmarks = mesh(-5) })(photo)[1].landmarks)
    expect.error(function() vision.face_detector(blazeface, { landmarks = blazeface }) end, "for each landmark")
  end)

  it("reads YuNet", function()
    local outputs = {}
    for _, row in ipairs { { 0.8 }, { 0.8 }, { 1, 0, math.log(2), 0 }, { 0, 0, 1, 0, 0, 0, 0, 0, 0, 0 } } do
      list.append(outputs, { rows(64, #row, {}), rows(16, #row, { [10] = row }), rows(4, #row, {}) })
    end
    local face = vision.face_detector(giving({ 1, 3, 64, 64 }, list.unpack(outputs)))(photo)[1]
    expect.near({ 0.8, { 64, 32, 192, 96 }, 128 }, { face.score, face.box, face.points.left_eye.x })
  end)
end)

describe("a pose estimator", function()
  local photo = support.plain({ 0, 0, 0 }, 64, 128)
  local shares = glnn.tensor({ 0.5, 0.25, 0.75 }):expand(17, 3)

  it("reads MoveNet, for one person or several, and YOLO", function()
    local yolo = glnn.concat { glnn.tensor { 32, 32, 8, 8, 0.75 }, glnn.tensor({ 16, 32, 0.75 }):tile(17) }
    for _, output in ipairs {
      shares:reshape(1, 1, 17, 3),
      glnn.concat({ shares:flatten(), glnn.tensor { 0, 0, 1, 1, 0.75 } }):reshape(1, 1, 56):pad { 0, 0, 0, 5 },
      yolo:reshape(1, 56, 1):pad { 0, 83 },
    } do
      local poses = vision.pose_estimator(giving({ 1, 64, 64, 3 }, output)):estimate(photo)
      local wrist = poses[1].points.left_wrist
      expect.near({ 1, 0.75, 32, 32, 0.75 }, { #poses, poses[1].score, wrist.x, wrist.y, wrist.score })
      assert.equal(wrist, poses[1].points[10])
    end
  end)
end)

describe("a segmenter", function()
  local photo = glnn.concat({ support.plain({ 255, 0, 0 }, 16, 8), support.plain({ 0, 0, 255 }, 16, 24) }, 2)

  local function segment(body, shape, fit)
    return vision.segmenter(glnn.compile(body, { shape }), { std = 1, fit = fit }):segment(photo)
  end

  it("gives masks in the picture's pixels, whatever the layout and the fit", function()
    for _, regions in ipairs {
      segment(function(x) return x * 40 - 20 end, { 1, 3, 8, 8 }),
      segment(function(x) return x * 40 - 20 end, { 1, 8, 8, 3 }, "letterbox"),
      segment(function(x) return x:argmax(4) - 1 end, { 1, 8, 8, 3 }),
    } do
      assert.same({ 0, 2 }, field(regions, "class"))
      expect.near({ 0.25, 0.75 }, field(regions, "coverage"))
      assert.same({ 16, 32 }, regions[1].mask.shape)
      expect.near({ 1, 0, 1 }, { regions[1].mask[1][1], regions[1].mask[16][32], regions[2].mask[16][32] }, 1e-4)
    end
  end)

  it("always gives the mask of a model with one class", function()
    local regions = segment(function(x) return x:narrow(4, 2, 1) end, { 1, 8, 8, 3 })
    assert.same({ 1, 0, 0 }, { #regions, regions[1].coverage, regions[1].mask:amax():item() })
    expect.error(function()
      segment(function(x) return x:mean { 2, 3 } end, { 1, 8, 8, 3 })
    end, "a map")
  end)
end)
