-- No software driver shows a missing barrier, so these read the calls that reach the driver.
local driver = require "spec.double.driver"
local host = require "spec.double.host"
local ledger = require "spec.double.ledger"
local support = require "spec.core.support"

-- OpenGL ES 3.1, section 7.11.2: the bit names the use that comes after the barrier.
local UNIFORM, FETCH, IMAGE, TEXTURE_UPDATE, BUFFER_UPDATE, STORAGE = 0x4, 0x8, 0x20, 0x100, 0x200, 0x2000
local ALL = 0xFFFFFFFF

local function has(bits, bit) return math.floor(bits % 2 ^ 32 / bit) % 2 == 1 end

local function barriers()
  local found = {}
  for i, numbers in ipairs(ledger.find(driver.calls(), "glMemoryBarrier")) do
    found[i] = numbers[1] % 2 ^ 32
  end
  return found
end

local MIX = support.shader(
  support.TARGET
    .. [[
      layout(std430, binding = 1) readonly buffer Source { int source[]; };
      layout(std140) uniform Table { int entry; };
      layout(r32i, binding = 0) writeonly uniform highp iimage2D canvas;
      layout(r32i, binding = 1) readonly uniform highp iimage2D stencil;
      uniform highp isampler2D picture;
    ]],
  [[
    target[0] = source[0] + entry;
    imageStore(canvas, ivec2(0), imageLoad(stencil, ivec2(0)) + texelFetch(picture, ivec2(0), 0));
  ]]
)

-- Does random things, and lists what each must wait for: { call, { resource, bit, how a shader touches it }... }.
local function act(context, random, count)
  local program, buffers, textures, expected = context:program(MIX), {}, {}, {}
  for i = 1, 12 do
    buffers[i], textures[i] = context:buffer(32), context:texture { width = 1, height = 1, format = "r32i" }
  end
  local function expect(...) expected[#expected + 1] = { ... } end
  local function any(resources) return resources[random(#resources)] end
  local function alias(buffer)
    local wrapped = context:wrap_buffer { name = buffer:name() }
    return any { buffer, buffer:view(0, 16), wrapped }
  end

  local function mix()
    local a, b, c, x, y, z = any(buffers), any(buffers), any(buffers), any(textures), any(textures), any(textures)
    expect(
      "glDispatchCompute",
      { a, STORAGE, "write" },
      { b, STORAGE, "read" },
      { c, UNIFORM, "read" },
      { x, IMAGE, "write" },
      { y, IMAGE, "read" },
      { z, FETCH, "read" }
    )
    local bind = { Target = alias(a), Source = alias(b), Table = alias(c), canvas = x, stencil = y, picture = z }
    return context:dispatch { program = program, groups = { 1 }, bind = bind }
  end

  local actions = {
    function() mix():run() end,
    function() context:list({ mix(), mix(), mix() }):run() end,
    function(buffer)
      expect("glBufferSubData", { buffer, BUFFER_UPDATE })
      any({ buffer.write, buffer.fill })(buffer, "ab")
    end,
    function(buffer)
      expect("glMapBufferRange", { buffer, BUFFER_UPDATE })
      buffer:read()
    end,
    function(buffer)
      local source = any(buffers)
      expect("glCopyBufferSubData", { buffer, BUFFER_UPDATE }, { source, BUFFER_UPDATE })
      buffer:copy(source, { from = 16 })
    end,
    function(_, texture)
      expect("glTexSubImage2D", { texture, TEXTURE_UPDATE })
      texture:write "abcd"
    end,
    function(_, texture)
      local scratch = {}
      expect("glDispatchCompute", { texture, FETCH, "read" }, { scratch, STORAGE, "write" })
      expect("glMapBufferRange", { scratch, BUFFER_UPDATE })
      texture:read()
    end,
  }
  driver.calls()
  for _ = 1, count do
    any(actions)(any(buffers), any(textures))
  end
  return expected
end

-- Returns how many of the expected calls it met, and how many hazards those had.
local function verify(calls, expected)
  local written, touched, issued, met, hazards = {}, {}, {}, 0, 0
  for time, call in ipairs(calls) do
    local step = expected[met + 1]
    if call.name == "glMemoryBarrier" then
      for _, bit in ipairs { UNIFORM, FETCH, IMAGE, TEXTURE_UPDATE, BUFFER_UPDATE, STORAGE } do
        if has(call[1], bit) then issued[bit] = time end
      end
    elseif step and call.name == step[1] then
      met = met + 1
      for i = 2, #step do
        local resource, bit, access = step[i][1], step[i][2], step[i][3]
        local follows = (access == "write" and touched or written)[resource]
        hazards = hazards + (follows and 1 or 0)
        assert(not follows or (issued[bit] or 0) > follows, ("step %d, %s, lacks bit 0x%X"):format(met, call.name, bit))
      end
      for i = 2, #step do
        if step[i][3] then touched[step[i][1]] = time end
        if step[i][3] == "write" then written[step[i][1]] = time end
      end
    end
  end
  return met, hazards
end

describe("barriers", function()
  local context
  before_each(function() context = driver.context() end)
  after_each(function()
    context:close()
    host.close()
  end)

  it("cover every hazard of random work", function()
    local expected = act(context, support.random(11), 1500)
    local met, hazards = verify(driver.calls(), expected)
    assert.equal(#expected, met)
    assert.is_true(hazards > 3000)
  end)

  it("are left out between independent dispatches, and come before a write that follows a read", function()
    local source, a, b = context:buffer(4), context:buffer(4), context:buffer(4)
    local readers = context:list { support.add(context, a, source, 1), support.add(context, b, source, 1) }
    local writer = support.add(context, source, context:buffer(4), 1)
    driver.calls()
    readers:run()
    assert.same({}, barriers())
    writer:run()
    assert.same({ STORAGE }, barriers())
    a:read()
    b:read()
    assert.same({ BUFFER_UPDATE }, barriers())
  end)

  it("come before a fence, for whoever reads through a pointer", function()
    local buffer = context:buffer(4, { mapped = true })
    support.add(context, buffer, buffer, 1):run()
    driver.calls()
    context:fence()
    assert.same({ ALL }, barriers())
  end)

  for _, how in ipairs { "adopt", "share" } do
    it("stand on both sides of a host's turn, with " .. how, function()
      assert.is_true(host.open())
      local guest = driver.context { [how] = true }
      local add = support.add(guest, guest:buffer(4), guest:buffer(4), 1)
      driver.calls()
      add:run()
      assert.same({ STORAGE, ALL }, barriers())
      add:run()
      assert.equal(how == "share" and 2 or 0, #ledger.find(driver.calls(), "glWaitSync"))
      guest:close()
    end)
  end
end)
