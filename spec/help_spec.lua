local expect = require "spec.support.expect"
local glnn = require "glnn"
local list = require "glnn.base.list"

local function starts(prefix, subject) assert.equal(prefix, glnn.help(subject):sub(1, #prefix)) end

describe("glnn.help", function()
  local x = glnn.ones { 2 }

  it("gives a signature, a sentence and the parameters", function()
    local lines = {
      "Tensor:softmax(axis?) -> glnn.Tensor",
      "Turns scores into probabilities along an axis.",
      "  axis: integer  -- the last by default",
    }
    for _, subject in ipairs { x.softmax, glnn.softmax, "softmax", "glnn.softmax", "Tensor:softmax" } do
      assert.equal(table.concat(lines, "\n"), glnn.help(subject))
    end
  end)

  it("knows layers, objects and their methods", function()
    local model = glnn.compile(glnn.relu, { x })
    starts("glnn.nn.Linear(in_features, out_features, options?)", glnn.nn.Linear)
    starts("glnn.nn.Linear(", glnn.nn.Linear(1, 1))
    starts("glnn.Module", glnn.nn.Module "Own"())
    starts("Module:load(", glnn.nn.ReLU().load)
    starts("glnn.Model", model)
    starts("Model:run(", model.run)
    starts("Runner:bind(", model:runner().bind)
    starts("glnn.Buffer", x:buffer())
    starts("Buffer:read(", x:buffer().read)
    starts("glnn.ConvOptions", "ConvOptions")
    assert.matches(" matmul%s", glnn.help(x))
    assert.matches("Conv2d", glnn.help(glnn.nn))
    assert.matches("glnn.image", glnn.help())
  end)

  it("has a sentence for every public function and method", function()
    local silent = {}
    local function visit(holder, prefix)
      for _, name in ipairs(list.keys(holder)) do
        local value = holder[name]
        if type(value) == "table" and not getmetatable(value) then
          visit(value, prefix .. name .. ".")
        elseif type(value) ~= "string" and not select(2, pcall(glnn.help, value)):find "^[^\n]*%)[^\n]*\n%u" then
          silent[#silent + 1] = prefix .. name
        end
      end
    end
    visit(glnn, "glnn.")
    assert.same({}, silent)
  end)

  it("suggests names, and refuses what is not glnn's", function()
    expect.error(function() glnn.help "conv_t" end, "try Tensor:conv_transpose1d")
    expect.error(function() glnn.help "sofmtax" end, "Tensor:softmax")
    expect.error(function() glnn.help "glnn.nn.Liner" end, "glnn.nn.Linear")
    assert.error_matches(function() glnn.help "zqzqzqzq" end, "nothing is called 'zqzqzqzq'$")
    expect.error(function() glnn.help(print) end, "not part of glnn")
  end)
end)
