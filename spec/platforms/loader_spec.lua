-- A bundle's glnn.lua on systems that are not this one. `make test-bundles` has it load real libraries.
local expect = require "spec.support.expect"
local files = require "glnn.base.files"

-- Gives what it returns, and the libraries that it asked for, of which none loads.
local function run(globals)
  local asked = {}
  local function loadlib(path)
    asked[#asked + 1] = path
    return nil, path .. " is missing"
  end
  globals._G = globals
  globals.package = globals.package or { loaded = {}, config = "/", loadlib = loadlib }
  local chunk =
    assert(load(files.read "tools/bundle/glnn.lua", "@glnn.lua", "t", setmetatable(globals, { __index = _G })))
  return select(2, pcall(chunk)), asked
end

describe("a bundle", function()
  for reason, globals in pairs {
    ["macOS or iOS"] = { jit = { os = "OSX", arch = "arm64" } },
    ["on the web"] = { love = { _os = "Web" }, _VERSION = "Lua 5.1" },
    ["no bundle for BSD on x64"] = { jit = { os = "BSD", arch = "x64" } },
    ["no bundle for Linux on x86"] = { jit = { os = "Linux", arch = "x86" }, love = { _os = "Android" } },
  } do
    it("lets a game do without, and says: " .. reason, function()
      local glnn, asked = run(globals)
      local is_available, why_not = glnn.available()
      assert.is_false(is_available)
      assert.matches(reason, why_not)
      assert.same({ {}, {} }, { glnn.devices(), asked })
      local effect = glnn.love.effect
      expect.error(function() effect "model.glnn" end, reason)
    end)
  end

  it("asks Android's loader for the app's library by name, in LÖVE or not", function()
    local jit = { os = "Linux", arch = "arm" }
    local in_an_app = { getenv = function(name) return name:match "^ANDROID_" end }
    for _, globals in ipairs { { jit = jit, love = { _os = "Android" } }, { jit = jit, os = in_an_app } } do
      local problem, asked = run(globals)
      assert.same({ "libglnn-core-luajit.so" }, asked)
      assert.matches("jniLibs of .*android%-armeabi%-v7a%-luajit.zip", problem)
    end
  end)

  it("says what it needs of a sandbox, even one whose `error` returns", function()
    assert.matches("sandbox hides package.loadlib", (run { package = {}, error = function() end }))
  end)
end)
