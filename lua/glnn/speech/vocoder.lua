-- Runs the convolutions that end a voice a window at a time. They hold nearly all of its activations, which then do not
-- grow with a sentence. Windows overlap by all that a sample can depend on, so the sound is that of one whole run.
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local model = require "glnn.model.model"
local task = require "glnn.task"

local vocoder = {}

---About a second and a half of Piper's, of which a fifth is overlap.
local WINDOW_FRAMES = 128

---How much of a run comes before the vocoder.
local FRAMING_SHARE = 0.3

local POINTWISE = { "Add", "Constant", "Div", "LeakyRelu", "Mul", "Tanh", "Unsqueeze" }

---How a tensor follows from the frames.
---@class glnn.Dependence
---@field scale integer # its places for each frame
---@field reach number # the frames on either side that bear on a place

---@param node glnn.SourceNode
---@return glnn.Dependence? # on its own input; nil unless it multiplies the length exactly, and only looks near by
local function dependence_of(node)
  if list.find(POINTWISE, node.operator) then return { scale = 1, reach = 0 } end
  local given = node.attributes
  if #(given.kernel_shape or {}) ~= 1 or #(given.pads or {}) ~= 2 then return nil end
  if given.output_shape or given.output_padding or (given.auto_pad or "NOTSET") ~= "NOTSET" then return nil end
  local stride, span = (given.strides or { 1 })[1], (given.kernel_shape[1] - 1) * (given.dilations or { 1 })[1] + 1
  local padding = math.max(given.pads[1], given.pads[2])
  if span - given.pads[1] - given.pads[2] ~= stride then return nil end
  if node.operator == "ConvTranspose" then return { scale = stride, reach = 1 + padding / stride } end
  return node.operator == "Conv" and stride == 1 and { scale = 1, reach = padding } or nil
end

---The last layers of a model, from a convolution on, that only look near by.
---@param definition glnn.Definition
---@return integer? position
---@return table<glnn.SourceLayer, glnn.Dependence> # of each on its own input
local function local_layers(definition)
  local node_of, own, position = {}, {}, nil
  local is_onnx = definition.source and definition.source.format == "onnx"
  for _, node in ipairs(is_onnx and definition.source.graph.nodes or {}) do
    node_of[node.outputs[1] or ""] = node
  end
  for _, port in ipairs(list.slice(definition.outputs, 2)) do
    node_of[port.name] = nil -- the other outputs must come before
  end
  for index = #definition.layers, 2, -1 do
    local layer = definition.layers[index]
    local node = node_of[layer.writes[1]]
    own[layer] = node and dependence_of(node)
    if not own[layer] then break end
    if layer.operator == "Conv" then position = index end
  end
  return position, own
end

---@class glnn.Vocoder: glnn.Dependence
---@field position integer # of its first layer
---@field frames string # the name of its input

---@param definition glnn.Definition
---@return glnn.Vocoder? # if the model ends in one
local function find(definition)
  local position, own = local_layers(definition)
  if not position then return nil end
  local frames = definition.layers[position].reads[1]
  local found = { [frames] = { scale = 1, reach = 0 } }
  for _, layer in ipairs(list.slice(definition.layers, position)) do
    local name = layer.writes[1]
    for _, read in ipairs(layer.reads) do
      local input = found[read]
      local reach = input and input.reach + own[layer].reach / input.scale
      if reach and reach >= (found[name] or input).reach then
        found[name] = { scale = input.scale * own[layer].scale, reach = reach }
      end
    end
  end
  local sound = found[definition.outputs[1].name]
  if not sound or sound.scale == 1 or sound.reach > WINDOW_FRAMES / 4 then return nil end
  return { position = position, frames = frames, scale = sound.scale, reach = math.ceil(sound.reach) }
end

---@param decoder glnn.Model
---@param inputs table<string, glnn.Tensor>
---@param found glnn.Vocoder
---@return glnn.Tensor # 1 x samples
local function decode(decoder, inputs, found)
  local frames, sounds = inputs[found.frames], {}
  local function is_same_throughout(name)
    local shape = inputs[name].shape
    return name == found.frames or (shape[#shape] or 1) == 1 -- as a speaker's embedding is
  end
  local function run() return decoder:run(inputs)[decoder.outputs[1].name]:reshape(1, -1) end
  if not list.all(list.keys(inputs), is_same_throughout) then return run() end
  local count, done = frames:size(-1), 0
  repeat
    local first = math.max(done - found.reach, 0)
    local last = math.min(first + WINDOW_FRAMES, count)
    local kept = last == count and count or last - found.reach
    inputs[found.frames] = frames:narrow(-1, first + 1, last - first)
    local sound = jobs.part(done / count, kept / count, run)
    table.insert(sounds, sound:narrow(2, (done - first) * found.scale + 1, (kept - done) * found.scale))
    done = kept
  until done == count
  return sounds[2] and glnn.concat(sounds, 2) or sounds[1]
end

---@param voice glnn.Voice
---@param source glnn.TaskSource
---@return fun(inputs: table): table<string, glnn.Tensor> # runs its model, whose first output may lose its shape
function vocoder.windowed(voice, source)
  local whole = voice.model
  local engine = model.execution(whole).engine
  -- The parts would hold a second copy of the weights of a model that is the caller's, or is compiled already.
  local found = not (source.model or engine.known_inputs) and find(engine.definition)
  if not found then
    return function(inputs) return whole:run(inputs) end
  end
  local framer, decoder = model.split(whole, found.position)
  task.own(voice, framer)
  task.own(voice, decoder)
  return function(inputs)
    local outputs, passed = jobs.part(0, FRAMING_SHARE, framer.run, framer, inputs), {}
    for _, port in ipairs(decoder.inputs) do
      passed[port.name] = outputs[port.name]
    end
    outputs[whole.outputs[1].name] = jobs.part(FRAMING_SHARE, 1, decode, decoder, passed, found)
    return outputs
  end
end

return vocoder
