-- A context's programs by their source, so that layers and models share them.
local BoundedCache = require "glnn.base.bounded_cache"
local caches = require "glnn.device.caches"
local compiler_threads = require "glnn.device.compiler_threads"
local disk_cache = require "glnn.device.disk_cache"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local programs = {}

---Past this many the table starts again; programs in use live on through their dispatches.
local MOST_PROGRAMS = 1024

---About what it takes to load a binary, on llvmpipe.
local LOADING_SECONDS = 0.003

---@class glnn.SharedProgram
---@field program glnn.Program
---@field reflection table
---@field warm? boolean # it has been dispatched, so the driver has made its machine code

---@type fun(context: glnn.Context): glnn.BoundedCache # of shared programs, by source
local cache_of = caches.define(function() return BoundedCache.new(MOST_PROGRAMS) end)

---Gives a dispatch's resources, since a driver may compile for their kinds.
---@alias glnn.Resources fun(): table<string, glnn.Buffer|glnn.Texture>

---@param context glnn.Context
---@param source string
---@param offered? string
---@param build fun(): string?
---@return glnn.SharedProgram
local function find(context, source, offered, build)
  local cache = cache_of(context)
  local known = cache:get(source)
  if known then return known end
  jobs.make_room(LOADING_SECONDS)
  local program = disk_cache.load(context, source, offered, build)
  return cache:put(source, { program = program, reflection = program:reflect() })
end

---@param context glnn.Context
---@param source string
---@param binary? string # of that source, from a saved model
---@param resources? glnn.Resources
---@return glnn.SharedProgram
function programs.get(context, source, binary, resources)
  return find(context, source, binary, function()
    local built = compiler_threads.compile(context, { source = source, resources = resources })
    jobs.make_room(LOADING_SECONDS)
    return built
  end)
end

---Compiles a plan's new shaders on several threads, if they are enough to pay for those.
---@param context glnn.Context
---@param shaders glnn.ShaderRequest[] # one for each step
---@param progress? fun(done: integer, total: integer)
---@return boolean # whether it did
function programs.compile_together(context, shaders, progress)
  if jobs.has_budget() then return false end
  local seen = {}
  local missing = list.filter(shaders, function(shader)
    local is_known = seen[shader.source] or cache_of(context):get(shader.source)
    seen[shader.source] = true
    return not is_known and not disk_cache.has_program(context, shader.source)
  end)
  return compiler_threads.with_several(context, missing, function(binary_of)
    for index, shader in ipairs(shaders) do
      find(context, shader.source, nil, function() return binary_of(shader) end)
      if progress then progress(index, #shaders) end
    end
  end)
end

return programs
