local environment = require "spec.double.environment"

local support = {}

-- A context of `core`, which may be the driver's double, made as if GLNN_QUIRKS were `changes`.
function support.with_quirks(core, changes, options)
  local before = os.getenv "GLNN_QUIRKS"
  environment.set("GLNN_QUIRKS", changes)
  local made, context = pcall(core.context, options)
  environment.set("GLNN_QUIRKS", before)
  if not made then error(context, 0) end
  return context
end

return support
