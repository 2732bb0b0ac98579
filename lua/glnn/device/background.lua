-- Compiles a job's shaders on another thread, one at a time, while the job pauses.
local jobs = require "glnn.base.jobs"

local background = {}

---@class glnn.Background
---@field compiler glnn.Compiler|false # false where the driver allows none
---@field replacements integer # of the context when the compiler was made; it does not outlive one
---@field source? string # of the latest shader that it was given

---Each compiler holds its context, so it lives in the context's own state.
---@param context glnn.Context
---@return glnn.Background
local function state_of(context)
  local state = context:state()
  local _, replacements = context:losses()
  if not state.background or state.background.replacements ~= replacements then
    local made, compiler = pcall(context.compiler, context)
    state.background = { compiler = made and compiler, replacements = replacements }
  end
  return state.background
end

---The binary for a shader, or nil if the caller should compile it: outside a job, or if the other thread could not.
---@param context glnn.Context
---@param source string
---@param resources? fun(): table<string, glnn.Buffer|glnn.Texture> # what it will be dispatched with
---@return string?
function background.compile(context, source, resources)
  while jobs.time_left() < math.huge do
    local state = state_of(context)
    local compiler = state.compiler
    if not compiler then return nil end
    -- Another job, perhaps a cancelled one, may have the compiler, and may take it between two steps of this one.
    if compiler:ready() then
      if state.source == source then return compiler:result() end
      compiler:start(source, resources and resources())
      state.source = source
    end
    coroutine.yield()
  end
  local state = context:state().background
  return state and state.source == source and state.compiler:result() or nil
end

---Ends the other thread, once it has finished its shader.
---@param context glnn.Context
function background.stop(context)
  local state = context:state()
  if state.background and state.background.compiler then state.background.compiler:close() end
  state.background = nil
  context:collect()
end

return background
