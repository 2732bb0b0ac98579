local driver = require "spec.double.driver"
local exchange = require "spec.embedding.exchange"
local glnn = require "glnn"
local host = require "spec.double.host"
local support = require "spec.core.support"

-- The call fails, without raising, and leaves only its message.
local function refuses(text, succeeded, message, ...)
  assert.same({ false, 0 }, { succeeded, select("#", ...) })
  assert.matches("exchange_spec.lua:%d+: glnn: ", message)
  assert.matches(text, message, 1, true)
end

describe("from C, a tensor", function()
  it("is described", function()
    assert.same({ true, "float32", 60, 3, 1, 5 }, { exchange.describe_tensor(glnn.zeros { 3, 1, 5 }) })
    assert.same({ true, "int64", 8 }, { exchange.describe_tensor(glnn.tensor(7, "int64")) })
    assert.same({ true, "uint8", 0, 2, 0 }, { exchange.describe_tensor(glnn.frombytes("", { 2, 0 }, "uint8")) })
  end)

  it("is written and read", function()
    local tensor = glnn.zeros({ 3 }, "int32")
    assert.same({ true }, { exchange.write_tensor(tensor, support.pack { 5, -6, 7 }) })
    assert.same({ 5, -6, 7 }, tensor:totable())
    assert.same({ true, support.pack { 10, -12, 14 } }, { exchange.read_tensor(tensor + tensor, 12) })
    assert.same({ true, "" }, { exchange.read_tensor(glnn.frombytes("", { 0 }), 0) })
  end)

  it("refuses a wrong size, and keeps its contents", function()
    local tensor = glnn.tensor({ 1, 2, 3 }, "uint8")
    refuses("takes 3 bytes, got 4", exchange.write_tensor(tensor, "abcd"))
    refuses("has 3 bytes, not 2", exchange.read_tensor(tensor, 2))
    assert.same({ 1, 2, 3 }, tensor:totable())
  end)

  it("must be one, and open", function()
    refuses("expected a tensor", exchange.describe_tensor {})
    refuses("expected a tensor", exchange.write_tensor(nil, ""))
    local tensor = glnn.zeros { 1 }
    tensor:close()
    refuses("closed", exchange.read_tensor(tensor, 4))
  end)
end)

describe("from C, a host hands over", function()
  it("a texture and a buffer", function()
    assert(host.open())
    local context, picture = glnn.context { adopt = true }, support.noise(64)
    finally(function()
      context:close()
      host.close()
    end)
    assert.equal(picture, select(2, exchange.push_texture(context, host.texture(picture))):read())
    glnn.set_default_context(context)
    assert.equal("abcd", select(2, exchange.push_buffer(nil, host.buffer "abcd")):read())
    refuses("not the name of a texture", exchange.push_texture(context, 9999))
    refuses("expected a context", exchange.push_texture("context", 1))
    refuses("expected a context", exchange.push_buffer(context:buffer(4), 1))
  end)

  it("a hardware buffer, where the platform has them", function()
    refuses("unsupported", exchange.push_hardware_buffer(nil, driver.hardware_buffer "abcd", 4))
    driver.behave { platform = "android" }
    local context = driver.context { limits = "device" }
    finally(function()
      context:close()
      driver.behave {}
    end)
    assert.equal("abc", select(2, exchange.push_hardware_buffer(context, driver.hardware_buffer "abcd", 3)):read())
  end)
end)
