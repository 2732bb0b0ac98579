local expect = require "spec.support.expect"
local glnn = require "glnn"

local archive = os.getenv("GLNN_LOVE_ARCHIVE")

local OLD_OPENGL = "MESA_GL_VERSION_OVERRIDE=4.1 MESA_EXTENSION_OVERRIDE=-GL_ARB_ES3_1_compatibility "

-- The game's screen, without the bar below it.
local function screen(path) return glnn.image.load(path):slice(1, 1, 360):slice(3, 1, 3) end

local function largest_difference(a, b) return (a - b):abs():amax():item() end

describe("glnn.love #love", function()
  it("says that it needs LÖVE", function() expect.error(glnn.love.context, "needs LÖVE") end)

  it("plays a voice's stream through a queue", function()
    if not archive then return pending("needs LÖVE and an X server: make test-love") end
    assert.matches("passed\n$", (require "spec.support.shell" "ALSOFT_DRIVERS=null timeout 300 love spec/love/speech"))
  end)

  for _, mode in ipairs {
    { "OpenGL on GLX", es = 0, egl = 0, gamma = 0 },
    { "OpenGL on EGL", es = 0, egl = 1, gamma = 0 },
    { "OpenGL ES on GLX", es = 1, egl = 0, gamma = 0 },
    { "OpenGL ES on EGL", es = 1, egl = 1, gamma = 0 },
    { "OpenGL, gamma-correct", es = 0, egl = 0, gamma = 1 },
    { "OpenGL ES, gamma-correct", es = 1, egl = 1, gamma = 1 },
    { "OpenGL 4.1, through copies", es = 0, egl = 0, gamma = 0, old = true },
    { "OpenGL 4.1, gamma-correct", es = 0, egl = 1, gamma = 1, old = true },
  } do
    it("shows the headless result in a game on " .. mode[1], function()
      if not archive then return pending("needs LÖVE and an X server: make test-love") end
      local stem = ("%s_%d%d%d"):format(archive:gsub("%.love$", ""), mode.es, mode.egl, mode.gamma)
      local command = "LOVE_GRAPHICS_USE_OPENGLES=%d SDL_VIDEO_X11_FORCE_EGL=%d GAMMA_CORRECT=%d "
        .. "LUA_PATH= love '%s' '%s' 2>&1; echo status $?"
      if mode.old then command = OLD_OPENGL .. command end
      local pipe = assert(io.popen(command:format(mode.es, mode.egl, mode.gamma, archive, stem)))
      local output = pipe:read("*a")
      pipe:close()
      assert.matches("passed on .*status 0", output)
      assert.matches(mode.old and "sharing false" or "sharing true", output)
      assert.equal(mode.es == 1, output:find("OpenGL ES") ~= nil, output)

      local small = screen(stem .. "_nearest.png"):slice(1, 1, -1, 2):slice(2, 1, -1, 2)
      assert.is_true(largest_difference(small, small:flip(1)) > 100 and largest_difference(small, small:flip(2)) > 100)
      local model = glnn.load("examples/upscaler/upscaler.onnx")
      local upscaled = model((glnn.image.to_tensor(small, { layout = "nchw" })))
      local expected = (upscaled[1]:permute({ 2, 3, 1 }):clamp(0, 1) * 255):round()
      for _, name in ipairs { "_glnn.png", "_recovered.png" } do
        expect.near(0, largest_difference(expected, screen(stem .. name)), 1 + mode.gamma, name)
      end
    end)
  end
end)
