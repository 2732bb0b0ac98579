-- An ONNX, TFLite or .glnn file as a task's option `weights` asks for it, to load or to pack.
local array = require "glnn.array"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local formats = require "glnn.formats"
local identify = require "glnn.base.identify"
local import = require "glnn.import"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local saving = require "glnn.saved"

local exports = {}

---Weights that share a scale, as in Q8_0.
local BLOCK = 32

---@param node glnn.SourceNode
---@return string? name # of its matrix of weights, or its table
---@return integer? axis # from 0: the one that is summed over, or that a row runs along
local function matrix_of(node)
  if node.operator == "MatMul" then return node.inputs[2], 0 end
  if node.operator == "Gemm" then return node.inputs[2], node.attributes.transB or 0 end
  if node.operator == "Gather" and (node.attributes.axis or 0) == 0 then return node.inputs[1], 1 end
end

---@param matrix glnn.Array
---@param axis integer # from 0
---@return glnn.Array codes
---@return glnn.Array scales
local function quantize(matrix, axis)
  local function number(value) return array.from_list({ value }, {}, "float32") end
  local scales_shape = list.with(matrix.shape, axis + 1, math.floor(matrix.shape[axis + 1] / BLOCK))
  local blocked_shape = list.slice(scales_shape)
  table.insert(blocked_shape, axis + 2, BLOCK)
  local blocks = array.reshape(matrix, blocked_shape)
  local largest = array.reduce("max", array.map("abs", "float32", blocks), axis + 2)
  local scales = array.map("div", "float32", array.map("maximum", "float32", largest, number(1e-30)), number(127))
  local steps = array.map("div", "float32", blocks, array.reshape(scales, list.with(blocked_shape, axis + 2, 1)))
  return array.reshape(array.map("round", "int8", steps), matrix.shape), array.reshape(scales, scales_shape)
end

---Replaces each matrix of floats with bytes and a DequantizeLinear, which the compiler keeps packed.
---@param graph glnn.SourceGraph
local function quantize_matrices(graph)
  local added = {}
  for _, node in ipairs(graph.nodes) do
    jobs.checkpoint()
    local name, axis = matrix_of(node)
    local matrix = name and graph.constants[name]
    if
      name
      and axis
      and matrix
      and matrix.dtype == "float32"
      and #matrix.shape == 2
      and matrix.shape[axis + 1] % BLOCK == 0
    then
      local codes, scales = name .. " (codes)", name .. " (scales)"
      local constants = graph.constants --[[@as table<string, glnn.Array>]]
      constants[codes], constants[scales] = quantize(matrix, axis)
      constants[name] = nil
      table.insert(added, {
        operator = "DequantizeLinear",
        domain = "",
        name = name,
        inputs = { codes, scales },
        outputs = { name },
        attributes = { axis = axis, block_size = BLOCK },
      })
    end
  end
  graph.nodes = list.join(added, graph.nodes)
end

---An ONNX file becomes a .glnn one, which also holds its external data.
---@param path string
---@param weights "stored"|"q8"|"q4"
---@return string name
---@return string bytes
function exports.prepare(path, weights)
  local bytes = files.read(path)
  local format = errors.loading(path, identify.model, bytes)
  if weights == "q4" or weights == "q8" and format ~= "onnx" then
    errors.unsupported("weights %s for '%s': safetensors take q8 and q4, and ONNX takes q8", weights, path)
  end
  if format ~= "onnx" then return "model." .. format, bytes end
  local source = errors.loading(path, formats.onnx, bytes)
  local definition = errors.loading(path, import.define, source, {}, path)
  if weights == "q8" then quantize_matrices(source.graph) end
  local engine = { definition = definition } ---@type any # a file's model is saved without a device
  return "model.glnn", saving.encode(engine, source, {})
end

return exports
