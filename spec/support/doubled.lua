-- Makes the glnn that is required next use the driver's double, which it gives.
local driver = require "spec.double.driver"

local library = rawget(package, "searchpath")("spec.double.driver", package.cpath)
for _, name in ipairs { "core", "formats" } do
  package.loaded["glnn." .. name] = assert(package.loadlib(library, "luaopen_glnn_" .. name))()
end

return driver
