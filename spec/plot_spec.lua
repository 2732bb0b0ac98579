local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local scratch = require "spec.support.scratch"(after_each)
local shell = require "spec.support.shell"

local plot = glnn.plot

local LOW, MIDDLE, HIGH, RED = { 40, 10, 80 }, { 30, 160, 140 }, { 255, 240, 60 }, { 255, 0, 0 }

describe("glnn.plot", function()
  it("colours a matrix over its finite range", function()
    local picture, range = plot.heatmap { { -1, 1 }, { 3, math.huge } }
    assert.same({ { { LOW, MIDDLE }, { HIGH, RED } }, "-1 to 3" }, { picture:totable(), range })
    assert.same({ { MIDDLE, RED } }, plot.heatmap({ { 7, 0 / 0 } }):totable())
  end)

  it("lays out maps on one scale, with gaps", function()
    local gap = { 0, 0, 0 }
    local expected = { { LOW, gap, MIDDLE }, { gap, gap, gap }, { HIGH, gap, gap } }
    assert.same(expected, plot.grid(glnn.arange(3):reshape { 1, 3, 1, 1 }):totable())
  end)

  it("keeps a picture's colours, and scales only what lies beyond them", function()
    local planes = glnn.tensor({ 0.2, 0.4, 0.6 }):reshape({ 3, 1, 1 }):expand { 3, 2, 5 }
    assert.same({ 51, 102, 153 }, plot.image(planes)[2][5]:totable())
    assert.same({ 0, 0, 255 }, plot.image((planes - 0.5):sign())[1][1]:totable())
  end)

  it("shows a list of tensors as their stack, and names what it cannot show", function()
    local folder = scratch { ["a.png"] = "", ["b.png"] = "" }
    glnn.show({ glnn.tensor(2), glnn.tensor(1) }, folder .. "/a.png")
    glnn.show({ 2, 1 }, folder .. "/b.png")
    assert.equal(files.read(folder .. "/b.png"), files.read(folder .. "/a.png"))
    expect.error(function() glnn.show "a.png" end, "show: expected a tensor")
    expect.error(function() plot.curve({ 1, 2 }, { low = 3, high = 1 }) end, "low must be less than high")
  end)

  it("draws a curve from corner to corner, and misses no spike", function()
    local function drawn(values) return plot.curve(values, { width = 4, height = 3 }):amax(3):gt(24):int():totable() end
    assert.same({ { 1, 1, 0, 0 }, { 1, 1, 1, 1 }, { 0, 0, 1, 1 } }, drawn { 2, 0 })
    assert.same({ { 0, 0, 1, 0 }, { 0, 0, 1, 0 }, { 1, 1, 1, 1 } }, drawn(glnn.arange(1000):eq(600)))
  end)

  it("saves what glnn.show would print, enlarged", function()
    local path = scratch { ["map.png"] = "" } .. "/map.png"
    glnn.show({ { 0, 1 }, { 1, 2 } }, path)
    local picture = glnn.image.load(path)
    assert.same(
      { { 512, 512, 3 }, LOW, HIGH },
      { picture.shape, picture[256][256]:totable(), picture[257][257]:totable() }
    )
    expect.error(function() glnn.show(glnn.zeros { 0 }) end, "cannot draw")
  end)
end)

describe("glnn repl", function()
  local command = (rawget(_G, "jit") and "luajit" or "lua5.4") .. " bin/glnn repl"

  it("prints expressions, keeps locals, joins lines and goes on after an error", function()
    local folder =
      scratch { input = "local x = glnn.ones {\n2 }\nx:sum():int():item(), nil\nx +* 1\nx:matmul()\nshow(x)\n" }
    local output, status = shell(("%s <'%s/input'"):format(command, folder))
    assert.equal(1, status)
    for _, expected in ipairs { "2\tnil\n", "input:1: ", "glnn: matmul", "[curve of 2, 1 to 1]" } do
      assert.matches(expected, output, 1, true)
    end
  end)

  it("prints what a table holds, keeps a constant, and blames the entry for an error", function()
    local input = "local k <const> = 3\n{ k, { 'a' }, at = {} }\n{ ('x'):rep(21):byte(1, -1) }\nglnn.ones(k):matmul()\n"
    local output = shell(("%s <'%s/input'"):format(command, scratch { input = input }))
    for _, expected in ipairs { '{3, {"a"}, at = {}}\n', "120, ... 1 more}", "input:1: glnn: " } do
      assert.matches(expected, output, 1, true)
    end
  end)

  it("keeps every local of an entry's outermost block, and no other", function()
    local input = table.concat({
      "local p = 1 local q, r = 2, 'local s = 3' local function up() p = p + 1 end -- local t",
      "do local inner = 4 end local u = {",
      "5 } local v = 6",
      "up() local v",
      "p, q, r, inner, u, v",
    }, "\n")
    local output = shell(("%s <'%s/input'"):format(command, scratch { input = input }))
    assert.equal("2\t2\tlocal s = 3\tnil\t{5}\tnil\n", output)
  end)

  it("recalls the last run's lines, and shows colours, in a terminal", function()
    local folder = scratch { history = "" }
    local function in_terminal(keys)
      local typing =
        "(sleep 0.2; printf '%s') | NO_COLOR= TERM=xterm GLNN_HISTORY='%s/history' script -qec '%s' /dev/null"
      return (shell(typing:format(keys, folder, command)))
    end
    in_terminal "show { { 0, 1 }, { 0, 1 } } os.exit()\\n"
    assert.matches("os.exit", files.read(folder .. "/history"))
    assert.matches("\27[38;2;255;240;60;48;2;255;240;60m", in_terminal "\\033[A\\n", 1, true)
  end)
end)
