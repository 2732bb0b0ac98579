local formats = require "glnn.formats"
local support = require "spec.formats.support"
local fixture = support.fixture

describe("identifying a file", function()
  it("goes by its content", function()
    for kind, bytes in pairs {
      onnx = fixture "everything.onnx",
      tflite = fixture "everything.tflite",
      glnn = "\137GLNN\r\n\26",
      png = fixture "grey.png",
      jpeg = fixture "grey.jpg",
      npy = fixture "scalar.npy",
      safetensors = "\8\1\0\0\0\0\0\0{",
      zip = "PK\3\4",
      hdf5 = "\137HDF\r\n\26\n",
      gguf = "GGUF\3",
      gzip = "\31\139\8",
      ["git-lfs pointer"] = "version https://git-lfs.github.com/spec/v1\n",
      html = "\n<!DOCTYPE html>",
      empty = "",
      unknown = "plain text",
    } do
      assert.equal(kind, formats.identify(bytes))
    end
  end)

  it("wants a string", function() support.refuses(formats.identify, 7, "must be a string") end)
end)

describe("a file with bytes changed at random", function()
  for name, read in pairs {
    ["everything.onnx"] = formats.onnx,
    ["everything.tflite"] = formats.tflite,
    ["big_endian.npy"] = formats.npy,
    ["arrays.safetensors"] = formats.safetensors,
    ["values.json"] = require("glnn.files.json").decode,
    ["turned.jpg"] = formats.decode_image,
    ["palette_alpha.png"] = formats.decode_image,
  } do
    it("is read, or refused in our words: " .. name, function()
      local original, state, refusals = fixture(name), 1, 0
      local function random(count)
        state = state * 16807 % 2147483647
        return state % count
      end
      for _ = 1, 500 do
        local ok, result = pcall(read, support.patched(original, random(#original), string.char(random(256))))
        if not ok then
          assert.is_truthy(result:find "glnn: damaged " or result:find "glnn: unsupported ", result)
          refusals = refusals + 1
        end
      end
      assert.is_true(refusals > 0)
    end)
  end
end)
