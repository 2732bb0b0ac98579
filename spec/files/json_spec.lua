local expect = require "spec.support.expect"
local json = require "glnn.files.json"
local folder_with = require "spec.support.scratch"(after_each)

describe("glnn.json", function()
  it("writes sorted keys and the shortest numbers", function()
    local value = { b = { 1.0, 0.1, 1 / 3, 1e300, false }, a = 'é"\n', c = {} }
    assert.equal('{"a":"é\\"\\n","b":[1,0.1,0.3333333333333333,1e+300,false],"c":[]}', json.encode(value))
    assert.equal('"\\u0000\\\\狐🦊"', json.encode("\0\\狐🦊"))
    assert.same(value, json.decode(json.encode(value)))
    assert.equal('{\n  "a": [\n    1,\n    2\n  ]\n}', json.encode({ a = { 1, 2 } }, { indent = 2 }))
  end)

  it("keeps null, the empty object and the order of keys", function()
    local text = '{"z":null,"m":{},"a":[null,[],{"y":1,"x":false}]}'
    local value = json.decode(text)
    assert.equal(text, json.encode(value))
    assert.equal(json.null, value.z)
    expect.error(function() return value.z.name end, "null has no field 'name'")
    value.z, value.c, value.b = nil, json.object(), json.object({ p = 1, q = 2 }, { "q", "p" })
    assert.equal('{"m":{},"a":[null,[],{"y":1,"x":false}],"b":{"q":2,"p":1},"c":{}}', json.encode(value))
    assert.same({ a = { false, 1 } }, json.decode('{"z": null, "a": [null, 1]}', { null = false }))
    expect.error(function() json.object { 1 } end, "string keys")
  end)

  it("reads escapes and numbers", function()
    assert.same({ ["\0/"] = "é🦊\n狐" }, json.decode ' {"\\u0000\\/" : "\\u00e9\\ud83e\\uDD8A\\n狐"}\r\n')
    assert.same({ 0, -1.5, 1200, 0.01, 1e30 }, json.decode "[-0 ,-1.5,\t1.2E+3, 1e-2,1000000000000000019884624838656]")
    assert.equal("7", tostring(json.decode "7.0"))
  end)

  it("refuses text that is broken or nested too deeply", function()
    -- stylua: ignore
    for _, text in ipairs {
      "", "[1,]", "[1 2]", '{"a":1,}', "{a:1}", '{"a" 1}', "01", "1.", "-", "1e", "1e999", "NaN", "nul", "[1]]",
      '"a', '"\n"', '"\\x"', '"\\u12"', '"\\ud800"', '"\\udc00\\udc00"', '"\255"', '"\237\160\128"', "[1}",
    } do
      expect.error(function() json.decode(text) end, "damaged JSON")
    end
    expect.error(function() json.decode '{"a":\n }' end, "line 2, column 2")
    expect.error(function() json.decode(("["):rep(33) .. ("]"):rep(33)) end, "limit of 32 levels")
  end)

  it("pauses in a job", function()
    local job = require("glnn").job(json.decode, "[" .. ("1,"):rep(1000) .. "1]")
    assert.is_false(job:step(0))
    assert.equal(1001, #job:result())
  end)

  it("refuses what JSON cannot hold", function()
    local cycle = {}
    cycle[1] = cycle
    expect.error(function() json.encode(cycle) end, "holds itself")
    expect.error(function() json.encode { 0 / 0 } end, "NaN")
    expect.error(function() json.encode { 1, a = 2 } end, "key 'a'")
    expect.error(function() json.encode { [5] = 1 } end, "key 5")
    for _, bytes in ipairs { "\255", "\192\128", "\237\160\128", "é\128", "\226\130" } do
      expect.error(function() json.encode(bytes) end, "UTF-8")
    end
    expect.error(function() json.encode { print } end, "function")
  end)

  it("saves and loads files, and names a broken one", function()
    local root = folder_with { good = "", marked = '\239\187\191{"a": 1}\r\n', broken = "{" }
    json.save(root .. "/good", { a = 1 })
    assert.same({ { a = 1 }, { a = 1 } }, { json.load(root .. "/good"), json.load(root .. "/marked") })
    expect.error(function() json.load(root .. "/broken") end, "damaged JSON", "/broken")
  end)
end)
