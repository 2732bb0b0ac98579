-- Recurrent layers. Their states are variable tensors, which are kept from run to run.
local common = require "glnn.import.tflite.common"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local recurrent = require "glnn.tensor.recurrent"
local slicing = require "glnn.tensor.methods.slicing"

---@type table<string, glnn.TfliteEntry>
local entries = {}

---A node's inputs after the first, which have gaps. They are taken in the order that they come.
---@alias glnn.TfliteQueue fun(count: integer): table<integer, glnn.Tensor>

---@return glnn.TfliteQueue
local function queue(...)
  local inputs, taken = { ... }, 0
  return function(count)
    taken = taken + count
    return { list.unpack(inputs, taken - count + 1, taken) }
  end
end

local function required(tensor, what) return tensor or errors.raise("the input with the %s is missing", what) end

local function activation(options) return common.ACTIVATIONS[options.fused_activation_function] end

---@param take glnn.TfliteQueue
---@return glnn.RecurrentLayer
local function rnn_layer(options, take)
  local weight, hidden_weight, bias, hidden = list.unpack(take(4), 1, 4)
  return {
    input_weight = weight,
    hidden_weight = hidden_weight,
    input_bias = bias,
    hidden = hidden,
    candidate = activation(options),
  }
end

local GATES = { i = 1, f = 2, g = 3, o = 4 }

---Joins a tensor for each of the gates that `order` names.
local function joined(tensors, order)
  local parts = {}
  for gate in order:gmatch "." do
    parts[#parts + 1] = required(tensors[GATES[gate]], "parameters of a gate")
  end
  return slicing.concat(parts)
end

---A gate's recurrent weights may be only the diagonal.
local function as_matrices(weights)
  for index, weight in pairs(weights) do
    if weight:dim() == 1 then weights[index] = create.eye(weight:size(1)) * weight end
  end
  return weights
end

---An LSTM without its states.
---@param take glnn.TfliteQueue
---@return glnn.RecurrentLayer
---@return table<integer, glnn.Tensor> biases
local function lstm_weights(options, take)
  local weights, hidden_weights, peepholes, biases, projection = take(4), take(4), take(3), take(4), take(2)
  local order, limit = weights[GATES.i] and "ifgo" or "fgo", options.proj_clip
  local function project(x)
    x = x:linear(projection[1], projection[2])
    return limit > 0 and x:clamp(-limit, limit) or x
  end
  local layer = {
    order = order,
    input_weight = joined(weights, order),
    hidden_weight = joined(as_matrices(hidden_weights), order),
    input_bias = joined(biases, order),
    peepholes = { i = peepholes[1], f = peepholes[2], o = peepholes[3] },
    candidate = activation(options),
    output = activation(options),
    cell_clip = options.cell_clip > 0 and options.cell_clip or nil,
    projection = projection[1] and project or nil,
  }
  return layer, biases
end

---@param layer glnn.RecurrentLayer
---@param take glnn.TfliteQueue
local function add_lstm_states(layer, take)
  local states = take(2)
  layer.hidden, layer.cell = required(states[1], "output state"), required(states[2], "cell state")
end

---With layer normalisation, the biases are added after it.
---@param take glnn.TfliteQueue
---@return glnn.RecurrentLayer
local function lstm_layer(options, take)
  local layer, biases = lstm_weights(options, take)
  add_lstm_states(layer, take)
  local scales = take(4)
  if not scales[GATES.f] then return layer end
  layer.input_bias = nil
  function layer.normalise(sum, gate) return sum:layer_norm(nil, scales[GATES[gate]], biases[GATES[gate]], 1e-8) end
  return layer
end

---@param layer glnn.RecurrentLayer
---@return glnn.Tensor outputs
---@return any ... # the new states
local function run(options, x, layer)
  local function swapped(sequence) return options.time_major and sequence or sequence:transpose(1, 2) end
  x = swapped(common.ranked(x, 3))
  layer.hidden = assert(layer.hidden):reshape { x:bare_size(2), -1 }
  layer.cell = layer.cell and layer.cell:reshape { x:bare_size(2), -1 }
  local outputs, hidden, cell = recurrent.run(layer.cell and "lstm" or "rnn", x, layer)
  return swapped(outputs), list.unpack { hidden, cell }
end

local function one_step(make_layer)
  return function(options, x, ...)
    local results = { run({ time_major = true }, x:unsqueeze(1), make_layer(options, queue(...))) }
    return list.unpack(list.with(results, 1, results[1]:squeeze(1)))
  end
end

local function one_way(make_layer)
  return function(options, x, ...) return run(options, x, make_layer(options, queue(...))) end
end

---A second input goes to both layers if they have weights for it, and otherwise is what the backward one reads.
---@param layers glnn.RecurrentLayer[]
---@param second_weights table<integer, glnn.Tensor>
local function both_ways(options, layers, x, second, second_weights)
  local outputs, states = {}, {}
  for way, layer in ipairs(layers) do
    local input = way == 2 and second or x
    if second and second_weights[way] then
      input = slicing.concat({ x, second }, 3)
      layer.input_weight = slicing.concat({ layer.input_weight, second_weights[way] }, 2)
    end
    layer.reverse = way == 2
    local results = { run(options, input, layer) }
    outputs[way], states = results[1], list.join(states, list.slice(results, 2))
  end
  return list.unpack(list.join(options.merge_outputs and { slicing.concat(outputs, 3) } or outputs, states))
end

---@param entry glnn.TfliteEntry
---@return glnn.TfliteEntry
local function stateful(entry)
  entry.attributes.fused_activation_function, entry.attributes.asymmetric_quantize_inputs = "NONE", false
  entry.choices = { fused_activation_function = list.keys(common.ACTIVATIONS), kernel_type = { "FULL" } }
  entry.hybrid = true
  return entry
end

entries.RNN = stateful { inputs = 5, states = { 5 }, attributes = {}, build = one_step(rnn_layer) }

entries.UNIDIRECTIONAL_SEQUENCE_RNN =
  stateful { inputs = 5, states = { 5 }, attributes = { time_major = false }, build = one_way(rnn_layer) }

entries.BIDIRECTIONAL_SEQUENCE_RNN = stateful {
  inputs = 9,
  states = { 5, 9 },
  attributes = { time_major = false, merge_outputs = false },
  build = function(options, x, ...)
    local take = queue(...)
    local layers = { rnn_layer(options, take), rnn_layer(options, take) }
    return both_ways(options, layers, x, take(1)[1], take(2))
  end,
}

entries.LSTM = stateful {
  inputs = 1,
  states = { 19, 20 },
  attributes = { cell_clip = 0, proj_clip = 0, kernel_type = "FULL" },
  build = one_step(lstm_layer),
}

entries.UNIDIRECTIONAL_SEQUENCE_LSTM = stateful {
  inputs = 1,
  states = { 19, 20 },
  attributes = { cell_clip = 0, proj_clip = 0, time_major = false, diagonal_recurrent_tensors = false },
  build = one_way(lstm_layer),
}

entries.BIDIRECTIONAL_SEQUENCE_LSTM = stateful {
  inputs = 1,
  states = { 36, 37, 38, 39 },
  attributes = { cell_clip = 0, proj_clip = 0, time_major = true, merge_outputs = false },
  build = function(options, x, ...)
    local take = queue(...)
    local layers = { lstm_weights(options, take), (lstm_weights(options, take)) }
    add_lstm_states(layers[1], take)
    add_lstm_states(layers[2], take)
    local second, second_weights = take(1)[1], {}
    for way, layer in ipairs(layers) do
      local weights = take(4)
      second_weights[way] = weights[GATES.f] and joined(weights, layer.order)
    end
    return both_ways(options, layers, x, second, second_weights)
  end,
}

-- Each filter remembers its latest responses to the input, and weights them over time.
entries.SVDF = stateful {
  inputs = 3,
  states = { 5 },
  attributes = { rank = 1 },
  build = function(options, x, feature_weights, time_weights, bias, state)
    local old = required(state, "state"):reshape(list.join({ x:size(1) }, time_weights.shape))
    local new = slicing.concat({ old:slice(3, 2), x:linear(feature_weights):unsqueeze(3) }, 3)
    local output = (new * time_weights):unflatten(2, { -1, options.rank }):sum { 3, 4 }
    return common.ACTIVATIONS[options.fused_activation_function](bias and output + bias or output), new
  end,
}

return entries
