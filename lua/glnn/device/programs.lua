-- A context's programs by their source, so that layers and models share them.
local background = require "glnn.device.background"
local program_cache = require "glnn.device.program_cache"

local programs = {}

---Past this many the table starts again; programs in use live on through their dispatches.
local MOST_PROGRAMS = 1024

---@class glnn.SharedProgram
---@field program glnn.Program
---@field reflection table
---@field warm? boolean # it has been dispatched, so the driver has made its machine code

---@param context glnn.Context
---@param source string
---@param binary? string # of that source, from a saved model
---@param resources? fun(): table<string, glnn.Buffer|glnn.Texture> # a driver may compile for their kinds
---@return glnn.SharedProgram
function programs.get(context, source, binary, resources)
  local state = context:state()
  local known = state.programs and state.programs[source]
  if known then return known end
  local function build() return background.compile(context, source, resources) end
  local program = program_cache.load(context, source, binary, build)
  if not state.programs or state.program_count == MOST_PROGRAMS then
    state.programs, state.program_count = {}, 0
  end
  known = { program = program, reflection = program:reflect() }
  state.programs[source], state.program_count = known, state.program_count + 1
  return known
end

return programs
