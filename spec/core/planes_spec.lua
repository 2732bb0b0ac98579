local native = require("glnn.core").array

local function plane(bytes) return { dtype = "uint8", shape = { #bytes }, bytes = bytes } end

describe("interleave_planes", function()
  it("gives each texel a word of four rows, with zeros for what is missing", function()
    local result = native.interleave_planes(5, plane "aaaaAbbbbBccccCddddDeeeeE", 2, plane "12345", 1)
    local texels = {
      "aaaabbbbccccdddd",
      "A...B...C...D...",
      "1...2...3...4...",
      "eeee............",
      "E...............",
      "5...............",
    }
    assert.same({ 2, 3, 4 }, result.shape)
    assert.equal(table.concat(texels), (result.bytes:gsub("%z", ".")))
  end)

  it("refuses a plane that does not fit its rows", function()
    local function refuses(...)
      local succeeded, problem = pcall(native.interleave_planes, ...)
      assert.is_false(succeeded)
      assert.matches("bytes are not 2 rows of at most 1 words", problem)
    end
    refuses(2, plane "odd", 1)
    refuses(2, plane "0123456789", 1)
  end)
end)
