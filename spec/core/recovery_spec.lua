local core = require "glnn.core"
local driver = require "spec.double.driver"
local host = require "spec.double.host"
local support = require "spec.core.support"
local pack, refuses = support.pack, support.refuses

local PICTURE = support.noise(3 * 5 * 4)

-- Buffers and textures that the host has written, and that the device has computed from them.
local function furnish(context)
  local function texture() return context:texture { width = 3, height = 5, format = "rgba8" } end
  local scene = { source = context:buffer(pack { 1, 2, 0 }), target = context:buffer(12) }
  scene.mapped, scene.from, scene.to = context:buffer(12, { mapped = true }), texture(), texture()
  scene.source:view(8):write(pack { 3 })
  scene.from:write(PICTURE)
  scene.list = context:list {
    support.add(context, scene.target, scene.source, 10),
    support.add(context, scene.mapped, scene.target, 100),
    support.invert(context, scene.to, scene.from),
  }
  scene.list:run()
  scene.fence = context:fence()
  return scene
end

local function check_written(scene)
  assert.same({ 1, 2, 3 }, support.unpack(scene.source:read()))
  assert.equal(PICTURE, scene.from:read())
end

local function check_computed(scene)
  assert.same({ 11, 12, 13 }, support.unpack(scene.target:read()))
  assert.same({ 111, 112, 113 }, support.unpack(scene.mapped:read()))
  assert.equal(support.inverted(PICTURE), scene.to:read())
end

local function check_loss(context, scene)
  assert.same({ 1, 1 }, { context:losses() })
  assert.is_true(scene.fence:ready())
  check_written(scene)
  refuses("compute them again", scene.target.read, scene.target)
  refuses("compute them again", scene.to.read, scene.to)
  refuses("compute them again", scene.source.copy, scene.source, scene.target)
  local reader = support.add(context, context:buffer(12), scene.target, 0)
  refuses("compute them again", reader.run, reader)
  scene.list:run()
  check_computed(scene)
  support.exercise(context)
end

describe("an adopted context that recovers", function()
  local context, scene
  local function replace()
    host.close()
    assert(host.open())
  end

  before_each(function()
    assert(host.open())
    context = core.context { adopt = true, recover = true }
    scene = furnish(context)
  end)
  after_each(function()
    context:close()
    host.close()
  end)

  it("keeps what the host wrote, and refuses to read what the device computed", function()
    replace()
    check_loss(context, scene)
  end)

  it("loses nothing that was saved first, however often", function()
    for count = 1, 3 do
      context:save()
      replace()
      if count ~= 2 then check_computed(scene) end
      assert.same({ 0, count }, { context:losses() })
    end
    check_written(scene)
  end)

  it("restores a piece at a time, and leaves the host's state as it was", function()
    context:save()
    replace()
    host.scramble()
    local found, left, steps = host.snapshot(), math.huge, 0
    while left > 0 do
      local before = left
      left, steps = context:restore(0), steps + 1
      assert.is_true(left < before)
    end
    assert.same(found, host.snapshot())
    assert.is_true(steps >= 8)
    local compiles = context:stats().compiles
    check_computed(scene)
    scene.list:run()
    assert.equal(compiles, context:stats().compiles)
  end)

  it("waits while the host has no context", function()
    host.close()
    refuses("not current", scene.source.read, scene.source)
    assert(host.open())
    check_written(scene)
  end)

  it("takes a wrapped texture back only when told where it is now", function()
    local wrapped = context:wrap_texture { name = scene.from:name() }
    replace()
    refuses("went with the old context", wrapped.read, wrapped)
    local other = context:texture { width = 2, height = 2, format = "rgba8" }
    refuses("not as described", wrapped.rewrap, wrapped, other:name())
    refuses("only a wrapped texture", other.rewrap, other, other:name())
    wrapped:rewrap(scene.from:name())
    assert.equal(PICTURE, wrapped:read())
  end)
end)

describe("a context of glnn's own that recovers", function()
  it("comes back once the device does", function()
    local context = driver.context { recover = true }
    finally(function()
      driver.behave {}
      context:close()
    end)
    local scene = furnish(context)
    driver.behave { lost = true }
    refuses("the context is lost", scene.source.read, scene.source)
    refuses("the context is lost", scene.source.read, scene.source)
    driver.behave {}
    check_loss(context, scene)
  end)

  it("is the only kind that saves and restores", function()
    local context = core.context()
    refuses("recover = true", context.save, context)
    refuses("recover = true", context.restore, context)
    assert.same({ 0, 0 }, { context:losses() })
    context:close()
    refuses("cannot recover", core.context, { share = true, recover = true })
  end)
end)
