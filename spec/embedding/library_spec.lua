local INTERPRETERS = assert(os.getenv "BUILD", "run this through make test") .. "/spec/embedding/"

local function output_of(command)
  local pipe = assert(io.popen(command .. " 2>&1"))
  local output = pipe:read "*a"
  pipe:close()
  return output
end

describe("the embedded Lua layer", function()
  it("compiles to the same code as its source, on the same lines", function()
    if rawget(_G, "jit") then return pending "LuaJIT's dumps of one source differ" end
    local compact = dofile "tools/compact.lua"
    local sources = { 'return "\\\\", "\\" -- a", [==[\n  -- b ]]\n]==], 1 - --[[ c\n ]] -1 -- d\'' }
    for path in output_of("find lua -name '*.lua'"):gmatch "[^\n]+" do
      sources[#sources + 1] = require("glnn.base.files").read(path)
    end
    for _, source in ipairs(sources) do
      assert.is_true(string.dump(assert(load(source, "="))) == string.dump(assert(load(compact(source), "="))), source)
    end
  end)
end)

describe("a host with the static library", function()
  local script
  before_each(function() script = os.tmpname() end)
  after_each(function() os.remove(script) end)

  local function run(interpreter, source)
    local file = assert(io.open(script, "w"))
    file:write(source)
    file:close()
    return output_of(INTERPRETERS .. interpreter .. " " .. script)
  end

  it("has the whole API with no module path, on two threads at once", function()
    local output = output_of(INTERPRETERS .. "interpreter spec/embedding/run_tour.lua 2")
    assert.equal("toured\ntoured\n", output)
  end)

  it("gives back a large module exactly, though it is held compressed", function()
    local source = [[
      local embedded = require "glnn.shaders"
      local original = dofile(os.getenv "BUILD" .. "/glnn/shaders.lua")
      for name, text in pairs(original) do assert(embedded[name] == text, name) end
      io.write "same"]]
    assert.equal("same", run("interpreter", source))
  end)

  it("gets errors at its own script's line, from Lua and from C", function()
    local prefix = script .. ":2: glnn: "
    assert.equal(prefix, run("interpreter", "local glnn = require 'glnn'\nglnn.ones{ 2 }:reshape{ 3 }"):sub(1, #prefix))
    assert.equal(prefix, run("interpreter", "local glnn = require 'glnn'\nglnn.context{ colour = 1 }"):sub(1, #prefix))
  end)

  it("gets no globals, and loads nothing until it is required", function()
    local source = [[
      for name in pairs(package.loaded) do assert(not name:find "glnn", name) end
      setmetatable(_G, { __newindex = function(_, name) error("new global " .. name) end })
      for name in pairs(package.preload) do
        if name:find "^glnn" then require(name) end
      end
      io.write "clean"]]
    assert.equal("clean", run("interpreter", source))
  end)

  it("may leave out the readers: it then runs .glnn files, and is told why it cannot read others", function()
    local saved = script .. ".glnn"
    finally(function() os.remove(saved) end)
    require("glnn").load("examples/upscaler/upscaler.onnx"):save(saved)
    local source = "local glnn = require 'glnn' io.write(tostring(glnn.load(%q)(glnn.ones{ 1, 3, 2, 5 }).shape))"
    assert.equal("{1, 3, 4, 10}", run("interpreter_core", source:format(saved)))
    local problem = run("interpreter_core", "require('glnn').load 'examples/upscaler/upscaler.onnx'")
    assert.matches("glnn: .*glnn.formats", problem)
    assert.is_not.matches("libpng", output_of("readelf -d " .. INTERPRETERS .. "interpreter_core"))
  end)
end)
