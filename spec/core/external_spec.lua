local core = require "glnn.core"
local driver = require "spec.double.driver"
local ledger = require "spec.double.ledger"
local process = require "spec.double.process"
local support = require "spec.core.support"
local pack, unpack, refuses, find = support.pack, support.unpack, support.refuses, ledger.find

describe("a hardware buffer", function()
  if support.windows then return pending "Windows has none" end
  local context
  before_each(function()
    driver.behave { platform = "android" }
    context = driver.context { limits = "device" }
    driver.calls()
  end)
  after_each(function()
    context:close()
    driver.behave {}
  end)

  local function import(bytes, options, format, usage)
    options.hardware_buffer = driver.hardware_buffer(bytes, format, usage)
    return context:import_buffer(options)
  end

  local function balance()
    local calls = driver.calls()
    return { #find(calls, "AHardwareBuffer_acquire"), #find(calls, "AHardwareBuffer_release") }
  end

  it("is a storage buffer, mapped persistent and coherent on first use", function()
    local READ_WRITE_PERSISTENT_COHERENT = 0xC3
    local buffer = import(pack { 1, 2, 3 }, { size = 12 })
    support.add(context, buffer, buffer, 10):run()
    local calls = driver.calls()
    assert.same({ { READ_WRITE_PERSISTENT_COHERENT } }, find(calls, "glBufferStorageExternalEXT"))
    assert.same({}, find(calls, "glMapBufferRange"))
    buffer:write(pack { 7 }, 4)
    assert.same({ 11, 7, 13 }, unpack(buffer:read()))
    assert.same({ 11, 7, 13 }, unpack(process.peek(buffer:pointer(), 12)))
    assert.same({ { READ_WRITE_PERSISTENT_COHERENT } }, find(driver.calls(), "glMapBufferRange"))
    assert.is_true(buffer:external())
  end)

  for name, case in pairs {
    ["only read"] = { usage = 0x02, flags = 0xC1 },
    ["only written"] = { usage = 0x30, flags = 0xC2 },
    ["never touched"] = { usage = 0, flags = 0 },
  } do
    it(("that is %s by the CPU is mapped no further, and still takes every transfer"):format(name), function()
      local buffer = import(pack { 1, 2, 3 }, { size = 12 }, nil, case.usage)
      assert.same({ { case.flags } }, find(driver.calls(), "glBufferStorageExternalEXT"))
      support.add(context, buffer, buffer, 10):run()
      buffer:write(pack { 7 }, 4)
      assert.same({ 11, 7, 13 }, unpack(buffer:read()))
      assert.equal(case.usage ~= 0, buffer:pointer() ~= nil)
    end)
  end

  it("may be taken from an offset, which the extension itself refuses", function()
    local buffer = import(("x"):rep(256) .. pack { 1, 2, 3 }, { offset = 256, size = 12 })
    support.add(context, buffer, buffer, 10):run()
    buffer:write(pack { 7 }, 4)
    assert.same({ 11, 7, 13 }, unpack(buffer:read()))
    assert.same({ 11, 7, 13 }, unpack(process.peek(buffer:pointer(), 12)))
    assert.same({ 7, 13 }, unpack(buffer:view(4, 8):read()))
    assert.equal("bc", import("abcd", { offset = 1, size = 2 }):read())
  end)

  it("is acquired and released in balance, whichever closes first", function()
    import("abcd", { size = 4 }):close()
    context:collect()
    assert.same({ 1, 1 }, balance())
    local buffer = import("abcd", { size = 4 })
    context:close()
    buffer:close()
    assert.same({ 1, 1 }, balance())
  end)

  it("is not released while queued work may use it", function()
    local buffer = import(pack { 1 }, { size = 4 })
    support.add(context, buffer, buffer, 1):run()
    context:close()
    local last = {}
    for i, call in ipairs(driver.calls()) do
      last[call.name] = i
    end
    assert.is_true(last.glDispatchCompute < last.glFinish and last.glFinish < last.AHardwareBuffer_release)
  end)

  it("is refused if it is too small, or is a picture", function()
    refuses("do not fit in a hardware buffer of 4 bytes", import, "abcd", { size = 4, offset = 1 })
    refuses("format BLOB", import, "abcd", { size = 4 }, 1)
    refuses("needs a size", import, "abcd", {})
    refuses("light userdata", context.import_buffer, context, { hardware_buffer = 1, size = 4 })
    assert.same({ 0, 0 }, balance())
  end)

  it("is refused without the extension, or on request replaced by a buffer that says so", function()
    context:close()
    driver.behave {}
    context = driver.context()
    refuses("unsupported import: the driver lacks GL_EXT_external_buffer", import, "abcd", { size = 4 })
    local ordinary = import("abcd", { size = 4, fallback = true })
    assert.same({ false, "\0\0\0\0" }, { ordinary:external(), ordinary:read() })
    assert.same({ 0, 0 }, balance())
  end)
end)

describe("a file descriptor", function()
  it("that the driver cannot use, though ANGLE does not say so, falls back to a buffer that works", function()
    if support.windows then return pending "Windows has none" end
    local context, file = core.context(), io.tmpfile()
    finally(function()
      context:close()
      file:close()
    end)
    assert(file:write(("\0"):rep(4096)) and file:flush())
    local options = { fd = process.descriptor(file), size = 12, allocation_size = 4096, fallback = true }
    local buffer = context:import_buffer(options)
    support.add(context, buffer, buffer, 10):run()
    assert.same({ 10, 10, 10 }, unpack(buffer:read()))
    assert.is_false(buffer:external())
  end)

  it("from Vulkan shares its memory in both directions, and stays its owner's", function()
    local context = core.context()
    local info = context:info()
    local built, vulkan = pcall(require, "spec.double.vulkan")
    if not (built and info.extensions.GL_EXT_memory_object_fd and info.renderer:find "llvmpipe") then
      return pending "it takes Vulkan's headers, and llvmpipe with GL_EXT_memory_object_fd"
    end
    local ran = vulkan.with_memory(4096, function(fd, pointer)
      local buffer = context:import_buffer { fd = fd, size = 12, allocation_size = 4096 }
      process.poke(pointer, pack { 1, 2, 3 })
      support.add(context, buffer, buffer, 10):run()
      buffer:write(pack { 7 }, 4)
      context:finish()
      assert.same({ 11, 7, 13 }, unpack(process.peek(pointer, 12)))
      assert.same({ 11, 7, 13 }, unpack(buffer:read()))
      refuses("the driver refuses 8192 bytes", context.import_buffer, context, { fd = fd, size = 8192 })
      context:close()
    end)
    if not ran then pending "lavapipe is not installed" end
  end)

  it("is refused if it is not open, or the driver cannot import", function()
    local context, least = core.context(), core.context { limits = "minimum" }
    refuses("lacks GL_EXT_memory_object_fd", least.import_buffer, least, { fd = 0, size = 4 })
    if context:info().extensions.GL_EXT_memory_object_fd then
      refuses("not an open file descriptor", context.import_buffer, context, { fd = 99999, size = 4 })
    end
  end)
end)

describe("a dma-buf", function()
  if support.windows then return pending "Windows has none" end
  local PICTURE = support.noise(64)
  local context, file, fd
  local function open(core_module, bytes)
    context = core_module.context { limits = "device" }
    file = io.tmpfile()
    assert(file:write(bytes))
    file:flush()
    fd = process.descriptor(file)
  end
  after_each(function()
    context:close()
    file:close()
    driver.behave {}
  end)

  it("is a texture, through its offset and stride, which shaders read and write", function()
    driver.behave { platform = "dma_buf" }
    open(driver, "skipped " .. PICTURE:gsub(("."):rep(16), "%0padding!"))
    driver.calls()
    local plane = { fd = fd, width = 4, height = 4, offset = 8, stride = 24, modifier = "0x0100000000000002" }
    local texture = context:import_texture(plane)
    local calls = driver.calls()
    local attributes = find(calls, "eglCreateImageKHR")[1]
    assert.same({ 0x34324241, 2, 0x01000000 }, { attributes[6], attributes[14], attributes[16] })
    assert.equal(1, #find(calls, "eglDestroyImageKHR"))
    assert.equal(PICTURE, texture:read())
    local source = context:texture { width = 4, height = 4, format = "rgba8" }
    source:write(PICTURE)
    support.invert(context, texture, source):run()
    assert.equal(support.inverted(PICTURE), texture:read())
  end)

  it("is refused where it does not fit, or the driver has no such import", function()
    open(core, PICTURE)
    local function refuses_plane(message, options)
      options.fd, options.width, options.height = options.fd or fd, 4, 4
      refuses(message, context.import_texture, context, options)
    end
    refuses_plane("ends at byte 68, but the dma-buf has 64", { offset = 4 })
    refuses_plane("stride of 15 is less than a row's 16 bytes", { stride = 15 })
    refuses_plane("unsupported fourcc 'NV12'", { fourcc = "NV12" })
    refuses_plane("modifier must be", { modifier = "tiled" })
    refuses_plane("the driver", { fd = 99999 })
  end)
end)
