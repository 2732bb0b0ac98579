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
