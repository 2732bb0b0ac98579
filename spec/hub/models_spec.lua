local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local names = require "glnn.hub.names"
local shell = require "spec.support.shell"

local ANY_MODEL = require("glnn.hub").ANY_MODEL
local locate = require("glnn.hub").locate

local LLAMA = "spec/fixtures/language_models/llama"

describe("a name on the hub", function()
  local hub = require "spec.hub.support" { setup = setup, before_each = before_each, teardown = teardown }

  -- Each file holds its own name, unless it is given contents.
  local function publish(paths, contents)
    contents = contents or {}
    for path in paths:gmatch "%S+" do
      contents[path] = path
    end
    hub.publish(contents)
  end

  local function fetches(expected, name)
    local path, folder = locate(name or "hf:owner/name", ANY_MODEL)
    assert.equal(expected, table.concat(hub.fetched(), " "))
    return path:match "snapshots/%x+(.*)", folder:match "snapshots/%x+(.*)"
  end

  it("may have a revision and a path", function()
    local function parts(text)
      local name = names.parse(text)
      return { name.repository, name.revision, name.path }
    end
    assert.same({ "timm/resnet18.a1_in1k", "main", "" }, parts "hf:timm/resnet18.a1_in1k")
    assert.same({ "a/b", "v1.0", "onnx/model.onnx" }, parts "hf://a/b@v1.0/onnx/model.onnx")
    assert.same({ "a/b", "refs/pr/12", "x@2.gguf" }, parts "hf:a/b@refs/pr/12/x@2.gguf")
    assert.same({ "a/b", "topic/one", "" }, parts "hf:a/b@topic%2Fone/")
    for wrong in ("gpt2 a/.. ../b a/b/../c a/b@.. a/b@..%2Fc a/b@ a--b/c a/b?x a/b/c\\d a/b//c"):gmatch "%S+" do
      expect.error(function() glnn.load("hf:" .. wrong) end, 'is not a name such as "hf:owner/name"')
    end
    assert.same({}, hub.requests())
  end)

  it("is suggested for a missing path, which reaches no network", function()
    for _, open in ipairs { glnn.load, glnn.text.load, glnn.text.tokenizer, glnn.open_checkpoint } do
      expect.error(function() open "owner/name" end, 'write "hf:owner/name"')
    end
    expect.error(function() glnn.load "https://huggingface.co/owner/name" end, 'write "hf:owner/name"')
    expect.error(function() glnn.load "models/net.onnx" end, "cannot read 'models/net.onnx'")
    assert.same({}, hub.requests())
  end)

  it("is packed in the current folder, under its own name", function()
    local contents = {}
    for _, name in ipairs { "config.json", "model.safetensors" } do
      contents[name] = files.read("spec/fixtures/vision_models/timm/" .. name)
    end
    hub.publish(contents)
    local command = hub.command("convert hf:owner/name@main"):gsub("bin/glnn", '"$OLDPWD/bin/glnn"')
    assert.matches("wrote name.gguf", (shell(("mkdir -p %s && cd %s && %s"):format(hub.home, hub.home, command))))
    assert.is_truthy(files.size(hub.home .. "/name.gguf!/config.json"))
  end)

  it("opens a task, a tokenizer, a config and a checkpoint, each with only its own files", function()
    local contents = {}
    for _, name in ipairs { "config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json" } do
      contents[name] = files.read(LLAMA .. "/" .. name)
    end
    publish("README.md pytorch_model.bin onnx/model.onnx onnx/config.json vocab.json merges.txt results.json", contents)
    assert.same(glnn.text.tokenizer(LLAMA):encode "a cat", glnn.text.tokenizer("hf:owner/name"):encode "a cat")
    assert.equal("llama", glnn.nn.Config("hf:owner/name").values.model_type)
    assert.same({ "config.json", "tokenizer.json", "tokenizer_config.json" }, hub.fetched())
    assert.same(glnn.open_checkpoint(LLAMA).names, glnn.open_checkpoint("hf:owner/name").names)
    assert.same({ "model.safetensors" }, hub.fetched())
    assert.equal(tostring(glnn.text.load(LLAMA)), tostring(glnn.job(glnn.text.load, "hf:owner/name"):result()))
    assert.same({}, hub.fetched())
  end)

  it("opens a model's file, at a revision", function()
    local bytes = files.read "examples/upscaler/upscaler.onnx"
    hub.publish({ ["onnx/model.onnx"] = bytes, ["model.safetensors"] = "", ["config.json"] = "" }, "refs%2Fpr%2F1")
    assert.equal("image", glnn.load("hf:owner/name@refs/pr/1").inputs[1].name)
    assert.equal(#bytes, glnn.describe("hf:owner/name@refs/pr/1/onnx/model.onnx").bytes)
    assert.same({ "onnx/model.onnx" }, hub.fetched())
    assert.equal(hub.COMMIT, files.read(hub.cached .. "/refs/refs/pr/1"))
  end)

  it("brings shards, and the modules that modules.json lists", function()
    publish("config.json a.safetensors b.safetensors c.safetensors 1_Pooling/config.json Dense/model.safetensors", {
      ["model.safetensors.index.json"] = json.encode { weight_map = { x = "a.safetensors", y = "b.safetensors" } },
      ["modules.json"] = json.encode { { path = "" }, { path = "1_Pooling" }, { path = "./Dense/" } },
      ["Dense/pytorch_model.bin"] = "",
    })
    local modules = "1_Pooling/config.json Dense/model.safetensors"
    fetches(modules .. " a.safetensors b.safetensors config.json model.safetensors.index.json modules.json")
  end)

  it("brings every file that a packed model would hold", function()
    local selection = require "glnn.hub.selection"
    for _, name in ipairs(require("glnn.packing.side_files").NAMES) do
      local repository = { tree = { [name] = {} }, read_json = function() return {} end }
      local is_of_module = name:find "^%d"
      if not is_of_module then assert.same({ name }, (selection.choose(repository, "", { settings = true }))) end
    end
  end)

  it("brings a Kokoro style only when it is asked for", function()
    local inputs = { { "input_ids", { 1, -1 }, "int64" }, { "style", { 1, 1 } }, { "speed", { 1 } } }
    local _, bytes = require("spec.model.support").reloaded(glnn.compile(function(_, style) return style end, inputs))
    local config = '{"istftnet": {}, "vocab": {"a": 1}}'
    publish(
      "voices/af_two.bin",
      { ["model.glnn"] = bytes, ["config.json"] = config, ["voices/af_one.bin"] = "\0\0\0\63" }
    )
    assert.equal(0.5, glnn.speech.voice("hf:owner/name", { style = "af_one" }):speak({ "a" }):item())
    assert.same({ "config.json", "model.glnn", "voices/af_one.bin" }, hub.fetched())
  end)

  it("brings a named file with what belongs to it, and the settings above it", function()
    publish "config.json vocab.txt onnx/model.onnx onnx/small.onnx onnx/small.onnx_data"
    local expected = "config.json onnx/small.onnx onnx/small.onnx_data vocab.txt"
    assert.same({ "/onnx/small.onnx", "" }, { fetches(expected, "hf:owner/name/onnx/small.onnx") })
  end)

  it("finds the only model in a folder, and lists several", function()
    publish "en/amy/amy.onnx en/amy/amy.onnx.json q8-00001-of-00002.gguf q8-00002-of-00002.gguf q4.gguf"
    expect.error(function() fetches "" end, "it has 3 models, so add one's path to the name: 'en/amy/amy.onnx'")
    local voice = "en/amy/amy.onnx en/amy/amy.onnx.json"
    assert.same({ "/en/amy/amy.onnx", "/en/amy" }, { fetches(voice, "hf:owner/name/en/amy") })
    fetches("q8-00001-of-00002.gguf q8-00002-of-00002.gguf", "hf:owner/name/q8-00001-of-00002.gguf")
  end)

  it("downloads nothing of a repository without weights that it can read", function()
    publish "config.json pytorch_model.bin onnx/model.onnx"
    expect.error(function() glnn.text.load "hf:owner/name" end, "it has no .gguf or .safetensors file; PyTorch's own")
    assert.same({}, hub.fetched())
  end)

  it("reads shards from huggingface_hub's store of large files", function()
    local weights = files.read(LLAMA .. "/model.safetensors")
    local index = json.encode { weight_map = { [glnn.open_checkpoint(LLAMA).names[1]] = "a.safetensors" } }
    publish("", { ["model.safetensors.index.json"] = index, ["a.safetensors"] = weights })
    glnn.open_checkpoint "hf:owner/name"
    local blob = hub.cached .. "/blobs/" .. hub.file(weights).sha256
    local moves = "mkdir -p blobs/ab && touch blobs/.huggingface-shared-blobs && mv %s blobs/ab/abc && ln -s %s %s"
    shell(("cd %s/hub && " .. moves):format(hub.home, blob, "../../blobs/ab/abc", blob))
    assert.same(glnn.open_checkpoint(LLAMA).names, glnn.open_checkpoint("hf:owner/name").names)
  end)

  it("is cached where huggingface_hub's variables say", function()
    local cases = {
      { "/me/.cache/huggingface/hub", { HOME = "/me" } },
      { "/xdg/huggingface/hub", { HOME = "/me", XDG_CACHE_HOME = "/xdg" } },
      { "/me/hf/hub", { HOME = "/me", XDG_CACHE_HOME = "/xdg", HF_HOME = "~/hf" } },
      { "/old", { HF_HOME = "/hf", HUGGINGFACE_HUB_CACHE = "/old/" } },
      { "/disk/x", { HUGGINGFACE_HUB_CACHE = "/old", HF_HUB_CACHE = "${DISK}/x", DISK = "/disk" } },
    }
    for _, case in ipairs(cases) do
      local expected
      expected, hub.variables = list.unpack(case)
      assert.equal(expected, require("glnn.hub.environment").cache_folder())
    end
    assert.equal("https://huggingface.co", require("glnn.hub.environment").endpoint())
  end)
end)
