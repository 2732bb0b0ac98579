-- Where glnn is put, and what it finds there.
local files = require "glnn.base.files"
local glnn = require "glnn"
local scratch = require "spec.support.scratch"(after_each)
local store = require("glnn.core").store
local support = require "spec.core.support"

local function run(source, environment)
  local folder = scratch { ["script.lua"] = source }
  return support.run(('"%s/script.lua"'):format(folder), environment)
end

describe("glnn", function()
  it("has the version of its rockspec", function()
    local rockspec = files.read(("glnn-%s-1.rockspec"):format(glnn.version))
    assert.equal(glnn.version, rockspec:match 'version = "(.-)%-1"')
  end)

  it("loads where there is no driver, and says what is missing", function()
    if files.windows then return pending "under Wine, check.sh takes the driver away" end
    local environment, reason = "LD_LIBRARY_PATH=" .. scratch { ["libEGL.so.1"] = "" }, "libEGL.so.1 cannot be loaded"
    local source = [[
      local glnn = require "glnn"
      print(#glnn.devices(), require("glnn.core").bound_texture(), glnn.available())
      print(pcall(glnn.context, { adopt = true }))
      print(pcall(glnn.ones, { 1 }))]]
    local output = run(source, environment)
    assert.matches("^0\t0\tfalse\tglnn: no OpenGL [^\n]*" .. reason, output)
    assert.matches("false\t[^\n]*no context current", output)
    assert.matches("\nfalse\t[^\n]*glnn: no OpenGL [^\n]*" .. reason, output)
  end)

  it("refuses a driver that is too old, and a host's context that is, which a game can ask about first", function()
    if not glnn.default_context():info().version:find "Mesa" then return pending "only Mesa can pose as older" end
    if files.windows then return pending "under Wine, check.sh makes the driver older" end
    local old = "MESA_GLES_VERSION_OVERRIDE=3.0 MESA_GL_VERSION_OVERRIDE=4.1"
      .. " MESA_EXTENSION_OVERRIDE=-GL_ARB_ES3_1_compatibility"
    local source = [[
      local glnn, host = require "glnn", require "spec.double.host"
      print(glnn.available())
      assert(host.open("egl", "old gl"))
      print(glnn.available { adopt = true })
      print(pcall(glnn.context, { share = true }))]]
    local refused, asked, raised = run(source, old):match "([^\n]*)\n([^\n]*)\n([^\n]*)\n$"
    assert.matches("^false\tglnn: .*refuses an OpenGL ES 3.1 context, and an OpenGL 4.3 one$", refused)
    assert.matches("^false\tglnn: unsupported context '4%.1 .*it takes OpenGL ES 3.1 or OpenGL 4.3$", asked)
    assert.matches("^false\t.*unsupported context '4%.1 ", raised)
  end)

  it("works as a copy in lib/glnn, with its native modules inside, from another folder", function()
    if files.windows then return pending "under Wine glnn is a bundle, not a tree of files" end
    local game, build = scratch {}, assert(os.getenv "BUILD", "run this through make test")
    finally(function() os.execute(("rm -r '%s/lib'"):format(game)) end)
    assert(os.execute(("mkdir '%s/lib' && cp -R lua/glnn %s/glnn '%s/lib'"):format(game, build, game)))
    local source = [[
      package.path, package.cpath = "GAME/?.lua;GAME/?/init.lua", ""
      local glnn = require "lib.glnn"
      assert(glnn == require "glnn" and glnn == require "lib.glnn.init")
      print(glnn.load("examples/upscaler/upscaler.onnx")(glnn.ones { 1, 3, 2, 2 }).shape)
      io.flush()
      glnn.ones({ 2 }):reshape { 3 }]]
    local printed = run(source:gsub("GAME", game), "LUA_INIT=") -- the collector of shaders expects the usual path
    assert.matches("^{1, 3, 4, 4}\n[^\n]*script.lua:6: glnn: ", printed)
  end)
end)

describe("the cache's folder", function()
  after_each(function() glnn.set_cache_folder(nil) end)

  it("can be chosen or turned off from Lua", function()
    if store.variable "GLNN_CACHE" then return pending "GLNN_CACHE overrides it" end
    local disk_cache, context = require "glnn.device.disk_cache", glnn.default_context()
    local usual, root = glnn.cache_folder(), scratch {}
    glnn.set_cache_folder(root)
    disk_cache.write(context, "key", "value")
    assert.equal("value", disk_cache.read(context, "key"))
    assert.is_true(store.remove_file(root .. "/" .. store.list_files(root)[1].name))
    glnn.set_cache_folder(false)
    assert.is_nil(glnn.cache_folder())
    glnn.set_cache_folder(nil)
    assert.equal(usual, glnn.cache_folder())
    support.refuses("the cache's folder must be a path", glnn.set_cache_folder, "")
  end)

  it("is under LOCALAPPDATA on Windows", function()
    if not files.windows then return pending "this is not Windows" end
    assert.equal(store.variable "LOCALAPPDATA" .. "/glnn", glnn.cache_folder())
    assert.is_true(files.is_folder(store.variable "LOCALAPPDATA"))
  end)
end)
