-- What a model's file holds, found without a device and without compiling.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local identify = require "glnn.base.identify"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"

local saving = lazy.require "glnn.saved"

---@class glnn.Description
---@field format "onnx"|"tflite"|"glnn"
---@field bytes integer # of the file
---@field parameters integer # numbers in its constants
---@field inputs glnn.Port[]
---@field outputs glnn.Port[]
---@field operators { name: string, count: integer }[] # the commonest first, with those inside branches and loops
---@field unsupported string[] # what glnn.load would refuse; a few limits show only once shapes are known
---@field metadata table<string, string>

---@class glnn.Tally
---@field counts table<string, integer>
---@field parameters integer

---@param tally glnn.Tally
---@param operator string
local function count_operator(tally, operator) tally.counts[operator] = (tally.counts[operator] or 0) + 1 end

---@param tally glnn.Tally
---@param graph glnn.SourceGraph
local function count_graph(tally, graph)
  for _, constant in pairs(graph.constants) do
    tally.parameters = tally.parameters + shapes.count(constant.shape)
  end
  for _, node in ipairs(graph.nodes) do
    count_operator(tally, (node.domain or "") == "" and node.operator or node.domain .. "." .. node.operator)
    for _, attribute in pairs(node.attributes) do
      local held = type(attribute) == "table" and attribute or {}
      if held.nodes then count_graph(tally, held) end
      if held.dtype and held.shape then tally.parameters = tally.parameters + shapes.count(held.shape) end
    end
  end
end

---The nodes of a saved graph, and those inside its loops.
---@param nodes glnn.Node[]
---@return glnn.Node[]
local function with_bodies(nodes)
  local all = list.slice(nodes)
  for _, node in ipairs(nodes) do
    if node.body then list.append(all, with_bodies(node.body.nodes)) end
  end
  return all
end

---A saved function's variants share their weights, so the first one speaks for all.
---@param tally glnn.Tally
---@param graph glnn.SavedGraph
local function count_function(tally, graph)
  local counts, previous = {}, nil
  for _, node in ipairs(with_bodies(graph.variants[1] and graph.variants[1].nodes or {})) do
    local attributes = node.attributes
    if node.operator == "constant" then
      previous = graph.arrays[attributes.array] or errors.raise "a value of the graph names no array"
      counts[previous] = counts[previous] or shapes.count(previous.shape)
    else
      count_operator(tally, node.operator)
    end
    -- Encoded weights follow their bytes, and count as the numbers that those stand for.
    if node.operator == "decode" and previous then
      counts[previous] = shapes.count(shapes.check("decode", attributes.shape))
    end
  end
  for _, count in pairs(counts) do
    tally.parameters = tally.parameters + count
  end
end

---@param format string
---@param source glnn.Source
---@param path string
---@return string[]
local function refusals(format, source, path)
  local succeeded, problem = pcall(require("glnn.import." .. format).define, source, format == "onnx" and path or nil)
  local refused = {}
  if succeeded then return refused end
  local reasons = errors.lacking(problem) or errors.rethrow(problem)
  for reason in (reasons .. "; "):gmatch "(.-); " do
    refused[#refused + 1] = reason
  end
  return refused
end

---@param bytes string
---@param path string
---@return glnn.Description
local function describe_bytes(bytes, path)
  local format = identify.model(bytes)
  local definition = format == "glnn" and saving.decode(bytes, {}) or nil
  local source = definition and definition.source ---@type any
  if not definition then source = require("glnn.formats")[format](bytes) end
  local tally = { counts = {}, parameters = 0 }
  if source then
    count_graph(tally, source.graph)
  else
    count_function(tally, assert(definition).graph)
  end
  local operators = list.map(
    list.keys(tally.counts),
    function(name) return { name = name, count = tally.counts[name] } end
  )
  table.sort(operators, function(a, b) return a.count > b.count or a.count == b.count and a.name < b.name end)
  return {
    format = format,
    bytes = #bytes,
    parameters = tally.parameters,
    inputs = (definition or source.graph).inputs,
    outputs = (definition or source.graph).outputs,
    operators = operators,
    unsupported = definition and {} or refusals(format, source, path),
    metadata = (source or definition).metadata or {},
  }
end

---@param path string
---@return glnn.Description
local function describe(path)
  return errors.during(
    ("describing '%s'"):format(path),
    describe_bytes,
    files.read(check.type("describe: the path", path, "string")),
    path
  )
end

return describe
