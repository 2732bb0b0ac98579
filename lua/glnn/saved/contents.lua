-- The form of the tree in a model's .glnn file. A checksum says nothing about who wrote a file, so what the readers
-- of ONNX and TFLite guarantee to the importers is checked here again.
local core = require "glnn.core"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local schema = require "glnn.ops.schema"
local shapes = require "glnn.base.shapes"

local many, map, optional, record, text = schema.list, schema.map, schema.optional, schema.record, schema.string

local NAMES, DTYPE = many(text), schema.choice(list.keys(dtypes.facts))

---@param least integer
---@return glnn.SchemaRule
local function shape(least)
  local sizes = many(schema.whole(least))
  return function(value) return sizes(value) or #value > shapes.MOST_AXES and " has too many axes" or nil end
end

local ARRAY_FIELDS =
  record { dtype = text, shape = shape(0), bytes = optional(text), offset = optional(schema.whole(0)) }

---An array of a dtype that glnn lacks, or whose bytes stayed in another file, is refused only if something uses it.
---@type glnn.SchemaRule
local function any_array(value)
  local problem = ARRAY_FIELDS(value)
  if problem or not dtypes.facts[value.dtype] or value.external then return problem end
  return not pcall(core.array.byte_size, value) and " has fewer bytes than its shape needs" or nil
end

local PER_TENSOR = record { scale = schema.number, zero_point = schema.number }
local PER_CHANNEL = record {
  scale = many(schema.number),
  zero_point = many(schema.number),
  axis = schema.whole(1, shapes.MOST_AXES),
}

local QUANTIZATION = optional(
  function(value) return (type(value) == "table" and value.axis ~= nil and PER_CHANNEL or PER_TENSOR)(value) end
)

local SOURCE_PORT = record {
  name = text,
  tensor = optional(text),
  dtype = optional(text),
  shape = optional(shape(-1)),
  dimension_names = optional(NAMES),
  stored_shape = optional(shape(-1)),
  quantization = QUANTIZATION,
  labels = optional(NAMES),
  role = optional(text),
  least_score = optional(schema.number),
  activation = optional(text),
  unapplied = optional(text),
  mean = optional(many(schema.number)),
  std = optional(many(schema.number)),
}

---@type glnn.SchemaRule
local source_graph

---@type glnn.SchemaRule
local function attribute(value)
  if type(value) ~= "table" then return nil end
  if value.nodes ~= nil then return source_graph(value) end
  if value.dtype ~= nil then return any_array(value) end
  return (value.reference ~= nil and record { reference = text } or many(attribute))(value)
end

local SOURCE_NODES = many(record {
  operator = text,
  domain = optional(text),
  name = text,
  inputs = NAMES,
  outputs = NAMES,
  attributes = map(attribute),
  intermediates = optional(NAMES),
  custom_options = optional(text),
})

local SOURCE_TENSOR = record {
  dtype = text,
  shape = shape(-1),
  quantization = QUANTIZATION,
  blocks = optional(record { scales = text, zero_points = optional(text), size = schema.whole(1) }),
}

source_graph = record {
  inputs = many(SOURCE_PORT),
  outputs = many(SOURCE_PORT),
  constants = map(any_array),
  nodes = SOURCE_NODES,
  tensors = optional(map(SOURCE_TENSOR)),
}

local OPSETS = map(schema.number)

local SIGNATURE_GRAPH = record { subgraph = schema.whole(0), inputs = map(text), outputs = map(text) }

---@type glnn.SchemaRule
local function signature(value)
  local is_pending = type(value) == "table" and value.subgraph ~= nil
  return record { name = text }(value) or is_pending and SIGNATURE_GRAPH(value) or nil
end

local SOURCE = record {
  format = schema.choice { "onnx", "tflite" },
  graph = source_graph,
  subgraphs = optional(many(source_graph)),
  signatures = optional(many(signature)),
  opsets = optional(OPSETS),
  functions = optional(many(record {
    name = text,
    domain = text,
    opsets = OPSETS,
    inputs = NAMES,
    outputs = NAMES,
    attributes = map(attribute),
    nodes = SOURCE_NODES,
  })),
}

local ONNX_NODES = many(record { domain = text })

local TFLITE_NODES = many(record { attributes = record { padding = optional(text), mode = optional(text) } })

---@type glnn.SchemaRule
local function tflite_graph(graph)
  local constants = {}
  for name, tensor in pairs(graph.tensors or {}) do
    constants[name] = optional(record { dtype = schema.choice { tensor.dtype } })
  end
  local inputs = many(record { dtype = text })
  return record { tensors = schema.table, constants = record(constants), nodes = TFLITE_NODES, inputs = inputs }(graph)
end

---What only one format's reader guarantees, once the rest is known to be right.
local FORMATS = {
  onnx = record {
    opsets = OPSETS,
    graph = record { nodes = ONNX_NODES },
    functions = optional(many(record { nodes = ONNX_NODES })),
  },
  tflite = record { graph = tflite_graph, subgraphs = optional(many(tflite_graph)) },
}

local PORTS, VALUES = many(record({ name = text, dtype = DTYPE, shape = shape(-1) }, true)), many(schema.whole(1))
local USABLE = record({ dtype = DTYPE, shape = shape(0), bytes = text, offset = optional(schema.whole(0)) }, true)

---@type glnn.SchemaRule
local nodes

nodes = many(record {
  operator = text,
  inputs = VALUES,
  attributes = schema.table,
  name = optional(text),
  body = optional(record { nodes = function(value) return nodes(value) end, results = VALUES }),
})

local VARIANT = record {
  conditions = many(many(function() end, 3)),
  nodes = nodes,
  results = VALUES,
  writes = many(record { state = schema.whole(1), value = schema.whole(1) }),
  rows = optional(schema.whole(1)),
}

local STATE = record {
  name = optional(text),
  shape = shape(0),
  dtype = DTYPE,
  initial = optional(schema.whole(1)),
  stream = optional(record { seed = optional(schema.number) }),
}

local GRAPH = record {
  inputs = PORTS,
  outputs = many(record({ name = text, dtype = DTYPE, shape = optional(shape(-1)) }, true)),
  arrays = many(function(value) return USABLE(value) or any_array(value) end),
  states = many(STATE),
  variants = many(VARIANT),
}

local FIELDS = record {
  metadata = map(text),
  files = map(text),
  source = optional(function(source) return SOURCE(source) or FORMATS[source.format](source) end),
  graph = optional(GRAPH),
  device = optional(
    record { driver = text, programs = many(record { source = text, binary = text }), tuning = optional(map(text)) }
  ),
}

---@type glnn.SchemaRule
return function(tree)
  return FIELDS(tree) or (tree.source == nil) == (tree.graph == nil) and " must have either a source or a graph" or nil
end
