-- Recurrent layers and their single steps.
local builtin = require "glnn.nn.builtin"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local recurrent = require "glnn.tensor.recurrent"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"
local training = require "glnn.nn.training"

local layers = {}

---@class glnn.RecurrentOptions
---@field num_layers? integer # 1 by default
---@field bias? boolean # true by default
---@field batch_first? boolean # sequences are batch x time x features, not time x batch x features
---@field dropout? number # between its layers, in training
---@field bidirectional? boolean
---@field proj_size? integer # LSTM: the size that its outputs are projected to
---@field nonlinearity? "tanh"|"relu" # RNN

local GATES = { RNN = 1, LSTM = 4, GRU = 3 }

local function add_weights(self, add, settings, kind, suffix, inputs)
  local size, outputs = self.hidden_size, (self.proj_size or 0) > 0 and self.proj_size or self.hidden_size
  local rows = GATES[kind] * size
  add.uniform("weight_ih" .. suffix, { rows, inputs }, size)
  add.uniform("weight_hh" .. suffix, { rows, outputs }, size)
  if settings.bias then
    add.uniform("bias_ih" .. suffix, { rows }, size)
    add.uniform("bias_hh" .. suffix, { rows }, size)
  end
  if (self.proj_size or 0) > 0 then add.uniform("weight_hr" .. suffix, { outputs, size }, size) end
  return outputs
end

---Runs the weights with one suffix over time x batch x features.
local function run(self, kind, suffix, x, states)
  local projection = self["weight_hr" .. suffix]
  return recurrent.run(kind:lower(), x, {
    input_weight = self["weight_ih" .. suffix],
    hidden_weight = self["weight_hh" .. suffix],
    input_bias = self["bias_ih" .. suffix],
    hidden_bias = self["bias_hh" .. suffix],
    hidden = states[1],
    cell = states[2],
    reverse = suffix:find "reverse" ~= nil,
    candidate = class.methods[self.nonlinearity],
    projection = projection and function(hidden) return hidden:linear(projection) end,
  })
end

---The state that a call was given, as a list: none, the hidden one, or an LSTM's pair.
local function given_states(kind, state)
  if state == nil then return {} end
  if kind == "LSTM" and (type(state) ~= "table" or #state ~= 2) then
    errors.raise("LSTM: the state must be a list of two tensors: { hidden, cell }")
  end
  local states = kind == "LSTM" and state or { state }
  for _, tensor in ipairs(states) do
    class.value(tensor, kind .. ": the state")
  end
  return states
end

local function each(method, tensors, ...)
  local arguments = { ... }
  return list.map(tensors, function(tensor) return tensor[method](tensor, list.unpack(arguments)) end)
end

local function suffixes(self, depth)
  local suffix = ("_l%d"):format(depth - 1)
  return { suffix, self.bidirectional and suffix .. "_reverse" or nil }
end

---@return glnn.Tensor outputs
---@return glnn.Tensor[] states # each (layers x directions) x batch x size
local function run_stack(self, kind, x, states)
  local hidden, cells, count = {}, {}, self.num_layers * #suffixes(self, 1)
  for _, state in ipairs(states) do
    if state:dim() ~= 3 or state:size(1) ~= count then
      errors.raise("%s: a state needs a place for each of %d layers and directions, and the input's rank", kind, count)
    end
  end
  for depth = 1, self.num_layers do
    local directions = list.map(suffixes(self, depth), function(suffix)
      local place = #hidden + 1
      local outputs, last, cell = run(self, kind, suffix, x, each("select", states, 1, place))
      hidden[place] = last
      cells[place] = cell
      return outputs
    end)
    x = slicing.concat(directions, 3)
    if depth < self.num_layers then x = training.dropout(self, x, self.dropout) end
  end
  return x, { slicing.stack(hidden), cells[1] and slicing.stack(cells) }
end

local function define_sequence(kind, before_bias, last)
  local function forward(self, x, state)
    local shape, states = class.value(x, kind).shape, given_states(kind, state)
    if #shape == 2 then
      x, states = run_stack(self, kind, x:unsqueeze(2), each("unsqueeze", states, 2))
      x, states = x:squeeze(2), each("squeeze", states, 2)
    elseif #shape == 3 then
      x, states = run_stack(self, kind, self.batch_first and x:transpose(1, 2) or x, states)
      x = self.batch_first and x:transpose(1, 2) or x
    else
      errors.raise("%s: expected a sequence of 2 or 3 axes, got %s", kind, shapes.format(shape))
    end
    return x, kind == "LSTM" and states or states[1]
  end

  local function build(self, add, settings)
    check.choice(kind .. ": nonlinearity", self.nonlinearity or "tanh", { "tanh", "relu" })
    check.whole(kind .. ": proj_size", self.proj_size or 0, 0)
    local inputs = self.input_size
    for depth = 1, check.whole(kind .. ": num_layers", self.num_layers, 1) do
      local outputs = 0
      for _, suffix in ipairs(suffixes(self, depth)) do
        outputs = outputs + add_weights(self, add, settings, kind, suffix, inputs)
      end
      inputs = outputs
    end
  end

  local first = { "input_size", "hidden_size", { "num_layers", 1 }, before_bias }
  local rest = { { "bias", true }, { "batch_first", false }, { "dropout", 0 }, { "bidirectional", false }, last }
  return builtin.define(kind, list.join(first, rest), forward, build)
end

local function define_cell(kind)
  local function forward(self, x, state)
    local states, is_single = given_states(kind, state), #class.value(x, kind .. "Cell").shape == 1
    local step = x:unsqueeze(is_single and { 1, 2 } or 1)
    states = { select(2, run(self, kind, "", step, is_single and each("unsqueeze", states, 1) or states)) }
    return list.unpack(each("squeeze", states, is_single and 1 or {}))
  end
  local function build(self, add, settings) add_weights(self, add, settings, kind, "", self.input_size) end
  return builtin.define(kind .. "Cell", { "input_size", "hidden_size", { "bias", true } }, forward, build)
end

---Runs long short-term memory over a sequence: `outputs, state = layer(x, state)`, with a state of `{ hidden, cell }`.
---@type glnn.FromWeights
---| fun(input_size: integer, hidden_size: integer, options?: glnn.RecurrentOptions): glnn.Module
layers.LSTM = define_sequence("LSTM", nil, { "proj_size", 0 })

---Runs gated recurrent units over a sequence: `outputs, hidden = layer(x, hidden)`.
---@type glnn.FromWeights
---| fun(input_size: integer, hidden_size: integer, options?: glnn.RecurrentOptions): glnn.Module
layers.GRU = define_sequence "GRU"

---Runs a plain recurrent layer over a sequence: `outputs, hidden = layer(x, hidden)`.
---@type glnn.FromWeights
---| fun(input_size: integer, hidden_size: integer, options?: glnn.RecurrentOptions): glnn.Module
layers.RNN = define_sequence("RNN", { "nonlinearity", "tanh" })

---Takes one step of an LSTM: `hidden, cell = layer(x, { hidden, cell })`.
---@type glnn.FromWeights
---| fun(input_size: integer, hidden_size: integer, options?: { bias: boolean? }): glnn.Module
layers.LSTMCell = define_cell "LSTM"

---Takes one step of a GRU: `hidden = layer(x, hidden)`.
---@type glnn.FromWeights
---| fun(input_size: integer, hidden_size: integer, options?: { bias: boolean? }): glnn.Module
layers.GRUCell = define_cell "GRU"

return layers
