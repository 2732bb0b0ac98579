-- Runs the passes over a graph, in order, and puts its weights on the device.
local Tuner = require "glnn.compile.tuner"
local absorb = require "glnn.compile.passes.absorb"
local attention = require "glnn.compile.passes.attention"
local bands = require "glnn.compile.passes.bands"
local brings_bounds = require "glnn.compile.bounds"
local description = require "glnn.device.description"
local encoded = require "glnn.compile.passes.encoded"
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local lower = require "glnn.compile.lower"
local memory = require "glnn.compile.memory"
local memory_limit = require "glnn.compile.memory_limit"
local neighbours = require "glnn.compile.passes.neighbours"
local norms = require "glnn.compile.passes.norms"
local perceptrons = require "glnn.compile.passes.perceptrons"
local poison = require "glnn.compile.poison"
local separable = require "glnn.compile.passes.separable"
local siblings = require "glnn.compile.passes.siblings"
local simplify = require "glnn.compile.passes.simplify"
local weights = require "glnn.compile.weights"

---@class glnn.CompileOptions
---@field fuse? boolean
---@field precision? "fp32"|"fp16"
---@field keep_fp32? string[] # names of layers
---@field storage? "auto"|"buffer"|"texture"
---@field kernels? glnn.KernelOptions # replace the device's defaults
---@field tune? boolean|number # measures the plan's and layers' variants for about this many seconds; true is 30
---@field progress? fun(done: integer, total: integer) # called while layers are tuned, and again while programs compile
---@field layer_seconds? number # not public; see Tuner.choose_options
---@field report? fun(share: number) # not public; told how much of the plan is made

---What a trace gives.
---@class glnn.Graph
---@field symbols glnn.Symbols
---@field inputs glnn.Value[] # placeholders
---@field outputs glnn.Value[] # then any effects
---@field replaces? table<integer, glnn.Value> # by output: the input whose memory it may be written over

---@class glnn.Plan
---@field context glnn.Context
---@field steps glnn.Step[]
---@field ports glnn.Slot[] # the inputs, then the outputs
---@field in_place table<integer, boolean> # the outputs that were written over their inputs, and need no memory
---@field has_bounds? boolean # its constants hold stand-ins for int64's bounds
---@field pools glnn.Slot[]
---@field pool_of table<glnn.Slot, glnn.Slot>
---@field constants table<glnn.Slot, glnn.Buffer|glnn.Texture>

---About how much of the time of making a plan has passed once it is traced, optimised and lowered.
local TRACED, OPTIMISED, LOWERED = 0.15, 0.3, 0.5

local merge = list.join(absorb, norms)

---@type glnn.Rule[]
local expand = list.join(simplify, encoded, {
  function(value) return value.operator.expand and value.operator.expand(value, list.unpack(value.inputs)) end,
})

---@param context glnn.Context
---@param traced glnn.Graph
---@param options glnn.CompileOptions
---@param shared glnn.DeviceWeights
---@param evaluate_constant fun(value: glnn.Value, context: glnn.Context): glnn.Array
---@return glnn.Plan
return function(context, traced, options, shared, evaluate_constant)
  local report = options.report or function(_) end
  report(TRACED)
  local function evaluate(value) return evaluate_constant(value, context) end
  local limits = description.of(context).limits
  local has_bounds = false
  local function optimise(outputs, inputs, profile)
    graph.simplify_sizes(outputs, inputs, traced.symbols)
    has_bounds = has_bounds or brings_bounds(outputs, evaluate)
    outputs = bands.apply(outputs, inputs, limits, evaluate)
    outputs = graph.rewrite(outputs, simplify)
    if options.fuse ~= false then outputs = graph.rewrite(outputs, merge) end
    report(OPTIMISED)
    if options.fuse == false then return graph.rewrite(outputs, expand) end
    local joins = list.join(attention(profile), options.precision == "fp16" and {} or perceptrons, separable(profile))
    outputs = graph.rewrite(outputs, list.join(expand, joins))
    outputs = siblings(neighbours.join_gates(outputs, profile), limits)
    return neighbours.absorb_norms(outputs, profile)
  end
  local services = { evaluate = evaluate, optimise = optimise }
  local function lower_with(chosen) return lower(context, traced, chosen, services) end
  local plan = lower_with(options.tune and Tuner.choose_options(context, options, lower_with, evaluate) or options)
  if description.of(context).debug then plan.steps = poison(context, plan.steps, traced.symbols) end

  plan.has_bounds = has_bounds
  plan.pools, plan.pool_of = memory.plan(plan.steps)
  memory_limit.check_plan(plan, #traced.inputs)
  weights.attach(shared, plan, function(share) report(LOWERED + (1 - LOWERED) * share) end, evaluate)
  return plan
end
