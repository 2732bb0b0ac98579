-- Compiles a job's shaders on another thread, one at a time, while the job pauses.
local caches = require "glnn.device.caches"
local jobs = require "glnn.base.jobs"

local background_compiler = {}

---@class glnn.Background
---@field compiler glnn.Compiler|false # false where the driver allows none
---@field replacements integer # of the context when the compiler was made; it does not outlive one
---@field request? { source: string, done: boolean?, binary: string? } # the one that it has in hand

---@type fun(context: glnn.Context): { current: glnn.Background? }
local holder_of = caches.define(function() return {} end)

---@param context glnn.Context
---@return glnn.Background
local function state_of(context)
  local holder = holder_of(context)
  local _, replacements = context:losses()
  if not holder.current or holder.current.replacements ~= replacements then
    local made, compiler = pcall(context.compiler, context)
    holder.current = { compiler = made and compiler, replacements = replacements }
  end
  return holder.current
end

---Any job may find the compiler ready, since the one that started it may have been cancelled.
---@param state glnn.Background
local function deliver(state)
  local request = state.request
  if not request then return end
  request.binary = (state.compiler --[[@as glnn.Compiler]]):result()
  request.done = true
  state.request = nil
end

---The binary for a shader, or nil if the caller should compile it: outside a job, or if the other thread could not.
---@param context glnn.Context
---@param source string
---@param resources? fun(): table<string, glnn.Buffer|glnn.Texture> # what it will be dispatched with
---@return string?
function background_compiler.compile(context, source, resources)
  if not jobs.has_budget() then return nil end
  local request = { source = source }
  while not request.done do
    local state = state_of(context)
    local compiler, in_hand = state.compiler, state.request
    local is_hurried = not jobs.has_budget() -- the job is now being run to its end
    if in_hand and in_hand.source == source then request = in_hand end
    local is_quicker_here = is_hurried and in_hand ~= request
    if not compiler or is_quicker_here then return nil end
    if is_hurried or compiler:ready() then deliver(state) end
    if not request.done and not state.request then
      compiler:start(source, resources and resources())
      state.request = request
    end
    if not request.done then jobs.end_step() end
  end
  return request.binary
end

---Ends the other thread, once it has finished its shader.
---@param context glnn.Context
function background_compiler.stop(context)
  local holder = holder_of(context)
  if holder.current and holder.current.compiler then holder.current.compiler:close() end
  holder.current = nil
  context:collect()
end

return background_compiler
