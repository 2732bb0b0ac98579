-- The last layers of a text's encoder, which a task chooses.
local errors = require "glnn.base.errors"
local labels = require "glnn.models.labels"
local list = require "glnn.base.list"
local nn = require("glnn").nn

local heads = {}

---Each token's features; the logits of a text's classes, or of each token's; or those of an answer's start and stop.
---@alias glnn.TextHead "features"|"sequence"|"token"|"answer"

---@param patterns string[] # of a family's own
---@return string[] # with those of the heads, which another task may not need
function heads.unneeded(patterns) return list.join(patterns, { "^classifier%.", "^qa_outputs%." }) end

---@param weights glnn.Weights
---@param name string
---@param width integer
---@return glnn.Module
local function scorer(weights, name, width)
  return labels.classifier(weights:within(name), width)
    or errors.raise("the model was not trained for this task: its weights lack %s.weight", name)
end

---@param weights glnn.Weights
---@param head glnn.TextHead
---@param width integer
---@param classifier string[] # for a whole text: the names of a dense layer, of an activation, and of the last layer
---@return glnn.Module
function heads.build(weights, head, width, classifier)
  if head == "token" then return scorer(weights, "classifier", width) end
  if head == "answer" then return scorer(weights, "qa_outputs", width) end
  if head ~= "sequence" then return nn.Identity() end
  local dense, activation, name = list.unpack(classifier)
  local last = scorer(weights, name, width)
  return nn.Sequential { nn.Linear(weights:within(dense), width, width, true), nn.activation(activation), last }
end

return heads
