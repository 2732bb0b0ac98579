-- A trainer's options, and what they make of a layer: which tensors learn, by which loss and rule.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local contexts = require "glnn.device.contexts"
local errors = require "glnn.base.errors"
local gradients = require "glnn.learning.gradients"
local list = require "glnn.base.list"
local losses = require "glnn.learning.losses"
local model = require "glnn.model.model"
local optimizers = require "glnn.learning.optimizers"
local tree = require "glnn.nn.tree"

local lessons = {}

---@class glnn.TrainerOptions
---@field loss string|function # one of glnn.losses by name, or a function of the outputs and the targets
---@field optimizer? "sgd"|"adam"|"adamw" # the last by default
---@field learning_rate? number|fun(epoch: integer): number # 0.001 by default, or 0.01 for sgd
---@field weight_decay? number # 0.01 for adamw, and otherwise 0
---@field momentum? number # of sgd; 0 by default
---@field betas? number[] # of adam and adamw; { 0.9, 0.999 } by default
---@field eps? number # of those; 1e-8 by default
---@field max_gradient_norm? number # a longer gradient is scaled down to this
---@field frozen? (glnn.Module|glnn.Tensor|string)[] # layers and weights, or their names, that stay as they are
---@field seed? integer # of the shuffling and the dropout; by default they follow glnn.manual_seed
---@field context? glnn.Context # by default the layer's

local GENERAL_OPTIONS = { "loss", "optimizer", "max_gradient_norm", "frozen" }
local MODEL_OPTIONS = { "context", "seed", "storage", "kernels" }

---@param name string
---@param value any
---@param limit? number # that it stays under
---@return number
local function check_amount(name, value, limit)
  check.type("trainer: " .. name, value, "number")
  if value >= 0 and value < (limit or math.huge) then return value end
  return errors.raise("trainer: %s must be at least 0, and under %s; got %.14g", name, limit or "infinity", value)
end

---@param layer glnn.Module
---@param chosen any[]
---@return table<glnn.Module|glnn.Tensor, boolean>
local function find_frozen(layer, chosen)
  local members, frozen = list.join({ { item = layer } }, tree.walk(layer)), {}
  for _, wanted in ipairs(check.list("trainer: frozen", chosen)) do
    local found = list.filter(
      members,
      function(member) return member.name == wanted or rawequal(member.item, wanted) end
    )
    if not found[1] then
      errors.raise("trainer: frozen has %s, which is no part of the layer", check.describe(wanted))
    end
    frozen[found[1].item] = true
    for _, member in ipairs(tree.fields[found[1].item] and tree.walk(found[1].item) or {}) do
      frozen[member.item] = true
    end
  end
  return frozen
end

---@param layer glnn.Module
---@param options glnn.TrainerOptions # checked
---@return glnn.Lesson
function lessons.make(layer, options)
  local frozen = find_frozen(layer, options.frozen or {})
  local weights = list.filter(gradients.weights_of(layer), function(weight) return not frozen[weight] end)
  if not weights[1] then errors.raise "trainer: the layer has no weights to learn" end
  local taken, statistics = list.copy(frozen), {}
  for _, parameter in ipairs(layer:parameters()) do
    taken[parameter] = true
  end
  for _, member in ipairs(tree.tensors(layer)) do
    if not taken[member.item] then table.insert(statistics, member.item) end
    taken[member.item] = true
  end
  local lesson = { layer = layer, weights = weights, statistics = statistics, frozen = frozen, options = options }
  lesson.transposed = {}
  for _, member in ipairs(list.join({ { item = layer } }, tree.walk(layer))) do
    if check.type_name(member.item) == "Linear" then lesson.transposed[member.item.weight] = true end
  end
  lesson.loss = losses[options.loss] or options.loss
  lesson.optimizer = optimizers[options.optimizer]
  return lesson
end

---@param layer any
---@param given any
---@return glnn.TrainerOptions
---@return glnn.ModelOptions
function lessons.check(layer, given)
  if not tree.fields[layer] then errors.raise("trainer: expected a layer of glnn.nn, got %s", check.describe(layer)) end
  given = check.type("trainer: the options, which name a loss,", given, "table")
  local name = check.choice("trainer: optimizer", given.optimizer or "adamw", list.keys(optimizers))
  local options, for_model = list.copy(optimizers[name].defaults), {}
  for key, value in
    pairs(check.options("trainer", given, list.join(GENERAL_OPTIONS, list.keys(options), MODEL_OPTIONS)))
  do
    local holder = list.find(MODEL_OPTIONS, key) and for_model or options
    holder[key] = value
  end
  options.optimizer = name
  if type(options.loss) ~= "function" then check.choice("trainer: loss", options.loss, list.keys(losses)) end
  if type(options.learning_rate) ~= "function" then check_amount("learning_rate", options.learning_rate) end
  for _, key in ipairs { "weight_decay", "momentum", "eps", "max_gradient_norm" } do
    if options[key] ~= nil then check_amount(key, options[key]) end
  end
  if options.betas then
    local betas = check.list("trainer: betas", options.betas)
    options.betas = { check_amount("the first beta", betas[1], 1), check_amount("the second beta", betas[2], 1) }
  end
  local first_weight = class.value(lessons.make(layer, options).weights[1])
  for_model.context = contexts.resolve(for_model.context or first_weight.context)
  return options, model.options("trainer", for_model, MODEL_OPTIONS)
end

---@param a glnn.Lesson
---@param b glnn.Lesson
---@return boolean
function lessons.have_same_tensors(a, b)
  return list.equal(a.weights, b.weights) and list.equal(a.statistics, b.statistics)
end

---@param lesson glnn.Lesson
---@param epoch integer # from 1, over all of a trainer's calls
---@return number
function lessons.learning_rate(lesson, epoch)
  local rate = lesson.options.learning_rate
  return type(rate) == "function" and check_amount("learning_rate's result", rate(epoch)) or rate
end

return lessons
