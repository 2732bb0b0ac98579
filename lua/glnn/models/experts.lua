-- A mixture of experts: each token goes through a few of many gated MLPs, and only their weights are read.
local encoded = require "glnn.tensor.encoded"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"
local nn = glnn.nn

---One projection of all the experts, with one matrix under another. A file has a tensor for each, or one for all.
---@param weights glnn.Weights
---@param name string
---@param count integer
---@param outputs integer
---@param inputs integer
---@return glnn.Tensor
local function stacked(weights, name, count, outputs, inputs)
  local whole = weights.format == "gguf" and name .. ".weight" or name
  if weights.format == "gguf" or weights:has(whole) then
    return weights:matrix(whole, outputs, inputs, { stacked = count })
  end
  local matrices = {}
  for expert = 0, count - 1 do
    table.insert(matrices, weights:matrix(("%d.%s.weight"):format(expert, name), outputs, inputs))
  end
  return glnn.concat(matrices, 1)
end

---@class glnn.ExpertsOptions
---@field count integer
---@field chosen integer # for each token
---@field rescales boolean # the shares of the chosen ones add up to 1
---@field activation fun(x: glnn.Tensor): glnn.Tensor

local Experts = nn.Module "Experts" --[[@as any]]

function Experts:init(weights, width, inner, options)
  local count, experts = options.count, weights:within "experts"
  if options.chosen > count then errors.raise("a token cannot choose %d of %d experts", options.chosen, count) end
  self._options = options
  self.router = weights:tensor("gate.weight", { count, width }) -- never rounded, since a small error changes a choice
  if experts:has "gate_up_proj" then
    self.gate_up_proj = stacked(experts, "gate_up_proj", count, 2 * inner, width)
  else
    self.gate_proj = stacked(experts, "gate_proj", count, inner, width)
    self.up_proj = stacked(experts, "up_proj", count, inner, width)
  end
  self.down_proj = stacked(experts, "down_proj", count, width, inner)
end

function Experts:forward(x)
  local options = self._options
  local shares, choices = x:linear(self.router):softmax(-1):topk(options.chosen)
  if options.rescales then shares = shares / shares:sum(-1, true) end
  local function project(rows, matrices) return encoded.chosen_products(rows, matrices, options.count, choices) end

  local gate, up
  if self.gate_up_proj then
    gate, up = list.unpack(project(x, self.gate_up_proj):chunk(2, -1))
  else
    gate, up = project(x, self.gate_proj), project(x, self.up_proj)
  end
  return (project(options.activation(gate) * up, self.down_proj) * shares:unsqueeze(-1)):sum(-2)
end

---@type fun(weights: glnn.Weights, width: integer, inner: integer, options: glnn.ExpertsOptions): glnn.Module
return Experts
