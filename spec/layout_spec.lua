local files = require "glnn.base.files"

-- From the top down, as docs/architecture.md has them. Folders on one line may use each other.
local LAYERS = {
  "command",
  "packing",
  "character",
  "speech doctor",
  "text vision audio plot",
  "models",
  "init help",
  "learning",
  "love task",
  "image nn",
  "files hub",
  "model",
  "inspect",
  "saved",
  "runtime",
  "import",
  "definition",
  "conversion",
  "tensor",
  "compile",
  "ops",
  "kernels",
  "device",
  "array",
  "base sizes",
}

local height = {}
for index, line in ipairs(LAYERS) do
  for name in line:gmatch "%S+" do
    height[name] = #LAYERS - index
  end
end

describe("the Lua layer", function()
  it("leaves the compiler and the tasks unloaded until they are used", function()
    local code = [[
      local glnn = require "glnn"
      local function show() print(package.loaded["glnn.compile"] ~= nil, package.loaded["glnn.text"] ~= nil) end
      show()
      glnn.default_context()
      show()]]
    assert.equal("false\tfalse\ntrue\tfalse\n", (require("spec.model.support").in_process("", code)))
  end)

  it("imports only down its layout", function()
    local wrong, count = {}, 0
    local listing = assert(io.popen "find lua/glnn -name '*.lua' -not -path '*/types/*'")
    for path in listing:lines() do
      -- relocate.lua is init.lua's way to load itself again, from a folder of another name.
      local own = path:find "base/relocate" and "init" or path:match "^lua/glnn/([%w_]+)"
      assert.truthy(height[own], own .. " has no place in the layout")
      for used in files.read(path):gsub("%-%-[^\n]*", ""):gmatch 'require[%s(]*"glnn%.?([%w_]*)' do
        -- The native and generated modules are below all of it.
        if (height[used == "" and "init" or used] or -1) > height[own] then
          wrong[#wrong + 1] = path .. " uses " .. used
        end
        count = count + 1
      end
    end
    listing:close()
    assert.same({}, wrong)
    assert.is_true(count > 1000)
  end)
end)
