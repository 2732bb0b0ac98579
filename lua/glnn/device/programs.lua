-- A context's programs by their source, so that layers and models share them.
local CompilerPool = require "glnn.device.compiler_pool"
local background_compiler = require "glnn.device.background_compiler"
local caches = require "glnn.device.caches"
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

---@type fun(context: glnn.Context): { count: integer, by_source: table<string, glnn.SharedProgram> }
local cache_of = caches.define(function() return { count = 0, by_source = {} } end)

---Gives a dispatch's resources, since a driver may compile for their kinds.
---@alias glnn.Resources fun(): table<string, glnn.Buffer|glnn.Texture>

---@param context glnn.Context
---@param source string
---@param offered? string
---@param build fun(): string?
---@return glnn.SharedProgram
local function find(context, source, offered, build)
  local cache = cache_of(context)
  local known = cache.by_source[source]
  if known then return known end
  jobs.make_room(LOADING_SECONDS)
  local program = disk_cache.load(context, source, offered, build)
  if cache.count == MOST_PROGRAMS then
    cache.by_source = {}
    cache.count = 0
  end
  known = { program = program, reflection = program:reflect() }
  cache.by_source[source] = known
  cache.count = cache.count + 1
  return known
end

---@param context glnn.Context
---@param source string
---@param binary? string # of that source, from a saved model
---@param resources? glnn.Resources
---@return glnn.SharedProgram
function programs.get(context, source, binary, resources)
  return find(context, source, binary, function()
    local built = background_compiler.compile(context, source, resources)
    jobs.make_room(LOADING_SECONDS)
    return built
  end)
end

---Compiles a plan's new shaders on several threads, if they are enough to pay for those. A job leaves the other cores
---to the game.
---@param context glnn.Context
---@param shaders { source: string, resources: glnn.Resources }[]
---@param progress? fun(done: integer, total: integer)
---@return boolean # whether it did
function programs.compile_together(context, shaders, progress)
  if jobs.has_budget() then return false end
  local seen = {}
  local missing = list.filter(shaders, function(shader)
    local is_known = seen[shader.source] or cache_of(context).by_source[shader.source]
    seen[shader.source] = true
    return not is_known and not disk_cache.has_program(context, shader.source)
  end)
  local pool = CompilerPool.start(context, missing)
  if not pool then return false end
  for index, shader in ipairs(shaders) do
    local is_next = pool:next_source() == shader.source
    local binary = is_next and pool:take() or nil
    find(context, shader.source, nil, function() return binary end)
    if progress then progress(index, #shaders) end
  end
  pool:close()
  return true
end

return programs
