local files = require "glnn.base.files"
local glnn = require "glnn"

describe("every released name", function()
  it("is still there, or has its upgrade step in the changelog", function()
    local context, x = glnn.default_context(), glnn.ones { 1 }
    local model = glnn.compile(function(y) return y end, { x })
    local program = context:program "#version 310 es\nlayout(local_size_x = 1) in;\nvoid main() {}"
    local dispatch = context:dispatch { program = program, groups = { 1 } }
    local owners = {
      glnn = glnn,
      Tensor = x,
      Model = model,
      Runner = model:runner(),
      Module = glnn.nn.ReLU(),
      Readback = x:read_async(),
      Context = context,
      Buffer = x:buffer(),
      Handle = x:buffer(),
      Object = x:buffer(),
      Texture = context:texture { width = 1, height = 1 },
      Program = program,
      Dispatch = dispatch,
      List = context:list { dispatch },
      Fence = context:fence(),
      Transform = select(2, glnn.image.to_tensor(glnn.ones { 1, 1, 3 })),
    }
    -- Making one of every type would take models, so the others' methods are looked up in the reference.
    local documented = {}
    for _, entry in ipairs(require "glnn.reference") do
      documented[entry.name] = entry.text
    end
    local function is_inherited(name)
      local owner, method = name:match "^(%a+)(:.*)"
      local parent = owner and (documented["glnn." .. owner] or ""):match "^[%w.]+: glnn%.(%a+)"
      return parent and (documented[parent .. method] or is_inherited(parent .. method))
    end
    local changelog = files.read "CHANGELOG.md"
    local missing, count = {}, 0
    for name in files.read("spec/fixtures/glnn/released_names.txt"):gmatch "%S+" do
      local found = owners
      for word in name:gmatch "[%w_]+" do
        found = found and found[word]
      end
      local is_documented = documented[name] or documented[name:gsub("^Model(%a+:)", "%1")] -- now Weights and Config
      local is_explained = changelog:find("`" .. name .. "`", 1, true)
      local is_accounted_for = found ~= nil or is_documented or is_inherited(name) or is_explained
      if not is_accounted_for then missing[#missing + 1] = name end
      count = count + 1
    end
    assert.same({}, missing)
    assert.is_true(count > 500)
  end)
end)
