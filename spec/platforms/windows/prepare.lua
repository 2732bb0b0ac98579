-- Runs first in each state under Wine: glnn comes from the bundle, and busted gets the little that it needs in C.
local glnn = dofile(os.getenv "GLNN_BUNDLE" .. "/glnn.lua")

package.loaded.system = { gettime = glnn.clock, monotime = glnn.clock, sleep = function() end }
package.loaded.term = { isatty = function() return false end }

os.clock = require("spec.double.process").cpu_time -- luacheck: ignore 122

-- Lua's own names are at the root of the drive.
local unique_name = os.tmpname
function os.tmpname() -- luacheck: ignore 122
  local name = os.getenv "TEMP" .. "\\" .. unique_name():gsub("%W", "_")
  assert(io.open(name, "wb")):close()
  return name
end
