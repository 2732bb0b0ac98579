-- A folder for each test of a spec file to write in.
local files = require "glnn.base.files"
local store = require("glnn.core").store

-- Given busted's after_each, gives a function that makes a folder with the named files, and returns its path.
return function(after_each)
  local made = {}
  after_each(function()
    while #made > 0 do
      os.remove(table.remove(made))
    end
  end)

  return function(contents)
    local root = os.tmpname()
    os.remove(root)
    assert(store.make_folder(root))
    made[#made + 1] = root
    for name, bytes in pairs(contents) do
      local inner = name:match("^(.*)/")
      if inner and store.make_folder(root .. "/" .. inner) then made[#made + 1] = root .. "/" .. inner end
      made[#made + 1] = root .. "/" .. name
      files.write(made[#made], bytes)
    end
    return root
  end
end
