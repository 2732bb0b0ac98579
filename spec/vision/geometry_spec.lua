local expect = require "spec.support.expect"
local glnn = require "glnn"

local vision = glnn.vision

describe("nms", function()
  local boxes = { { 0, 0, 10, 10 }, { 1, 0, 11, 10 }, { 20, 20, 30, 30 }, { 0, 0, 10, 5 } }
  local scores = { 0.6, 0.9, 0.1, 0.7 }

  it("keeps the best of boxes that overlap by more than the threshold", function()
    assert.same({ 2, 4, 3 }, vision.nms(boxes, scores))
    assert.same({ 2, 4, 3 }, vision.nms(glnn.tensor(boxes), glnn.tensor(scores)))
    assert.same({ 2 }, vision.nms(boxes, scores, { iou = 0.4, score = 0.25 }))
    assert.same({ 2, 4 }, vision.nms(boxes, scores, { limit = 2 }))
    assert.same({}, vision.nms({}, {}))
    assert.same({}, vision.nms(glnn.zeros { 0, 4 }, glnn.zeros { 0 }))
  end)

  it("leaves other classes alone, and keeps an overlap of exactly the threshold", function()
    assert.same({ 2, 4, 1, 3 }, vision.nms(boxes, scores, { classes = { "cat", "dog", "cat", "cat" } }))
    assert.same({ 2, 4, 3 }, vision.nms(boxes, scores, { classes = glnn.tensor({ 1, 1, 2, 2 }, "int32") }))
  end)

  it("refuses lists that do not go together", function()
    expect.error(function() vision.nms(boxes, { 1 }) end, "4 boxes, but 1 scores")
    expect.error(function() vision.nms({ 1, 2, 3, 4 }, scores) end, "each box")
    expect.error(function() vision.nms(boxes, scores, { classes = { 1 } }) end, "1 classes")
  end)
end)

describe("crop", function()
  -- Each pixel holds the x and y of its own centre, which bilinear sampling reproduces anywhere.
  local x, y = glnn.arange(0.5, 41):expand(37, 41), glnn.arange(0.5, 37):unsqueeze(2):expand(37, 41)
  local ramps = glnn.stack({ x, y, glnn.ones_like(x) }, 3)

  it("turns the box clockwise about its centre, as its transform says", function()
    local crop, transform = vision.crop(ramps, { 10, 12, 30, 22 }, { angle = math.rad(30), width = 10 })
    assert.same({ 5, 10, 3 }, crop.shape)
    expect.near({ 20 + 10 * math.cos(math.rad(30)), 22 }, { transform:point(10, 2.5) })
    for row, pixels in ipairs(crop:narrow(3, 1, 2):totable()) do
      for column, pixel in ipairs(pixels) do
        expect.near({ transform:point(column - 0.5, row - 0.5) }, pixel)
      end
    end
  end)

  it("crosses the edge, and keeps the dtype", function()
    local picture = glnn.tensor({ { 10, 20 }, { 30, 40 } }, "uint8")
    local function top_row(options) return vision.crop(picture, { -1, 0, 3, 1 }, options):flatten():totable() end
    assert.same({ 0, 10, 20, 0 }, top_row())
    assert.same({ 10, 10, 20, 20 }, top_row { padding_mode = "border" })
    assert.equal("uint8", vision.crop(picture, { 0, 0, 1, 1 }).dtype)
    expect.error(function() vision.crop(picture, { 1, 0, 1, 1 }) end, "not empty")
  end)
end)

describe("draw", function()
  local black = glnn.zeros({ 20, 30, 3 }, "uint8")
  local function reds(results)
    return vision.draw(black, results, { colour = { 1, 0, 0 }, thickness = 2 }):select(3, 1):totable()
  end

  it("outlines boxes, also those that leave the picture", function()
    local drawn = reds { { box = { 5, 4, 1e9, 12 } } }
    assert.same({ 255, 255, 0, 0, 255 }, { drawn[8][5], drawn[8][6], drawn[8][7], drawn[8][30], drawn[12][30] })
  end)

  it("joins the points that are seen, and tints masks", function()
    local points = { { x = 3, y = 3 }, { x = 17, y = 17 }, { x = 27, y = 3, score = 0.1 } }
    local drawn = reds { { points = points, lines = { { 1, 2 }, { 1, 3 } } } }
    assert.same({ 255, 255, 0, 0 }, { drawn[3][3], drawn[10][10], drawn[3][15], drawn[3][27] })
    assert.equal(51, reds({ { mask = glnn.full({ 20, 30 }, 0.4) } })[9][9])
    assert.is_true(vision.draw(black, {}):equal(black))
    expect.error(function() vision.draw(black, { box = { 1, 2, 3, 4 } }) end, "a list of results")
  end)
end)
