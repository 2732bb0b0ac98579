-- The compiler: a graph of values goes in, and a plan of dispatches comes out.
local eager = require "glnn.compile.eager"
local plan = require "glnn.compile.plan"

local compile = { run = eager.run, evaluate = eager.evaluate }

---@param context glnn.Context
---@param graph glnn.Graph
---@param options glnn.CompileOptions
---@param shared glnn.DeviceWeights
---@return glnn.Plan
function compile.plan(context, graph, options, shared) return plan(context, graph, options, shared, eager.evaluate) end

return compile
