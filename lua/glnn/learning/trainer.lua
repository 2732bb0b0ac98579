-- The trainer: epochs of shuffled batches, which leave a layer with weights that are known to be good.
local Step = require "glnn.learning.step"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local lessons = require "glnn.learning.lesson"
local list = require "glnn.base.list"
local progress_bar = require "glnn.base.progress_bar"
local random = require "glnn.tensor.random"
local shapes = require "glnn.base.shapes"
local task = require "glnn.task"
local tracing = require "glnn.tensor.tracing"

---Trains a layer in place. It keeps the optimizer's moments from one `fit` to the next.
---@class glnn.Trainer: glnn.Task
---@field package layer glnn.Module
---@field package options glnn.TrainerOptions
---@field package step? glnn.TrainingStep
---@field package form? string # of the examples that the step was compiled for
---@field package good? glnn.Progress # the latest whose weights gave a finite loss
---@field package epochs integer # so far
local Trainer = {}

---@class glnn.FitOptions
---@field epochs? integer # 1 by default
---@field batch_size? integer # 32 by default
---@field shuffle? boolean # true by default
---@field on_epoch? fun(epoch: integer, loss: number): boolean? # sees the layer as it now is; false stops the training

---@param what string
---@param given any
---@param context glnn.Context
---@param is_alone boolean # nothing else runs until the training ends, so nothing can write a tensor meanwhile
---@return glnn.Tensor
local function as_examples(what, given, context, is_alone)
  if type(given) == "table" then return create.tensor(given, { context = context }) end
  local tensor = class.wrap(tracing.on_device(given, "fit: " .. what, context))
  return is_alone and tensor or tensor:clone()
end

---@param self glnn.Trainer
---@param inputs any
---@param targets any
---@param is_alone boolean
---@return glnn.Tensor[] # the inputs, then the targets
local function check_examples(self, inputs, targets, is_alone)
  local context = assert(task.model_options(self).context)
  local are_several = type(inputs) == "table" and class.unwrap(inputs[1])
  local examples = list.map(
    are_several and inputs or { inputs },
    function(x) return as_examples("inputs", x, context, is_alone) end
  )
  if not examples[1] then errors.raise "fit: there are no inputs" end
  table.insert(examples, as_examples("targets", targets, context, is_alone))
  local count = examples[1].shape[1]
  if not count or count == 0 or list.any(examples, function(x) return x.shape[1] ~= count end) then
    local all = table.concat(list.map(examples, function(x) return shapes.format(x.shape) end), " and ")
    local hint = #examples > 2 and "; if each tensor is one example, join them with glnn.stack" or ""
    errors.raise("fit: inputs and targets need a first axis with a place for each example, got %s%s", all, hint)
  end
  return examples
end

---Compiles a step, unless the last one serves, and has it begin from the layer's present weights.
---@param self glnn.Trainer
---@param examples glnn.Tensor[]
---@return glnn.TrainingStep
local function resume(self, examples)
  local lesson = lessons.make(self.layer, self.options)
  local form = table.concat(list.map(examples, function(x) return x.dtype .. shapes.format(list.slice(x.shape, 2)) end))
  local has_same_weights = self.step and lessons.have_same_tensors(lesson, self.step.lesson)
  if not has_same_weights then self.good = nil end
  if not has_same_weights or form ~= self.form or self.step:is_outdated(lesson) then
    local step = task.own(self, Step.new(lesson, examples, task.model_options(self)))
    if self.step then task.release(self, self.step) end
    self.step = step
    self.form = form
  end
  self.step:resume(self.good)
  self.good = self.step:progress()
  return self.step
end

---@param self glnn.Trainer
---@param count integer
---@return integer[] # from 0
local function shuffled(self, count)
  local own = task.model_options(self)
  local seed = own.seed and own.seed % 2 ^ 32 * 2 ^ 20 + self.epochs
  local draws, order =
    jobs.read(random.rand({ count }, { seed = seed, context = own.context })), list.range(0, count - 1)
  for place = count, 2, -1 do
    local other = math.floor(draws[place] * place) + 1
    order[place], order[other] = order[other], order[place]
  end
  return order
end

---@param loss number
---@param epoch integer
---@return number
local function check_finite(loss, epoch)
  if math.abs(loss) < math.huge then return loss end
  local message = "fit: the loss is %s in epoch %d, so the layer keeps its last good weights; "
    .. "lower the learning rate, or look for NaN in the examples"
  return errors.raise(message, loss ~= loss and "NaN" or "infinite", epoch)
end

---@param self glnn.Trainer
---@param examples glnn.Tensor[]
---@param options glnn.FitOptions
---@param report fun(share: number)
---@return number[]
local function run_epochs(self, examples, options, report)
  local step, count, losses = assert(self.step), examples[1].shape[1], {}
  local rows

  ---A loss shows that the weights before its step were good, and says nothing of those after.
  local function run_and_confirm(epoch, rate)
    local before = step:progress()
    step:run(examples, rows, rate)
    local loss = check_finite(jobs.read(step:take_losses()), epoch)
    self.good = before
    return loss
  end

  for epoch = 1, options.epochs do
    local rate, total = lessons.learning_rate(step.lesson, self.epochs + 1), 0
    local order = options.shuffle and options.batch_size < count and shuffled(self, count) or list.range(0, count - 1)
    for first = 1, count, options.batch_size do
      rows = list.slice(order, first, math.min(first + options.batch_size - 1, count))
      if first == 1 then
        total = run_and_confirm(epoch, rate)
      else
        step:run(examples, rows, rate)
      end
      report((epoch - 1 + first / count) / options.epochs)
      jobs.checkpoint()
    end
    losses[epoch] = check_finite(total + jobs.read(step:take_losses()), epoch) / count
    self.epochs = self.epochs + 1
    local publishes = options.on_epoch or epoch == options.epochs
    if publishes then run_and_confirm(epoch, 0) end -- only for its loss: what it changes is dropped
    if step:was_layer_written() then
      errors.raise "fit: the layer was given other weights while it was learning, and keeps those"
    end
    if publishes then
      step:publish(self.good)
      if not options.on_epoch or options.on_epoch(epoch, losses[epoch]) == false then break end
      if epoch < options.epochs then step = resume(self, examples) end
    end
  end
  return losses
end

---@param self glnn.Trainer
---@param examples glnn.Tensor[]
---@param options glnn.FitOptions
---@param shows_progress boolean
---@return number[]
local function fit(self, examples, options, shows_progress)
  resume(self, examples)
  local function report(share)
    jobs.report(share)
    if shows_progress then progress_bar.show("training", share) end
  end
  local function keep_good_weights()
    if self.good then self.step:publish(self.good) end
  end
  local unfinished = { cancel = keep_good_weights }
  jobs.hold(unfinished)
  local succeeded, result = pcall(run_epochs, self, examples, options, report)
  jobs.release(unfinished)
  if shows_progress then progress_bar.clear() end
  if succeeded then return result end
  keep_good_weights()
  return errors.rethrow(result)
end

---@param self glnn.Trainer
---@param inputs any
---@param targets any
---@param given any
---@param is_blocking? boolean
---@return function, ...
local function prepare(self, inputs, targets, given, is_blocking)
  given = check.options("fit", given, { "epochs", "batch_size", "shuffle", "on_epoch" })
  local options = {
    epochs = check.whole("fit: epochs", given.epochs or 1, 1),
    batch_size = check.whole("fit: batch_size", given.batch_size or 32, 1),
    shuffle = check.flag("fit", "shuffle", given.shuffle, true),
    on_epoch = given.on_epoch and check.type("fit: on_epoch", given.on_epoch, "function"),
  }
  local is_alone = is_blocking == true and not options.on_epoch and not jobs.inside()
  return fit, self, check_examples(self, inputs, targets, is_alone), options, is_alone
end

---Trains on examples, and gives each epoch's mean loss. A loss that is not finite is an error, and the layer then has
---the last weights that were seen to be good.
---@param inputs glnn.Tensor|table # with a place for each example on their first axis; or a list of such tensors
---@param targets glnn.Tensor|table
---@param options? glnn.FitOptions
---@return number[]
function Trainer:fit(inputs, targets, options) return task.run(self, inputs, targets, options, true) end

local metatable = task.class(Trainer, {
  name = "glnn.Trainer",
  what = "trainer",
  prepare = prepare,
  describe = function(self) return ("%d epochs"):format(self.epochs) end,
})

---@param layer glnn.Module
---@param options? glnn.TrainerOptions
---@return glnn.Trainer
return function(layer, options)
  local own, for_model = lessons.check(layer, options)
  local self = task.new(metatable, for_model)
  self.layer = layer
  self.options = own
  self.epochs = 0
  return self
end
