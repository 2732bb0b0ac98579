-- A context's programs by their source, so that layers and models share them.
local background = require "glnn.device.background"
local caches = require "glnn.device.caches"
local jobs = require "glnn.base.jobs"
local program_cache = require "glnn.device.program_cache"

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

---@param context glnn.Context
---@param source string
---@param binary? string # of that source, from a saved model
---@param resources? fun(): table<string, glnn.Buffer|glnn.Texture> # a driver may compile for their kinds
---@return glnn.SharedProgram
function programs.get(context, source, binary, resources)
  local cache = cache_of(context)
  local known = cache.by_source[source]
  if known then return known end
  local function build()
    local built = background.compile(context, source, resources)
    jobs.make_room(LOADING_SECONDS)
    return built
  end
  jobs.make_room(LOADING_SECONDS)
  local program = program_cache.load(context, source, binary, build)
  if cache.count == MOST_PROGRAMS then
    cache.by_source = {}
    cache.count = 0
  end
  known = { program = program, reflection = program:reflect() }
  cache.by_source[source] = known
  cache.count = cache.count + 1
  return known
end

return programs
