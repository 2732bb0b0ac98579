local array = require "glnn.array"
local checkpoint = require "glnn.files.checkpoint"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local formats = require "glnn.formats"
local glnn = require "glnn"
local json = require "glnn.files.json"
local support = require "spec.formats.support"
local folder_with = require "spec.support.scratch"(after_each)

local FIXTURES = "spec/files/fixtures/"
local WHOLE = files.read(FIXTURES .. "whole.gguf")
local number = support.little_endian

local function safetensors_file(header, data) return number(#header, 8) .. header .. data end

local function one_byte(name, byte)
  return safetensors_file(('{"%s":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}}'):format(name), byte)
end

describe("a GGUF checkpoint", function()
  for _, name in ipairs { "whole.gguf", "split-00001-of-00002.gguf", "split-00002-of-00002.gguf" } do
    it("gives its metadata and tensors: " .. name, function()
      local opened = checkpoint.open(FIXTURES .. name)
      local found = opened.metadata
      assert.same({ "gguf", { "half", "matrix", "packed" } }, { opened.format, opened.names })
      assert.same(
        { 200, -300, 2 ^ 40, 0.5, 0.1 },
        { found.uint8, found.int16, found.uint64, found.float32, found.float64 }
      )
      assert.same({ true, { "a", "", "é\0" }, { { 1, 2 }, { 3 } } }, { found.bool, found.words, found.nested })
      assert.same({ { 0, 1 }, { 2, 3 }, { 4, 5 } }, opened:tensor("matrix"):totable())
      local packed = opened.tensors.packed
      assert.same({ "Q8_0", { 2, 32 }, 68 }, { packed.type, packed.shape, packed.size })
      assert.same({ 32, 34 }, { packed.block, packed.block_size })
      assert.equal("\127\0\60\127", opened:read("packed", 33, 4))
    end)
  end

  it("reads some rows, and nothing outside a tensor", function()
    local opened = checkpoint.open(FIXTURES .. "whole.gguf")
    assert.same({ { 2, 3 } }, array.to_nested(opened:array("matrix", 2, 1)))
    assert.same({ { 4, 5 } }, array.to_nested(opened:array("matrix", 3)))
    expect.error(function() opened:array("matrix", 3, 2) end, "has 24 bytes")
    expect.error(function() opened:read("half", 1, 2) end, "has 2 bytes")
    expect.error(function() opened:read("other") end, "no tensor 'other'")
    expect.error(function() opened:array("packed") end, "unsupported type Q8_0")
  end)

  it("may have a long header", function()
    local text = ("x"):rep(300000)
    local entry = number(1, 8) .. "k" .. number(8, 4) .. number(#text, 8) .. text
    local root = folder_with { ["a.gguf"] = "GGUF" .. number(3, 4) .. number(0, 8) .. number(1, 8) .. entry }
    assert.equal(text, checkpoint.open(root .. "/a.gguf").metadata.k)
  end)

  it("pauses within a long list of strings", function()
    local words, parts = {}, { number(1, 8), "k", number(9, 4), number(8, 4), number(5000, 8) }
    for index = 1, 5000 do
      words[index] = ("\0w"):rep(index == 7 and 40000 or index % 3)
      table.insert(parts, number(#words[index], 8) .. words[index])
    end
    local root =
      folder_with { ["a.gguf"] = "GGUF" .. number(3, 4) .. number(0, 8) .. number(1, 8) .. table.concat(parts) }
    local job = glnn.job(checkpoint.open, root .. "/a.gguf")
    for _ = 1, 100 do
      assert.is_false(job:step(0))
    end
    assert.same(words, job:result().metadata.k)
  end)

  it("is refused wherever it is cut", function()
    local packed = formats.gguf(WHOLE).tensors.packed
    for size = 0, packed.offset + packed.size - 1 do
      support.refuses(formats.gguf, WHOLE:sub(1, size), "damaged GGUF file")
    end
  end)

  it("is refused when its header cannot be right", function()
    local function refuses(at, patch, message)
      local damaged = support.patched(WHOLE, at, patch)
      support.refuses(formats.gguf, damaged, message)
    end
    local half = WHOLE:find("half", 1, true) + 3
    refuses(4, "\1", "version 1")
    refuses(4, "\0\0\0\3", "big-endian")
    refuses(8, number(2 ^ 50, 8), "too short for its")
    refuses(half + 4, number(2 ^ 40, 8), "limit")
    refuses(half + 12, "\99", "unknown type 99")
    refuses(half + 12, "\2", "whole blocks of Q4_0")
    refuses(half + 16, "\1", "not aligned")
  end)

  it("is read or refused in our words, whichever byte is changed", function()
    for at = 0, #WHOLE - 1 do
      local succeeded, problem = pcall(checkpoint.from_bytes, support.patched(WHOLE, at, "\200"))
      assert(succeeded or problem:find "glnn: damaged" or problem:find "glnn: unsupported", problem)
    end
  end)
end)

describe("a safetensors checkpoint", function()
  local index = json.encode { weight_map = { a = "1.safetensors", b = "2.safetensors" } }

  it("joins its shards", function()
    local root = folder_with {
      ["model.safetensors.index.json"] = index,
      ["1.safetensors"] = one_byte("a", "\1"),
      ["2.safetensors"] = one_byte("b", "\2"),
    }
    assert.same({ "a", "b" }, checkpoint.open(root).names)
    local tensors = glnn.safetensors.load(root .. "/model.safetensors.index.json")
    assert.same({ 1, 2 }, { tensors.a:item(), tensors.b:item() })
  end)

  it("names a shard that is missing, wrong or elsewhere", function()
    local function open(contents) checkpoint.open(folder_with(contents)) end
    local contents = { ["model.safetensors.index.json"] = index, ["1.safetensors"] = one_byte("a", "\1") }
    expect.error(function() open(contents) end, "'2.safetensors' is missing")
    contents["2.safetensors"] = one_byte("c", "\1")
    expect.error(function() open(contents) end, "lacks tensor 'b'")
    contents["2.safetensors"] = one_byte("a", "\1")
    expect.error(function() open(contents) end, "two shards have tensor 'a'")
    local other = folder_with { x = one_byte("a", "\1") }
    local outside = json.encode { weight_map = { a = "../" .. other:match("[^/]*$") .. "/x" } }
    expect.error(function() open { ["model.safetensors.index.json"] = outside } end, "outside the model's folder")
    expect.error(function() open { ["config.json"] = "{}" } end, "has neither")
  end)

  it("may be larger than 4 GiB", function()
    local entries = {}
    for part = 0, 4 do
      entries[("t%d"):format(part)] =
        { dtype = "U8", shape = { 2 ^ 30 }, data_offsets = { part * 2 ^ 30, (part + 1) * 2 ^ 30 } }
    end
    local path = folder_with { large = safetensors_file(json.encode(entries), "") } .. "/large"
    local file = assert(io.open(path, "r+b"))
    file:seek("end", 5 * 2 ^ 30 - 3) -- leaves a hole, which takes no room
    file:write("end")
    file:close()
    assert.equal("\0end", checkpoint.open(path):read("t4", 2 ^ 30 - 4))
  end)

  it("widens 8-bit floats as PyTorch does", function()
    local opened = checkpoint.open(FIXTURES .. "float8.safetensors")
    for _, name in ipairs { "e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz" } do
      expect.near(array.to_list(opened:array(name .. ".expected")), array.to_list(opened:array(name)), 0, name)
    end
    assert.equal("float16", glnn.safetensors.load(FIXTURES .. "float8.safetensors").e5m2.dtype)
  end)
end)

describe("loadbytes", function()
  local function data_of(bytes)
    local data = io.tmpfile()
    data:close()
    debug.setmetatable(data, { __index = { getString = function() return bytes end } })
    return data
  end

  it("takes an object like LÖVE's Data", function()
    assert.equal(7, glnn.safetensors.loadbytes(data_of(one_byte("a", "\7"))).a:item())
    assert.equal(1, glnn.npy.loadbytes(data_of(support.fixture "scalar.npy")):item())
  end)
end)
