local glnn = require "glnn"
local host = require "spec.double.host"
local support = require "spec.core.support"
local tour = require "spec.embedding.tour"

describe("the whole API", function()
  for how, options in pairs { adopted = { adopt = true }, shared = { share = true }, separate = {} } do
    it("works in a context that is " .. how .. ", and leaves the host's unusual state as found", function()
      assert(host.open())
      finally(host.close)
      assert.equal(0, host.scramble())
      local found = host.snapshot()
      local context = glnn.context(options)
      tour(context, function()
        assert.same(found, host.snapshot())
        support.collect()
        context:collect()
        assert.same(found, host.snapshot())
      end)
      context:close()
      support.collect()
      assert.same(found, host.snapshot())
    end)
  end

  for _, api in ipairs { "es", "gl" } do
    it("draws a tensor's bytes into an sRGB target, on " .. api, function()
      if not host.open("egl", api) then return pending "the driver lacks this API" end
      local context, bytes = glnn.context { adopt = true, limits = "device" }, support.noise(64)
      finally(function()
        context:close()
        host.close()
      end)
      local name = host.texture(("\0"):rep(64), "srgb")
      local picture = glnn.frombytes(bytes, { 4, 4, 4 }, "uint8", { context = context })
      glnn.image.to_texture(picture, context:wrap_texture { name = name })
      assert.equal(bytes, host.pixels(name))
    end)
  end

  it("raises in a host that has replaced `error` with a logger, as OBS does", function()
    local program = [[
      error = print
      local glnn = require "glnn"
      local x, y = glnn.ones { 2, 3 }, glnn.ones { 5, 2 }
      print((pcall(x.matmul, x, y)), (pcall(glnn.compile, glnn.matmul, { x, y })))
    ]]
    assert.equal("false\tfalse\n", support.run(("-e '%s'"):format(program)))
  end)

  it("is the same in Turkish, where the point is a comma and the capital of i is not I", function()
    local folder = os.tmpname()
    finally(function() os.execute(("rm -r '%s'"):format(folder)) end)
    os.execute(
      ("rm '%s' && mkdir '%s' && localedef -i tr_TR -f ISO-8859-9 '%s/dotless'"):format(folder, folder, folder)
    )
    local switch = [[-e 'assert(os.setlocale("dotless"), "this needs the locales package")' ]]
    assert.equal("toured\n", support.run(switch .. "spec/embedding/run_tour.lua", "LOCPATH=" .. folder))
  end)
end)
