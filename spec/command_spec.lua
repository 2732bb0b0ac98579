local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local json = require "glnn.files.json"
local onnx = require "spec.support.onnx"
local shell = require "spec.support.shell"

local interpreter = rawget(_G, "jit") and "luajit" or "lua5.4"
local root = shell("pwd"):gsub("\n", "")

describe("the command", function()
  local folder

  local function attempt(arguments, environment)
    return shell(("cd '%s' && %s %s '%s/bin/glnn' %s"):format(folder, environment or "", interpreter, root, arguments))
  end

  local function run(arguments, environment)
    local output, status = attempt(arguments, environment)
    assert.equal(0, status, output)
    return output
  end

  -- Drivers may write to standard error.
  local function report(words, environment) return json.decode(run(words .. " --json 2>/dev/null", environment)) end

  local function fails(expected_status, arguments, text)
    local output, status = attempt(arguments)
    assert.equal(expected_status, status, output)
    assert.matches(text, output, 1, true)
    assert.not_matches("traceback", output)
  end

  setup(function()
    folder = shell("mktemp -d"):gsub("\n", "")
    files.write(folder .. "/upscaler.onnx", files.read "examples/upscaler/upscaler.onnx")
    local ports = { { "a", { -1, 2 } }, { "b", { 2 } } }
    local model = glnn.compile(function(a, b) return a - b, a / 0 end, ports, { outputs = { "gap", "huge" } })
    model:save(folder .. "/pair.glnn")
    glnn.npy.save(folder .. "/a.npy", glnn.tensor({ { 5, 0 } }, "float64"))
    glnn.npy.save(folder .. "/b.npy", glnn.tensor { 1, 2 })
    glnn.image.save(folder .. "/photo.png", glnn.full({ 5, 7, 3 }, 100, "uint8"))
  end)
  teardown(function() shell(("rm -r '%s'"):format(folder)) end)

  it("has help and a version, and exits with 2 when misused", function()
    for name in run("--help"):gmatch "\n  (%l+)" do
      assert.matches("usage: glnn " .. name, run(name .. " --help"))
    end
    assert.matches("^glnn %d+%.%d+%.%d+\n$", run "--version")
    fails(2, "", "expected inspect, run")
    fails(2, "inspect", "usage: glnn inspect")
    fails(2, "run pair.glnn --fast", "unknown option --fast")
    fails(2, "bench pair.glnn --runs=0", "--runs needs N, got '0'")
  end)

  it("inspects a model without a driver", function()
    local found = report("inspect upscaler.onnx", "__EGL_VENDOR_LIBRARY_FILENAMES=/nowhere")
    assert.same({ "onnx", "image", {} }, { found.format, found.inputs[1].name, found.unsupported })
    assert.equal(#files.read(folder .. "/upscaler.onnx"), found.bytes)
    assert.matches("a +float32 +%? x 2\n", run("inspect pair.glnn", "__EGL_VENDOR_LIBRARY_FILENAMES=/nowhere"))
    fails(1, "inspect photo.png", "it looks like png")
    fails(1, "inspect missing.onnx", "missing.onnx")
  end)

  it("inspects a checkpoint, and a folder's export", function()
    local fixtures = shell("pwd"):match "[^\n]+" .. "/spec/fixtures/"
    local found = report("inspect " .. fixtures .. "text_models/bert_tagger")
    assert.same({ "bert", "tag" }, { found.architecture, found.task })
    assert.equal(4 * found.types.F32 + 8 * found.types.I64, found.bytes)
    assert.matches("architecture +llama\ntask +generate", run("inspect " .. fixtures .. "language_models/llama.gguf"))
    assert.equal("onnx", report("inspect " .. fixtures .. "embedders/bert").format)
  end)

  it("counts operators, and lists all that is unsupported", function()
    local nodes =
      { { "Relu", { "x" }, { "a" } }, { "Odd\27[2J", { "a" }, { "b" } }, { "Relu", { "b" }, { "y" }, { q = 1 } } }
    files.write(folder .. "/odd.onnx", onnx.model { inputs = { { "x", { 1 } } }, outputs = { { "y" } }, nodes = nodes })
    local found = report "inspect odd.onnx"
    assert.same({ { name = "Relu", count = 2 }, { name = "Odd\27[2J", count = 1 } }, found.operators)
    assert.equal(2, #found.unsupported)
    assert.matches("unsupported\n  attribute q of Relu\n  operator Odd?[2J", run "inspect odd.onnx", 1, true)
  end)

  it("runs on npy files, by position or by name", function()
    local outputs = report("run pair.glnn b=b.npy a.npy").outputs
    assert.same({ { { 4, -2 } }, "Infinity" }, { outputs[1].values, outputs[2].values[1][1] })
    assert.matches("saved as gap.npy\nhuge:\n", run "run pair.glnn a.npy b.npy -o gap=gap.npy")
    run "run pair.glnn a.npy b.npy -o ."
    expect.near(
      { { { 4, -2 } }, { { 4, -2 } } },
      { glnn.npy.load(folder .. "/gap.npy"), glnn.npy.load(folder .. "/output_0.npy") }
    )
    fails(2, "run pair.glnn a.npy", "'b' needs a file")
    fails(2, "run pair.glnn c=a.npy", "it has a, b")
    fails(2, "run pair.glnn a.npy b.npy -o gap.txt", "must end in")
    fails(1, "run pair.glnn b.npy a.npy", "'a'")
  end)

  it("converts a model, which then runs on a picture", function()
    assert.matches("wrote upscaler.glnn", run "convert upscaler.onnx --shape image=1x3x5x7")
    assert.same({ 1, 3, 5, 7 }, report("inspect upscaler.glnn").inputs[1].shape)
    run "run upscaler.glnn photo.png --output large.png"
    local large = glnn.image.load(folder .. "/large.png")
    assert.same({ 10, 14, 3 }, large.shape)
    expect.near(100, large:float():mean():item(), 0.05)
    fails(2, "convert upscaler.onnx upscaler.onnx", "a new name")
  end)

  it("packs a folder, by default beside it", function()
    shell(("cp -R '%s/spec/fixtures/language_models/llama' '%s/npc.v1'"):format(root, folder))
    local stored = report "convert npc.v1/"
    assert.matches("/npc%.v1%.gguf$", stored.file)
    assert.is_true(report("convert npc.v1 small.gguf --weights q4").bytes < stored.bytes)
    fails(2, "convert npc.v1 npc.glnn", "must end in .gguf")
    fails(2, "convert upscaler.onnx upscaler.gguf", "a model's folder")
    fails(2, "convert upscaler.onnx --weights q8", "is for a folder")
  end)

  it("runs each line of its page that needs no download", function()
    shell(("ln -s '%s/examples' '%s/examples'"):format(root, folder))
    local count = 0
    for block in files.read("docs/command.md"):gmatch "```sh\n(.-)```" do
      for arguments in block:gmatch "glnn ([^\n]*)" do
        run(arguments)
        count = count + 1
      end
    end
    assert.is_true(count > 0)
  end)

  it("chats, from its words or from lines of input", function()
    local chat = ("chat '%s/spec/fixtures/language_models/llama' --temperature 0 --max-tokens 3 "):format(root)
    files.write(folder .. "/lines.txt", "\239\187\191good day \r\n\r\nagain\r\n")
    local replies = report(chat .. "<lines.txt").replies
    assert.same({ 2, "good day", "again" }, { #replies, replies[1].prompt, replies[2].prompt })
    assert.equal(replies[1].text:gsub("[%z\1-\8\11-\31\127]", "?") .. "\n", run(chat .. "good day 2>/dev/null"))
  end)

  it("has a doctor, who fails without a driver", function()
    local output, status = attempt("doctor --json 2>/dev/null", "__EGL_VENDOR_LIBRARY_FILENAMES=/nowhere DISPLAY=")
    assert.same({ 1, false }, { status, json.decode(output).passed })
  end)

  it("times a model", function()
    local timing = report "bench pair.glnn --runs 3 --shape a=9x2"
    assert.equal(3, timing.runs)
    assert.is_true(timing.fastest_seconds <= timing.median_seconds and #timing.profile > 0)
    assert.matches("median .* in (%d+) dispatches.*%1 of %1 kernels", run "bench pair.glnn --profile")
    fails(2, "bench upscaler.onnx", "--shape")
  end)
end)
