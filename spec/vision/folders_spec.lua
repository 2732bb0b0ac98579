-- Folders of Hugging Face's and timm's. spec/fixtures/vision_models/make.py records what the references give.
local agreement = require "spec.hub_models.agreement"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local pictures = require "spec.hub_models.pictures"
local scratch = require "spec.support.scratch"(after_each)
local support = require "spec.vision.support"

local vision = glnn.vision

local FIXTURES, PHOTO = "spec/fixtures/vision_models/", "examples/photos/chelsea.png"
local ANY_SIZE = { "pixel_values", { 1, 3, -1, -1 } }

-- A folder with some settings, and a saved function for its export.
local function exported(settings, body, inputs, outputs)
  local contents = { ["model.glnn"] = "" }
  for name, values in pairs(settings) do
    contents[name] = json.encode(values)
  end
  local folder = scratch(contents)
  glnn.compile(body, inputs or { ANY_SIZE }, { outputs = outputs }):save(folder .. "/model.glnn")
  return folder
end

local function flattened(x) return x:flatten(2) end

-- A copy of a fixture, with other values in one of its files of settings.
local function changed(name, file, values)
  local contents = {}
  for _, own in ipairs {
    "config.json",
    "model.safetensors",
    name:find "timm" == nil and "preprocessor_config.json" or nil,
  } do
    contents[own] = files.read(FIXTURES .. name .. "/" .. own)
  end
  contents[file] = json.encode(glnn.nn.Config(json.decode(contents[file])):with_values(values).values)
  return scratch(contents)
end

describe("a vision checkpoint gives the reference's result with no options:", function()
  for _, row in ipairs(json.load(FIXTURES .. "results.json")) do
    it(row.name, function() assert.is_true(agreement.check(row, FIXTURES .. row.name) < 1e-4) end)
  end
end)

describe("an export is shown the reference's pixels by", function()
  for _, row in ipairs(json.load(FIXTURES .. "pixels.json")) do
    it(json.encode(row.settings), function()
      local embedder = vision.embedder(exported({ [row.file] = row.settings }, flattened))
      expect.near(row.pixels, embedder(pictures.picture_of(row.case)), 1e-4)
    end)
  end
end)

describe("a vision folder", function()
  local CROP = { image_processor_type = "BitImageProcessor", size = 9, crop_size = 6 }

  it("treats floats, alpha and a flipped picture as the same bytes", function()
    local folder, photo = exported({ ["preprocessor_config.json"] = CROP }, flattened), glnn.image.load(PHOTO)
    local embedder = vision.embedder(folder)
    local expected = embedder(photo):totable()
    expect.near(expected, embedder(photo:float() / 255), 1e-6)
    expect.near(expected, embedder(glnn.concat({ photo, photo:narrow(3, 1, 1) }, 3)), 1e-6)
    expect.near(expected, vision.embedder(folder, { flip = "both" })(photo:flip { 1, 2 }), 1e-6)
  end)

  it("reads a size of one number as default_to_square says", function()
    local function dimensions(class, is_square)
      local settings = { image_processor_type = class, size = 4, do_center_crop = false, default_to_square = is_square }
      return #vision.embedder(exported({ ["preprocessor_config.json"] = settings }, flattened))(
        support.plain({ 0, 0, 0 }, 8, 16)
      )
    end
    assert.same(
      { 3 * 4 * 4, 3 * 4 * 8 },
      { dimensions("BitImageProcessor", true), dimensions("ViTImageProcessor", false) }
    )
  end)

  it("has the labels of timm's oldest configs", function()
    local config = glnn.nn.Config { architecture = "resnet18", labels = { "owl", "fox" } }
    assert.same({ "owl", "fox" }, require("glnn.models.labels").names(config))
  end)

  it("resizes a whole photo to exactly Pillow's bytes", function()
    local timm =
      { architecture = "any", input_size = { 3, 235, 353 }, crop_mode = "squash", crop_pct = 1, mean = 0, std = 1 }
    local bytes = (vision.embedder(exported({ ["config.json"] = timm }, flattened))(PHOTO) * 255):round():to "int32"
    assert.equal(28695649, bytes:sum():item()) -- of resize((353, 235), Image.BICUBIC); plain floats get ten bytes wrong
  end)

  it("gives way to options", function()
    local folder = exported({ ["processor_config.json"] = { image_processor = CROP } }, flattened)
    local red = support.plain({ 255, 0, 0 }, 5, 7)
    assert.equal(3 * 6 * 6, vision.embedder(folder).dimensions)
    expect.near(
      { 2, 2, 0, 0, 0, 0 },
      vision.embedder(folder, { width = 2, height = 1, mean = 0, std = 0.5 })(red),
      1e-5
    )
    local classifier = vision.classifier(FIXTURES .. "vit", { labels = { "a", "a", "a" }, weights = "q8" })
    assert.equal("a", classifier(red)[1].label)
  end)

  it("names the classes of an export, which it takes by its own path too", function()
    local settings = {
      ["config.json"] = { model_type = "swin", id2label = { ["0"] = "red", ["1"] = "green", ["2"] = "blue" } },
      ["preprocessor_config.json"] = { image_processor_type = "ViTImageProcessor", size = 4, do_normalize = false },
    }
    local folder = exported(settings, function(x) return x:mean { 3, 4 } end, nil, { "logits" })
    local function best(source) return vision.classifier(source)(support.plain({ 0, 255, 0 }, 5, 7))[1] end
    assert.equal("green", best(folder).label)
    expect.near(math.exp(1) / (math.exp(1) + 2), best(folder).score, 1e-5)
    expect.error(function() vision.embedder(folder) end, "expected one vector of features")

    local inner = { ["onnx/model_fp16.onnx"] = files.read(folder .. "/model.glnn") }
    for name, values in pairs(settings) do
      inner[name] = json.encode(values)
    end
    assert.equal("green", best(scratch(inner) .. "/onnx/model_fp16.onnx").label)
  end)

  it("reads an export of DETR, with its mask, in the pixels of pictures of any proportions", function()
    local function detr(_, mask)
      return glnn.tensor { { { 0, 9, 0 }, { 0, 0, 9 } } }, glnn.full({ 1, 2, 4 }, 0.5) * mask:float():mean()
    end
    local settings = { ["preprocessor_config.json"] = { image_processor_type = "DetrImageProcessor", size = 12 } }
    local detector = vision.detector(exported(settings, detr, { ANY_SIZE, { "pixel_mask", { 1, 64, 64 }, "int64" } }))
    for _, size in ipairs { { 40, 20 }, { 8, 28 } } do
      local found = detector(support.plain({ 0, 0, 0 }, size[2], size[1]))
      assert.same({ 1, 1 }, { #found, found[1].class })
      expect.near({ size[1] / 4, size[2] / 4, size[1] * 0.75, size[2] * 0.75 }, found[1].box, 1e-4)
    end
  end)

  it("pools an export of ViT's tokens, and normalises on request", function()
    local settings = { ["config.json"] = { model_type = "dinov2" }, ["preprocessor_config.json"] = { crop_size = 4 } }
    local function tokens() return glnn.tensor { { { 3, 4 }, { 5, 6 } } } end
    local folder = exported(settings, tokens, nil, { "last_hidden_state" })
    expect.near({ 0.6, 0.8 }, vision.embedder(folder, { normalize = true })(PHOTO), 1e-6)
  end)

  for _, case in ipairs {
    { "vit", "preprocessor_config.json", { resample = 5 }, "resample in preprocessor_config.json" },
    { "vit", "preprocessor_config.json", { image_processor_type = "DonutImageProcessor" }, "DonutImageProcessor" },
    { "vit", "preprocessor_config.json", { do_pad = true, pad_size = 20 }, "pad_size" },
    { "vit", "preprocessor_config.json", { image_std = { "a" } }, "image_std" },
    { "vit", "preprocessor_config.json", { size = { longest_edge = 9 } }, "size has no width" },
    { "vit", "preprocessor_config.json", { size = 16 }, "takes pictures of 12x12, not 16x16" },
    { "vit", "config.json", { model_type = "swin" }, "own-models.md" },
    { "vit", "config.json", { num_hidden_layers = 1 }, "has no use for" },
    { "vit", "config.json", { id2label = { ["0"] = "owl" } }, "3 classes, but there are 1 labels" },
    { "dinov2", "config.json", {}, "has no classes" },
    { "resnet", "config.json", { depths = { 2 } }, "depths in config.json must be a list of 2" },
    { "timm", "config.json", { architecture = "resnetblur50" }, "architecture 'resnetblur50' of timm" },
    { "timm", "config.json", { model_args = { act_layer = "gelu" } }, "act_layer" },
    { "timm", "config.json", { pretrained_cfg = { crop_mode = "border" } }, "crop_mode" },
    {
      "detr",
      "config.json",
      { backbone_config = { model_type = "timm_backbone", out_indices = { 3 } } },
      "out_indices",
    },
    -- Its settings are taken, and only these weights are another backbone's.
    {
      "detr",
      "config.json",
      { backbone_config = { model_type = "timm_backbone", out_features = { "layer4" } } },
      "they lack backbone.conv_encoder.model.conv1.weight",
    },
    { "detr", "config.json", { position_embedding_type = "learned" }, "position_embedding_type" },
  } do
    it("is refused: " .. case[4], function()
      local open = case[1] == "detr" and vision.detector or vision.classifier
      expect.error(function() open(changed(case[1], case[2], case[3])) end, case[4])
    end)
  end
end)
