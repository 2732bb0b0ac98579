-- Run by host_spec.lua in its own process, since terminating a display would end other specs' contexts.
local core = require "glnn.core"
local host = require "spec.double.host"
local support = require "spec.core.support"

local old, new = {}, {}
for _, buffers in ipairs { old, new } do
  if buffers == new then host.terminate() end
  assert(host.open "egl")
  -- Several, so that the driver is likely to give an old context's handle to a new one.
  for i = 1, 8 do
    buffers[i] = core.context({ share = true }):buffer "kept"
  end
end
for _, buffer in ipairs(old) do
  support.refuses("display was terminated", buffer.write, buffer, "lost")
  buffer:context():close()
end
for _, buffer in ipairs(new) do
  assert(buffer:read() == "kept")
end
print "survived"
