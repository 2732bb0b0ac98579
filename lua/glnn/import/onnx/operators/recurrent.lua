-- RNN, GRU and LSTM.
local activations = require "glnn.import.onnx.operators.activations"
local addressing = require "glnn.tensor.addressing"
local ascii = require "glnn.base.ascii"
local errors = require "glnn.base.errors"
local experimental = require "glnn.import.onnx.operators.experimental"
local list = require "glnn.base.list"
local recurrent = require "glnn.tensor.recurrent"
local schema = require "glnn.import.onnx.schema"
local slicing = require "glnn.tensor.methods.slicing"

local extend, one_of, optional = schema.extend, schema.one_of, schema.optional

---@type table<string, glnn.OnnxEntry>
local onnx = {}

local ACTIVATIONS = { affine = experimental.Affine, scaledtanh = experimental.ScaledTanh }
for name in ("Relu Tanh Sigmoid LeakyRelu ThresholdedRelu HardSigmoid Elu Softsign Softplus"):gmatch "%a+" do
  ACTIVATIONS[ascii.lower(name)] = activations[name]
end

---The node's activations in order. Each takes the next alpha and the next beta only if it has a use for them.
---@param attributes table
---@param defaults string[]
---@return glnn.Activation[]
local function activations_of(attributes, defaults)
  local left = { alpha = list.slice(attributes.activation_alpha), beta = list.slice(attributes.activation_beta) }
  return list.map(attributes.activations[1] and attributes.activations or defaults, function(name)
    local entry, own = ACTIVATIONS[ascii.lower(name)] or errors.unsupported("activation %s", name), {}
    for key, default in pairs(entry.attributes or {}) do
      own[key] = table.remove(left[key], 1) or default
    end
    return function(x) return entry.build(own, x) end
  end)
end

local function clipped(activation, bound)
  return bound and function(x) return activation(x:clamp(-bound, bound)) end or activation
end

---The last states of all the directions. A sequence of no steps gives zeros, whatever it began with.
local function joined(states, axis, lengths)
  local function unless_empty(state) return lengths and state:where(lengths:reshape({ -1, 1 }):gt(0), 0) or state end
  return states[1] and slicing.stack(list.map(states, unless_empty), axis)
end

---@param kind "rnn"|"gru"|"lstm"
---@param order string
---@param defaults string[] # one direction's activations
local function builder(kind, order, defaults)
  return function(attributes, x, input_weights, hidden_weights, biases, lengths, hidden, cell, peepholes)
    local batch_first, functions = attributes.layout == 1, activations_of(attributes, defaults)
    if #functions % #defaults ~= 0 then
      errors.raise("each direction needs %d activations, got %d", #defaults, #functions)
    end
    local state_axis, sequences, hiddens, cells = batch_first and 2 or 1, {}, {}, {}
    lengths = lengths and addressing.counts(lengths, x:bare_size(batch_first and 2 or 1))
    for direction = 1, attributes.direction == "bidirectional" and 2 or 1 do
      local own = list.slice(functions, #functions > #defaults and (direction - 1) * #defaults + 1 or 1)
      local bias = biases and biases:select(1, direction):chunk(2) or {}
      local peephole = peepholes and peepholes:select(1, direction):chunk(3)
      sequences[direction], hiddens[direction], cells[direction] =
        recurrent.run(kind, batch_first and x:transpose(1, 2) or x, {
          input_weight = input_weights:select(1, direction),
          hidden_weight = hidden_weights:select(1, direction),
          input_bias = bias[1],
          hidden_bias = bias[2],
          order = order,
          hidden = hidden and hidden:select(state_axis, direction),
          cell = cell and cell:select(state_axis, direction),
          lengths = lengths,
          reverse = direction == 2 or attributes.direction == "reverse",
          gate = clipped(own[1], attributes.clip),
          candidate = clipped(own[math.min(#defaults, 2)], attributes.clip),
          output = own[3],
          peepholes = peephole and { i = peephole[1], o = peephole[2], f = peephole[3] },
          coupled = attributes.input_forget == 1,
          reset_first = attributes.linear_before_reset == 0,
        })
    end
    local y = slicing.stack(sequences, 2)
    local function final(states) return joined(states, state_axis, lengths) end
    return batch_first and y:movedim(3, 1) or y, final(hiddens), final(cells)
  end
end

local SHARED = {
  activation_alpha = {},
  activation_beta = {},
  activations = {},
  clip = optional "number",
  direction = one_of("forward", "reverse", "bidirectional"),
  hidden_size = optional "number",
  layout = one_of(0, 1),
  output_sequence = 0,
}

onnx.RNN = { inputs = 3, optional = 3, outputs = 2, attributes = SHARED, build = builder("rnn", "n", { "Tanh" }) }

onnx.GRU = {
  inputs = 3,
  optional = 3,
  outputs = 2,
  attributes = extend(SHARED, { linear_before_reset = 0 }),
  build = builder("gru", "zrn", { "Sigmoid", "Tanh" }),
}

onnx.LSTM = {
  inputs = 3,
  optional = 5,
  outputs = 3,
  attributes = extend(SHARED, { input_forget = 0 }),
  build = builder("lstm", "iofg", { "Sigmoid", "Tanh", "Tanh" }),
}

return onnx
