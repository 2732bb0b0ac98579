-- One step of training, as a compiled function with state. All the weights lie in one vector, so that updating them
-- takes a few dispatches however many layers there are.
local addressing = require "glnn.tensor.addressing"
local backward = require "glnn.learning.backward"
local class = require "glnn.tensor.class"
local compose = require "glnn.model.compose"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local gradients = require "glnn.learning.gradients"
local graph = require "glnn.compile.graph"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local model = require "glnn.model.model"
local parameters = require "glnn.tensor.parameters"
local segments = require "glnn.runtime.segments"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"
local standalone = require "glnn.tensor.standalone"
local state = require "glnn.tensor.state"
local traces = require "glnn.runtime.traces"
local tracing = require "glnn.tensor.tracing"

---What a step trains, and how.
---@class glnn.Lesson
---@field layer glnn.Module
---@field weights glnn.Tensor[]
---@field statistics glnn.Tensor[] # of its batch norms
---@field transposed table<glnn.Tensor, boolean> # the weights that products read so, which are kept so
---@field frozen table<glnn.Module|glnn.Tensor, boolean>
---@field loss function
---@field optimizer glnn.Optimizer
---@field options table

---A copy of all that a step changes.
---@class glnn.Progress
---@field tensors glnn.Tensor[] # the weights, the statistics, then the optimizer's moments
---@field steps integer

---A plan that only rearranges tensors of its own. Unlike a model it never pauses, so it can run as a job is cancelled.
---@class glnn.Mover
---@field instance glnn.Instance
---@field sources glnn.Tensor[]
---@field results glnn.Tensor[]

---@class glnn.TrainingStep
---@field lesson glnn.Lesson
---@field states glnn.State[] # in the order of glnn.Progress
---@field total glnn.State # of the examples' losses
---@field steps integer
---@field factors glnn.Tensor
---@field rows table<integer, glnn.Tensor> # by the size of the batch
---@field runner glnn.Runner
---@field engine glnn.Engine
---@field stops_at_loss? boolean # from `is_outdated` to the next run, traces are only compared
---@field splitter glnn.Mover # from the vector to the layer's weights
---@field joiner glnn.Mover # and back
---@field watched glnn.Captured # the layer's tensors, since they were last read or written here
local Step = {}
Step.__index = Step

---Kernels read a weight faster if it begins at a whole slice.
---@param tensor glnn.Tensor
---@return integer
local function room_for(tensor) return shapes.pieces(tensor:numel(), 4) * 4 end

---@param lesson glnn.Lesson
---@param tensors glnn.Tensor[] # one for each weight
---@return glnn.Tensor
local function joined(lesson, tensors)
  local function laid_out(tensor, index)
    local stored = lesson.transposed[lesson.weights[index]] and tensor.mT or tensor
    return stored:float():flatten():pad { 0, room_for(tensor) - tensor:numel() }
  end
  return slicing.concat(list.map(tensors, laid_out), 1)
end

---@param lesson glnn.Lesson
---@param vector glnn.Tensor
---@return glnn.Tensor[]
local function parts_of(lesson, vector)
  local first = 1
  return list.map(lesson.weights, function(weight)
    local part, shape = vector:narrow(1, first, weight:numel()):to(weight.dtype), weight.shape
    first = first + room_for(weight)
    return lesson.transposed[weight] and part:reshape({ shape[2], shape[1] }).mT or part:reshape(shape)
  end)
end

---@param sources glnn.Tensor[]
---@param body fun(placeholders: glnn.Tensor[]): glnn.Tensor[]
---@return glnn.Mover
local function new_mover(sources, body)
  local scope = { records = true, context = sources[1].context }
  local instance, results = standalone.compile(scope, list.map(sources, class.unwrap), body)
  return { instance = instance, sources = sources, results = results }
end

---@param mover glnn.Mover
---@param tensors glnn.Tensor[]
---@return glnn.Tensor[] # which the next call overwrites
local function move(mover, tensors)
  for index, source in ipairs(mover.sources) do
    source:write(tensors[index])
  end
  mover.instance:run()
  return mover.results
end

---A layer ignores surplus arguments, so a list of examples might pass for a list of inputs.
---@param batch glnn.Tensor[]
---@param is_used fun(tensor: glnn.Tensor): boolean
local function check_inputs_used(batch, is_used)
  for number = 2, #batch - 1 do
    if not is_used(batch[number]) then
      errors.raise(
        "fit: the layer does not use input %d; if each tensor is one example, join them with glnn.stack",
        number
      )
    end
  end
end

---As in PyTorch, a weight that the loss does not use does not even decay.
---@param lesson glnn.Lesson
---@param are_used boolean[] # of each weight
---@param old glnn.Tensor
---@param updated glnn.Tensor
---@return glnn.Tensor
local function without_unused(lesson, are_used, old, updated)
  if not list.find(are_used, false) then return updated end
  local function flags_of(weight, index) return old:new_zeros(weight.shape) + (are_used[index] and 1 or 0) end
  return updated:where(joined(lesson, list.map(lesson.weights, flags_of)):ne(0), old)
end

---@param self glnn.TrainingStep
---@param factors glnn.Tensor
---@param batch glnn.Tensor[] # the inputs, then the targets
local function trace(self, factors, batch)
  local lesson, scope = self.lesson, assert(tracing.scope())
  scope.training = { frozen = lesson.frozen, statistics = {} }
  for index, statistic in ipairs(lesson.statistics) do
    scope.training.statistics[class.value(statistic)] = self.states[1 + index]
  end
  local weights = self.states[1]:read()
  local variables = list.map(parts_of(lesson, weights), backward.variable)
  local loss = gradients.substituting(
    lesson.weights,
    variables,
    function() return lesson.loss(lesson.layer(list.unpack(batch, 1, #batch - 1)), batch[#batch]) end
  )
  gradients.check_scalar("trainer: the loss", loss)
  self.total:write(self.total:read() + loss:reshape {} * batch[1]:bare_size(1))
  if self.stops_at_loss then return end
  local gradient = joined(lesson, gradients.of_scalar(loss, variables))
  local _, uses = graph.order { tracing.graph_value(loss) }
  local function is_used(tensor) return uses[class.value(tensor)] ~= nil end
  check_inputs_used(batch, is_used)
  local most = lesson.options.max_gradient_norm
  if most then gradient = gradient * (most / (gradient:norm() + 1e-6)):minimum(1) end
  local moments = list.slice(self.states, 2 + #lesson.statistics)
  local updated = lesson.optimizer.update(lesson.options, factors, weights, gradient, list.unpack(moments))
  self.states[1]:write(without_unused(lesson, list.map(variables, is_used), weights, updated))
end

---@param lesson glnn.Lesson
---@param examples glnn.Tensor[] # later ones may differ only in their number
---@param options glnn.ModelOptions
---@return glnn.TrainingStep
function Step.new(lesson, examples, options)
  local length = 0
  for _, weight in ipairs(lesson.weights) do
    length = length + room_for(weight)
  end
  local statistics = list.map(lesson.statistics, function(statistic) return statistic.shape end)
  local kept = list.join({ { length } }, statistics, list.filled(lesson.optimizer.moments, { length }))
  local self = { lesson = lesson, steps = 0, rows = {}, watched = {}, total = state.new {} }
  self.states = list.map(kept, function(shape) return state.new(shape) end)
  self.factors = create.zeros({ #lesson.optimizer.factors(lesson.options, 0, 1) }, { context = options.context })
  local ports = list.map(examples, function(x) return { shape = list.with(x.shape, 1, -1), dtype = x.dtype } end)
  options.pure = true -- the trainer asks is_outdated instead, and then compiles again
  local function body(factors, rows, ...)
    trace(self, factors, list.map({ ... }, function(x) return addressing.take(x, rows, 1) end))
  end
  local compiled =
    compose.compile(body, list.join({ self.factors, { shape = { -1 }, dtype = "int32" } }, ports), options)
  self.engine = model.execution(compiled).engine
  self.runner = compiled:runner { isolated = false }
  compiled:close()
  self.runner:bind(1, self.factors)
  local vector = create.zeros({ length }, { context = options.context })
  self.splitter = new_mover({ vector }, function(vectors) return parts_of(lesson, vectors[1]) end)
  self.joiner = new_mover(self.splitter.results, function(parts) return { joined(lesson, parts) } end)
  return setmetatable(self, Step)
end

---Whether the layer or the loss now computes something else, as it does after a change to a variable that it reads.
---All after the loss follows from it, and is most of a trace, so it is left out.
---@param lesson glnn.Lesson # with the same tensors
---@return boolean
function Step:is_outdated(lesson)
  self.lesson = lesson
  self.stops_at_loss = true
  return segments.has_changed(self.engine, traces.begins_with)
end

---@param self glnn.TrainingStep
local function watch_layer(self)
  self.watched = {}
  for _, tensor in ipairs(list.join(self.lesson.weights, self.lesson.statistics)) do
    parameters.adopt(tensor)
    parameters.note_read(self.watched, class.value(tensor))
  end
end

---Whether someone else has written to the layer since `resume` or `publish`.
---@return boolean
function Step:was_layer_written() return parameters.revision(self.watched) > 0 end

---Queues one step.
---@param examples glnn.Tensor[]
---@param rows integer[] # those of the batch, from 0
---@param rate number
function Step:run(examples, rows, rate)
  self.rows[#rows] = self.rows[#rows] or create.zeros({ #rows }, { dtype = "int32", context = self.factors.context })
  self.runner:bind(2, self.rows[#rows]:write(rows))
  self.stops_at_loss = false
  self.steps = self.steps + 1
  self.factors:write(self.lesson.optimizer.factors(self.lesson.options, rate, self.steps))
  for index, tensor in ipairs(examples) do
    self.runner:bind(2 + index, tensor)
  end
  jobs.part(0, 0, self.runner.execute, self.runner) -- making a plan is no share of the training
end

---Gives the sum of the examples' losses since the last call.
---@return glnn.Tensor
function Step:take_losses()
  local total = self.runner:state(self.total)
  local taken = total:clone()
  total:write(0)
  return taken
end

---@return glnn.Progress
function Step:progress()
  local tensors = list.map(self.states, function(which) return self.runner:state(which):clone() end)
  return { tensors = tensors, steps = self.steps }
end

---Begins from the layer's present weights and statistics, and from an earlier run's moments if there was one.
---@param earlier? glnn.Progress
function Step:resume(earlier)
  self.runner:cancel()
  self.runner:state(self.total):write(0)
  self.steps = earlier and earlier.steps or 0
  local own = list.join(move(self.joiner, self.lesson.weights), self.lesson.statistics)
  for index, which in ipairs(self.states) do
    local kept = self.runner:state(which)
    kept:write((own[index] or earlier and earlier.tensors[index] or create.zeros_like(kept)):float())
  end
  watch_layer(self)
end

---Writes what has been learnt into the layer, unless that has been given other weights meanwhile.
---@param progress glnn.Progress
function Step:publish(progress)
  if self:was_layer_written() then return end
  local lesson = self.lesson
  local contents = list.join(move(self.splitter, progress.tensors), list.slice(progress.tensors, 2))
  for index, tensor in ipairs(list.join(lesson.weights, lesson.statistics)) do
    tensor:write(contents[index]:to(tensor.dtype))
  end
  watch_layer(self)
end

function Step:close()
  self.runner:close()
  self.splitter.instance:close()
  self.joiner.instance:close()
end

return Step
