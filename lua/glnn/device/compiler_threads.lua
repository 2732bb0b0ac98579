-- Compiles shaders on other threads. A job uses one and pauses meanwhile, which leaves the other cores to the game. A
-- caller that blocks uses several, for the shaders of a whole plan.
local caches = require "glnn.device.caches"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local compiler_threads = {}

---@class glnn.ShaderRequest
---@field source string
---@field resources? glnn.Resources
---@field is_done? boolean
---@field binary? string # nil if it did not compile

---@class glnn.CompilerThreads
---@field threads { compiler: glnn.Compiler, request: glnn.ShaderRequest? }[]
---@field replacements? integer # of the context when they were made; they do not outlive one
---@field is_refused? boolean # the driver or the system allows no more

---Each thread needs a context of its own, which costs about as much as a small shader.
local MOST_THREADS, FEWEST_SHADERS_EACH = 4, 2

---@type fun(context: glnn.Context): glnn.CompilerThreads
local pool_of = caches.define(function() return { threads = {} } end)

---@param context glnn.Context
---@param count integer # of threads to have, if they can be made
---@return glnn.CompilerThreads
local function open(context, count)
  local pool, _, replacements = pool_of(context), context:losses()
  if pool.replacements ~= replacements then
    pool.threads = {}
    pool.replacements = replacements
    pool.is_refused = false
  end
  while #pool.threads < count and not pool.is_refused do
    local made, compiler = pcall(context.compiler, context)
    if made then table.insert(pool.threads, { compiler = compiler }) end
    pool.is_refused = not made
  end
  return pool
end

---Ends all but some threads, each once it has finished its shader.
---@param pool glnn.CompilerThreads
---@param count integer
local function close(pool, count)
  while #pool.threads > count do
    table.remove(pool.threads).compiler:close()
  end
  pool.is_refused = false
end

---Takes a thread's binary, and waits for it if need be. The job that asked for it may have been cancelled.
local function deliver(thread)
  thread.request.binary = thread.compiler:result()
  thread.request.is_done = true
  thread.request = nil
end

local function find_thread(pool, source)
  return list.filter(pool.threads, function(thread) return thread.request and thread.request.source == source end)[1]
end

---Gives each idle thread the next request that none has.
---@param pool glnn.CompilerThreads
---@param requests glnn.ShaderRequest[]
local function assign(pool, requests)
  local function is_waiting(request) return not request.is_done and not find_thread(pool, request.source) end
  for _, thread in ipairs(pool.threads) do
    if thread.request and thread.compiler:ready() then deliver(thread) end
    local request = not thread.request and list.filter(requests, is_waiting)[1]
    if request then
      thread.compiler:start(request.source, request.resources and request.resources(), not jobs.has_budget())
      request.resources = nil -- or the thread would hold a cancelled job's memory until its next shader
      thread.request = request
    end
  end
end

---@param context glnn.Context
---@param requests glnn.ShaderRequest[] # the threads go on with the others meanwhile
---@param request glnn.ShaderRequest
---@return string? # nil if the caller should compile it
local function await(context, requests, request)
  while not request.is_done do
    local pool = open(context, 1)
    assign(pool, requests)
    local thread = find_thread(pool, request.source)
    if thread then -- it may be another job's request
      request = thread.request --[[@as glnn.ShaderRequest]]
      requests = #requests == 1 and { request } or requests
    end
    if request.is_done then break end
    if jobs.has_budget() and pool.threads[1] then
      jobs.end_step()
    elseif thread then
      deliver(thread)
    else
      return nil
    end
  end
  return request.binary
end

---The binary for a shader, or nil if the caller should compile it: without a budget, or if the thread could not.
---@param context glnn.Context
---@param request glnn.ShaderRequest
---@return string?
function compiler_threads.compile(context, request)
  return jobs.has_budget() and await(context, { request }, request) or nil
end

---Compiles distinct shaders side by side, if they are enough to pay for the threads.
---@param context glnn.Context
---@param requests glnn.ShaderRequest[]
---@param body fun(binary_of: fun(request: glnn.ShaderRequest): string?) # asks for them in order
---@return boolean # whether it did
function compiler_threads.with_several(context, requests, body)
  local count = math.min(math.floor(#requests / FEWEST_SHADERS_EACH), MOST_THREADS)
  if count < 2 or jobs.has_budget() then return false end
  local kept = #open(context, 0).threads
  local pool = open(context, count)
  if not pool.threads[1] then return false end
  local succeeded, problem = pcall(body, function(request) return await(context, requests, request) end)
  close(pool, kept)
  if not succeeded then errors.rethrow(problem) end
  return true
end

---Ends the threads.
---@param context glnn.Context
function compiler_threads.stop(context)
  close(pool_of(context), 0)
  context:collect()
end

return compiler_threads
