-- Runs inside LÖVE: a thread has a headless context, and what it compiles is of use to the window's.
local glnn = require "glnn"

local COMPILE = [[
  local glnn = require "glnn"
  local unique = glnn.elementwise(("x * %d.0"):format(...))
  local model = glnn.compile(function(x) return unique(x):softmax() end, { { 2, 7 } })
  return model(glnn.ones { 2, 7 }):sum():item(), model.context:info().adopted
]]

local seed, channel = os.time() % 100000 * 100 + love.math.random(99), love.thread.newChannel()
local thread = love.thread.newThread(([[
  local seed, channel = ...
  channel:push { loadstring(%q)(seed) }
]]):format(COMPILE))
thread:start(seed, channel)
thread:wait()
local result = assert(channel:pop(), thread:getError())
assert(math.abs(result[1] - 2) < 1e-5 and result[2] == false)

local context = glnn.love.context()
local compiles = context:stats().compiles
assert(math.abs(assert(load(COMPILE))(seed) - 2) < 1e-5)
assert(context:stats().compiles == compiles, "the thread's programs were compiled again")
