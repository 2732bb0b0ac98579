-- Recurrent layers, as loops over time. The product with the input is one matrix product for the whole sequence, so a
-- step costs one small product and its element-wise gates.
local control = require "glnn.tensor.control"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"
local tracing = require "glnn.tensor.tracing"

local Tensor = require("glnn.tensor.class").methods

local recurrent = {}

---@alias glnn.Activation fun(x: glnn.Tensor): glnn.Tensor

---One direction of one layer. The defaults are PyTorch's.
---@class glnn.RecurrentLayer
---@field input_weight glnn.Tensor # (gates x size) x features
---@field hidden_weight glnn.Tensor # (gates x size) x outputs
---@field input_bias? glnn.Tensor
---@field hidden_bias? glnn.Tensor
---@field order? string # of their gates: an LSTM's "ifgo" (coupled without "i" or "f") or a GRU's "rzn", in any order
---@field hidden? glnn.Tensor # batch x outputs, at the start; zeros by default
---@field cell? glnn.Tensor
---@field lengths? glnn.Tensor # of each sequence; past it, the outputs are zero and the state stays
---@field reverse? boolean
---@field gate? glnn.Activation # sigmoid by default
---@field candidate? glnn.Activation # tanh by default; also a plain RNN's activation
---@field output? glnn.Activation # of an LSTM's cell; tanh by default
---@field peepholes? table<string, glnn.Tensor> # LSTM: the cell's weights in gates i, f and o
---@field coupled? boolean # LSTM: it forgets 1 - i, whatever its weights
---@field normalise? fun(sum: glnn.Tensor, gate: string): glnn.Tensor # LSTM: applied before each activation
---@field cell_clip? number # LSTM
---@field projection? glnn.Activation # LSTM: applied to each output
---@field reset_first? boolean # GRU: the reset gate scales the state before its product, not after

---@class glnn.RecurrentCell
---@field order string
---@field step fun(layer: glnn.RecurrentLayer, order: string, x: glnn.Tensor, ...: glnn.Tensor): glnn.Tensor, ...

---One gate's share of an axis.
local function share(x, axis, order, letter)
  local size = math.floor(x:size(axis) / #order)
  return slicing.run(x, axis, (order:find(letter) - 1) * size, size)
end

local function rnn_step(layer, _, x, hidden)
  return (layer.candidate or Tensor.tanh)(hidden:linear(layer.hidden_weight, x))
end

local function lstm_step(layer, order, x, hidden, cell)
  local sums = hidden:linear(layer.hidden_weight, x)
  local function drive(letter, seen)
    local sum, peephole = share(sums, 2, order, letter), layer.peepholes and layer.peepholes[letter]
    sum = peephole and sum + seen * peephole or sum
    return layer.normalise and layer.normalise(sum, letter) or sum
  end
  local function gate(letter, seen) return (layer.gate or Tensor.sigmoid)(drive(letter, seen)) end
  local input = order:find "i" and gate("i", cell) or 1 - gate("f", cell)
  local forget = (layer.coupled or not order:find "f") and 1 - input or gate("f", cell)
  cell = forget * cell + input * (layer.candidate or Tensor.tanh)(drive "g")
  if layer.cell_clip then cell = cell:clamp(-layer.cell_clip, layer.cell_clip) end
  hidden = gate("o", cell) * (layer.output or Tensor.tanh)(cell)
  return layer.projection and layer.projection(hidden) or hidden, cell
end

local function gru_step(layer, order, x, hidden)
  local weight, bias = layer.hidden_weight, layer.hidden_bias
  local sums = hidden:linear(weight, bias)
  local function gate(letter)
    return (layer.gate or Tensor.sigmoid)(share(x, 2, order, letter) + share(sums, 2, order, letter))
  end
  local remembered = layer.reset_first
      and (gate "r" * hidden):linear(share(weight, 1, order, "n"), bias and share(bias, 1, order, "n"))
    or gate "r" * share(sums, 2, order, "n")
  local candidate = (layer.candidate or Tensor.tanh)(share(x, 2, order, "n") + remembered)
  return candidate + gate "z" * (hidden - candidate)
end

---@type table<string, glnn.RecurrentCell>
local CELLS = {
  rnn = { order = "n", step = rnn_step },
  lstm = { order = "ifgo", step = lstm_step },
  gru = { order = "rzn", step = gru_step },
}

local function first_state(what, given, shape, zeros)
  if given and not shapes.equal(given:bare_shape(), shape) then
    errors.raise("%s must be %s, got %s", what, shapes.format(shape), shapes.format(given:bare_shape()))
  end
  return given or zeros(shape)
end

---Runs one direction of one layer over a sequence.
---@param kind "rnn"|"lstm"|"gru"
---@param x glnn.Tensor # time x batch x features
---@param layer glnn.RecurrentLayer
---@return glnn.Tensor outputs # time x batch x outputs
---@return glnn.Tensor hidden # batch x outputs, at the end
---@return glnn.Tensor? cell
function recurrent.run(kind, x, layer)
  local order, weight = layer.order or CELLS[kind].order, layer.hidden_weight
  if
    x:dim() ~= 3
    or weight:dim() ~= 2
    or weight:size(1) % #order ~= 0
    or weight:size(1) ~= layer.input_weight:size(1)
  then
    local given = list.map(
      { x, layer.input_weight, weight },
      function(tensor) return shapes.format(tensor:bare_shape()) end
    )
    errors.raise("%s: input %s does not fit weights %s and %s", kind, list.unpack(given))
  end
  local inputs, steps, batch = x:linear(layer.input_weight, layer.input_bias), x:bare_size(1), x:bare_size(2)
  if layer.hidden_bias and kind ~= "gru" then inputs = inputs + layer.hidden_bias end
  local function zeros(shape)
    return create.zeros(shape, { dtype = inputs.dtype, context = not tracing.scope() and inputs.context or nil })
  end
  local hidden = first_state(kind .. ": the hidden state", layer.hidden, { batch, weight:size(2) }, zeros)
  local cell = kind == "lstm" and first_state("lstm: the cell", layer.cell, { batch, weight:size(1) / #order }, zeros)
    or nil

  local lengths = layer.lengths and layer.lengths:reshape { batch, 1 }
  local function turn(carried, items, time)
    local new_hidden, new_cell = CELLS[kind].step(layer, order, items[1], carried[1], carried[2])
    local active = lengths and lengths:ge(time)
    local function while_active(new, old) return active and new and new:where(active, old) or new end
    return { while_active(new_hidden, carried[1]), while_active(new_cell, carried[2]) }, { while_active(new_hidden, 0) }
  end
  -- One step needs no loop, and fuses with what is around it.
  if steps == 1 then
    local last, outputs = turn({ hidden, cell }, { inputs:squeeze(1) }, 1)
    return outputs[1]:unsqueeze(1), last[1], last[2]
  end
  local dtype = dtypes.common(inputs.dtype, hidden.dtype)
  local initial = list.map({ hidden, cell }, function(first) return promotion.cast(first, dtype) end)
  local last, outputs =
    control.scan(turn, { initial = initial, inputs = { promotion.cast(inputs, dtype) }, reverse = layer.reverse })
  return outputs[1], last[1], last[2]
end

return recurrent
