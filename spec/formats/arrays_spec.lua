local formats = require "glnn.formats"
local support = require "spec.formats.support"
local contents, fixture = support.contents, support.fixture

local matrix = { "int16", { 2, 3 }, "\0\0\1\0\2\0\3\0\4\0\5\0" }

describe("the npy reader", function()
  local function file(header, data) return "\147NUMPY\1\0" .. support.little_endian(#header, 2) .. header .. data end
  local function floats(shape) return "{'descr': '<f4', 'fortran_order': False, 'shape': " .. shape .. "}" end

  for _, name in ipairs { "version_1.npy", "version_2.npy", "version_3.npy", "big_endian.npy" } do
    it("reads " .. name, function() assert.same(matrix, contents(formats.npy(fixture(name)))) end)
  end

  it("marks Fortran order", function()
    local array = formats.npy(fixture "fortran.npy")
    assert.same({ "int16", { 2, 3 }, "\0\0\3\0\1\0\4\0\2\0\5\0" }, contents(array))
    assert.is_true(array.fortran)
    assert.is_nil(formats.npy(fixture "version_1.npy").fortran)
  end)

  it("reads scalars and empty arrays", function()
    assert.same({ "float32", {}, "\0\0\128\63" }, contents(formats.npy(fixture "scalar.npy")))
    assert.same({ "float32", { 0, 3 }, "" }, contents(formats.npy(file(floats "(0, 3)", ""))))
  end)

  it("reads headers as other writers spell them", function()
    local header = '{"shape":(2L,),"fortran_order":False,"descr":"|u1"}'
    assert.same({ "uint8", { 2 }, "ab" }, contents(formats.npy(file(header, "ab"))))
  end)

  it("refuses what is not one plain array", function()
    support.refuses(formats.npy, fixture "pickled.npy", "pickled")
    support.refuses(formats.npy, file("{'descr': [('a', '<f4')]}", ""), "structured")
    support.refuses(formats.npy, "PK\3\4", ".npz")
    support.refuses(formats.npy, file(floats "(-1,)", ""), "malformed")
    support.refuses(formats.npy, file(floats "(1000000000,)", "abcd"), "needs 4000000000 bytes")
    support.refuses(formats.npy, file(floats "(18446744073709551617,)", "abcd"), "limit")
  end)

  it("refuses every truncation", function()
    local bytes = fixture "big_endian.npy"
    for size = 0, #bytes - 1 do
      support.refuses(formats.npy, bytes:sub(1, size), "damaged npy file")
    end
  end)
end)

describe("the safetensors reader", function()
  local function refuses(header, message)
    support.refuses(formats.safetensors, support.little_endian(#header, 8) .. header .. "ab", message)
  end
  local function entry(shape, offsets) return ('{"dtype":"U8","shape":%s,"data_offsets":%s}'):format(shape, offsets) end

  it("gives arrays and metadata", function()
    local arrays, metadata = formats.safetensors(fixture "arrays.safetensors")
    assert.same(matrix, contents(arrays.matrix))
    assert.same({ "float16", {}, "\0\60" }, contents(arrays.scalar))
    assert.same({ "float32", { 0, 2 }, "" }, contents(arrays.empty))
    assert.same({ format = "np" }, metadata)
  end)

  it("refuses headers that do not fit the data", function()
    local good = entry("[2]", "[0,2]")
    refuses('{"a":' .. entry("[3]", "[0,2]") .. "}", "needs 3 bytes")
    refuses('{"a":' .. entry("[2]", "[2,0]") .. "}", "not there")
    refuses('{"a":' .. entry("[2.5]", "[0,2]") .. "}", "not whole")
    refuses('{"a":' .. good .. ',"b":' .. good .. "}", "overlap")
    refuses('{"a":' .. good .. ',"a":' .. good .. "}", "duplicate")
    refuses('{"a":1}', "lacks a dtype")
    support.refuses(formats.safetensors, "PK\3\4", "PyTorch checkpoint")
  end)

  it("refuses every truncation", function()
    local bytes = fixture "arrays.safetensors"
    for size = 0, #bytes - 1 do
      support.refuses(formats.safetensors, bytes:sub(1, size), "damaged safetensors file")
    end
  end)
end)
