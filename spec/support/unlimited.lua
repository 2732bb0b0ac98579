-- Wraps a test of what the compiler does with more bindings than GLNN_LIMITS=minimum leaves it.
local glnn = require "glnn"

return function(test)
  return function()
    local previous, context = glnn.default_context(), glnn.context { limits = "device" }
    glnn.set_default_context(context)
    local succeeded, problem = pcall(test)
    glnn.set_default_context(previous)
    context:close()
    if not succeeded then error(problem, 0) end
  end
end
