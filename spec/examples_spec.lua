local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local shell = require "spec.support.shell"

local interpreter = rawget(_G, "jit") and "luajit" or "lua5.4"

local root = shell("pwd"):gsub("\n", "")

describe("the example", function()
  local folder
  setup(function() folder = shell("mktemp -d"):gsub("\n", "") end)
  teardown(function() shell(("rm -r '%s'"):format(folder)) end)

  -- Each runs in a folder outside the checkout.
  local function attempt(name, arguments)
    return shell(("cd '%s' && %s '%s/examples/%s.lua' %s"):format(folder, interpreter, root, name, arguments))
  end

  local function run(name, arguments)
    local output, status = attempt(name, arguments)
    assert.equal(0, status, output)
    return output
  end

  local function save_model(body, inputs, outputs)
    glnn.compile(body, inputs, { outputs = outputs }):save(folder .. "/model.glnn")
  end

  local function save_photo(colour, height, width)
    glnn.image.save(folder .. "/photo.png", glnn.tensor(colour, "uint8"):expand { height, width, 3 })
  end

  it("upscale beats bicubic", function()
    local bicubic, ours = run("upscale", ""):match("bicubic +([%d.]+) dB.*glnn +([%d.]+) dB")
    -- From PyTorch's bicubic and from ONNX Runtime.
    expect.near({ 34.18, 34.65 }, { tonumber(bicubic), tonumber(ours) }, 5e-4)
    assert.same({ 600, 900, 3 }, glnn.image.load(folder .. "/upscaled.png").shape)
  end)

  it("new_head learns classes from the names of folders", function()
    for name, colour in pairs { ["red/a"] = { 250, 0, 0 }, ["blue/a"] = { 0, 0, 250 }, new = { 20, 10, 230 } } do
      shell(("mkdir -p '%s/red' '%s/blue'"):format(folder, folder))
      glnn.image.save(("%s/%s.png"):format(folder, name), glnn.tensor(colour, "uint8"):expand { 9, 9, 3 })
    end
    local arguments = ("'%s/spec/fixtures/vision_models/dinov2' red/a.png blue/a.png -- new.png red/a.png"):format(root)
    assert.matches("curve of 100.*blue  new.png\n.*red  red/a.png", run("new_head", arguments))
  end)

  it("gestures tells strokes apart after one of each, at any size", function()
    local function stroke(shape, size)
      local points = {}
      for step = 0, 20 do
        local x, y = shape(step / 20)
        points[step + 1] = { 50 + x * size, 80 + y * size }
      end
      return points
    end
    local shapes = {
      function(t) return t, 0 end,
      function(t) return t, math.abs(2 * t - 1) end,
      function(t) return math.cos(6 * t), math.sin(6 * t) end,
    }
    glnn.manual_seed(1)
    local learner = require("examples.gestures.learner").new(3)
    for class, shape in ipairs(shapes) do
      learner:teach(stroke(shape, 100), class):result()
    end
    for class, shape in ipairs(shapes) do
      assert.equal(class, (learner:guess(stroke(shape, 30))))
    end
  end)

  it("classify normalises, ranks, and lines up labels that lack a background class", function()
    save_model(function(x) return x:mean({ 3, 4 }):pad { 1, 997 } end, { { 1, 3, 8, 8 } })
    save_photo({ 110, 150, 130 }, 9, 14)
    files.write(folder .. "/labels.txt", "\239\187\191first\r\nsecond\r\nthird\r\n" .. ("other\r\n"):rep(997))
    local arguments = "--mean 100,90,80 --std=100 --channels bgr model.glnn photo.png labels.txt"
    assert.matches(" 60.0%  second\n 30.0%  ", run("classify", arguments), 1, true)
    assert.matches("class 2\n.*class 3\n.*class 1\n", run("classify", "model.glnn photo.png"))

    files.write(folder .. "/labels.txt", "cat\ndog\n")
    assert.same(1, select(2, attempt("classify", arguments)))
    assert.matches("1001 classes, but there are 2 labels", attempt("classify", arguments))
    assert.matches("usage", attempt("classify", "--size 3 model.glnn photo.png"))
  end)

  it("faces draws one box for overlapping guesses", function()
    local guess = glnn.tensor({ 0, 0, 32, 16 }):pad({ 0, 12 }):expand { 1, 896, 16 }
    -- Both guesses of the cell at column 8 and row 7, whose centre is (68, 60).
    local logits = ((glnn.arange(896) / 2):floor():eq(7 * 16 + 8):float() * 20 - 10):reshape { 1, 896, 1 }
    save_model(function() return guess, logits end, { { 1, 128, 128, 3 } })
    save_photo({ 0, 0, 0 }, 128, 256)
    assert.matches("from %(104, 40%) to %(168, 72%)\nwrote faces.png with 1 face", run("faces", "model.glnn photo.png"))
    local greens = glnn.image.load(folder .. "/faces.png"):select(3, 2)
    assert.same({ 255, 0 }, { greens[41][120], greens[50][120] })
  end)

  it("detect names what it finds, and pose sees a raised hand", function()
    save_photo({ 0, 0, 0 }, 64, 64)
    local row = glnn.tensor({ 16, 24, 48, 40, 0.75, 1 }):reshape(1, 1, 6)
    save_model(function() return row end, { { 1, 3, 64, 64 } })
    files.write(folder .. "/labels.txt", "cat\ndog\n")
    assert.equal(" 75.0%  dog\n", run("detect", "model.glnn photo.png objects.png labels.txt"))
    local upside_down = glnn.linspace(0.9, 0.5, 17):reshape(1, 1, 17, 1):expand(1, 1, 17, 3)
    save_model(function() return upside_down end, { { 1, 64, 64, 3 } })
    assert.equal("person 1 has a hand up\n", run("pose", "model.glnn photo.png"))
  end)

  it("cutout makes the mask the photo's alpha", function()
    save_model(function(x) return x:slice(4, 2, 2) end, { { 1, 16, 16, 3 } })
    save_photo({ 10, 51, 30 }, 5, 21)
    assert.matches("20%", run("cutout", "model.glnn photo.png"), 1, true)
    expect.near(glnn.tensor({ 10, 51, 30, 51 }):expand { 5, 21, 4 }, glnn.image.load(folder .. "/cutout.png"), 0)
  end)

  it("similarity splits words into pieces, and ranks by cosine", function()
    local inputs = {}
    for index, name in ipairs { "input_ids", "attention_mask", "token_type_ids" } do
      inputs[index] = { name, { 1, 5 }, "int64" }
    end
    save_model(function(ids) return ids:unsqueeze(3):eq(glnn.arange(8)):float() end, inputs, { "last_hidden_state" })
    files.write(folder .. "/vocab.txt", "[UNK]\n[CLS]\n[SEP]\ncat \r\n##s \ndog\n!\n?\n")
    local output = run("similarity", "model.glnn vocab.txt 'Cats!' 'dog cow?' 'dogs!'")
    assert.equal("Cats!\n  0.800  dogs!\n  0.400  dog cow?\n", output)
  end)

  it("transcribe prints segments with times", function()
    glnn.audio.save(folder .. "/hum.wav", glnn.arange(4000):sin() * 0.3, 16000)
    local whisper = ("'%s/spec/speech/fixtures/whisper'"):format(root)
    assert.matches("^  0%.%d%d to   0%.%d%d  %l", run("transcribe", whisper .. " hum.wav en"))
  end)

  it("speak saves what the voice gives", function()
    local inputs = { { "input", { 1, 7 }, "int64" }, { "input_lengths", { 1 }, "int64" }, { "scales", { 3 } } }
    save_model(function(ids) return ids:float() / 8 end, inputs)
    local ids = { _ = { 0 }, ["^"] = { 1 }, ["$"] = { 2 }, h = { 3 }, i = { 4 } }
    glnn.json.save(
      folder .. "/model.glnn.json",
      { audio = { sample_rate = 8000 }, phoneme_type = "text", phoneme_id_map = ids }
    )
    run("speak", "model.glnn Hi")
    expect.near({ { 1, 0, 3, 0, 4, 0, 2 } }, glnn.audio.load(folder .. "/speech.wav") * 8)
  end)

  it("agents reach their goals", function()
    local first, last = run("agents", "101"):match("([%d.]+) at first, ([%d.]+) at last")
    assert.is_true(tonumber(first) > 0.5 and tonumber(last) < 0.02)
  end)
end)
