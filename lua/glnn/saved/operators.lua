-- The operators that a saved graph may hold, as docs/file-format.md promises them. The operator set trusts the tensor
-- layer to have checked its inputs and attributes; for a file, these checks stand in its place.
local attention = require "glnn.ops.attention"
local dtypes = require "glnn.base.dtypes"
local encodings = require "glnn.array.encodings"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local schema = require "glnn.saved.schema"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local operators = {}

---@class glnn.SavedOperator
---@field inputs? integer # how many; by default one or more
---@field least_inputs? integer
---@field attributes? fun(rank: integer): table<string, glnn.SchemaRule> # given that of the first input; nil if the
---operator checks its own
---@field fits? fun(attributes: table, ...: glnn.Value): any

---@type table<string, glnn.SavedOperator>
local entries = {}
operators.entries = entries

local many, whole, choice = schema.list, schema.whole, schema.choice
local DTYPE, SIZE, COUNT = choice(list.keys(dtypes.facts)), whole(0), whole(1)
local FINITE = schema.rule("a finite number", function(value) return type(value) == "number" and value - value == 0 end)
local function or_open(rule)
  return function(value) return not sizes.is_open(value) and rule(value) or nil end
end

local function is_float(x) return dtypes.is_float(x.dtype) end
local function is_index_list(x) return #x.shape == 1 and not is_float(x) end
local function last(x) return x.shape[#x.shape] end
local function are_distinct(items)
  return list.all(items, function(item, index) return list.find(items, item) == index end)
end

local ELEMENTWISE = {
  [[abs acos acosh asin asinh atan atanh cast ceil cos cosh erf exp expm1 floor gelu gelu_tanh hardswish isinf isnan
    log log1p log2 logical_not neg relu round rsqrt sigmoid sign silu sin sinh softplus sqrt square tan tanh trunc]],
  [[add atan2 bitwise_and bitwise_left_shift bitwise_or bitwise_right_shift bitwise_xor div div_floor div_trunc elu eq
    fmod ge gt le leaky_relu logical_and logical_or logical_xor lt maximum minimum mod mul ne pow sub]],
  "clamp dequantize where",
}

local function integers_only(attributes, a, b) return not (is_float(attributes) or is_float(a) or is_float(b)) end

for inputs, names in ipairs(ELEMENTWISE) do
  for name in names:gmatch "%S+" do
    local fits = name:find "^bitwise" and integers_only or nil
    entries[name] = { inputs = inputs, attributes = function() return { dtype = DTYPE } end, fits = fits }
  end
end

entries.quantize =
  { inputs = 3, attributes = function() return { dtype = DTYPE, ties = choice { "even", "away" } } end }

entries.reshape = {
  inputs = 1,
  attributes = function() return { shape = many(SIZE) } end,
  fits = function(attributes, x)
    shapes.check_limits("reshape", attributes.shape)
    return sizes.equal(shapes.count(attributes.shape), shapes.count(x.shape))
  end,
}

entries.permute = {
  inputs = 1,
  attributes = function(rank) return { order = many(whole(1, rank), rank) } end,
  fits = function(attributes) return are_distinct(attributes.order) end,
}

entries.expand = {
  inputs = 1,
  attributes = function() return { shape = many(SIZE) } end,
  fits = function(attributes, x)
    local both = shapes.broadcast(x.shape, attributes.shape)
    return both and shapes.equal(both, attributes.shape)
  end,
}

entries.slice = {
  inputs = 1,
  attributes = function(rank)
    return { first = many(whole(-1), rank), step = many(whole(-2 ^ 53, 2 ^ 53), rank), shape = many(SIZE, rank) }
  end,
  fits = function(attributes, x)
    return sizes.equal(shapes.count(attributes.shape), 0)
      or list.all(x.shape, function(size, axis)
        local first = attributes.first[axis]
        local final = first + (attributes.shape[axis] - 1.0) * attributes.step[axis]
        return sizes.fix(attributes.step[axis]) ~= 0
          and sizes.at_most(0, sizes.min(first, final))
          and sizes.less(sizes.max(first, final), size)
      end)
  end,
}

entries.concat = {
  attributes = function(rank) return { axis = whole(1, rank) } end,
  fits = function(attributes, first, ...)
    local function across(x) return list.with(x.shape, attributes.axis, 0) end
    return list.all(
      { ... },
      function(part)
        return part.dtype == first.dtype and #part.shape == #first.shape and shapes.equal(across(part), across(first))
      end
    )
  end,
}

entries.pad = {
  inputs = 2,
  attributes = function(rank) return { before = many(SIZE, rank), after = many(SIZE, rank) } end,
  fits = function(_, x, filler) return #filler.shape == 0 and filler.dtype == x.dtype end,
}

entries.gather = {
  inputs = 2,
  attributes = function(rank) return { axis = whole(1, rank) } end,
  fits = function(attributes, x, indices)
    return is_index_list(indices) and (x.shape[attributes.axis] ~= 0 or indices.shape[1] == 0)
  end,
}

entries.resample = {
  inputs = 2,
  attributes = entries.gather.attributes,
  fits = function(attributes, x, taps)
    local is_table = is_float(taps) and #taps.shape == 3 and last(taps) == 2 and sizes.at_most(taps.shape[2], 60000)
    return is_table and is_float(x) and (x.shape[attributes.axis] ~= 0 or taps.shape[1] == 0)
  end,
}

local REDUCTION = choice { "sum", "prod", "max", "min" }

entries.scatter = {
  inputs = 3,
  attributes = function() return { reduction = schema.optional(REDUCTION) } end,
  fits = function(_, x, indices, updates)
    local rows = #x.shape == 2 and is_index_list(indices) and shapes.equal(updates.shape, { indices.shape[1], last(x) })
    return rows and updates.dtype == x.dtype and dtypes.facts[x.dtype].size >= 4
  end,
}

entries.argsort = {
  inputs = 1,
  attributes = function() return { descending = schema.boolean } end,
  fits = function(_, x) return #x.shape > 0 end,
}

entries.argextreme = {
  inputs = 1,
  attributes = function() return { kind = choice { "max", "min" }, last = schema.boolean } end,
  fits = function(_, x) return #x.shape > 0 and last(x) ~= 0 end,
}

entries.topk = {
  inputs = 1,
  attributes = function() return { count = SIZE, descending = schema.boolean } end,
  fits = function(attributes, x) return #x.shape > 0 and sizes.at_most(attributes.count, last(x)) end,
}

entries.reduce = {
  inputs = 1,
  attributes = function(rank) return { kind = REDUCTION, axes = many(whole(1, rank)) } end,
  fits = function(attributes) return are_distinct(attributes.axes) end,
}

entries.matmul = {
  inputs = 2,
  attributes = function() return {} end,
  fits = function(_, a, b)
    local are_matrices = #a.shape >= 2 and #b.shape >= 2
    return are_matrices and a.dtype == b.dtype and sizes.equal(last(a), b.shape[#b.shape - 1])
  end,
}

---@param rank integer # of a batch of images
local function padding(rank) return { before = many(SIZE, rank - 2), after = many(SIZE, rank - 2) } end

local function window(rank)
  local fields, counts = padding(rank), many(COUNT, rank - 2)
  fields.size, fields.stride, fields.dilation = counts, counts, counts
  return schema.record(fields, true)
end

local function has_window(attributes, x)
  shapes.check_limits("a window", attributes.window.size)
  return #x.shape >= 3 and #x.shape <= 5
end

entries.convolution = {
  inputs = 2,
  attributes = function(rank) return { window = window(rank), groups = COUNT } end,
  fits = function(attributes, x, weights)
    local groups = attributes.groups
    return has_window(attributes, x)
      and #weights.shape == 2
      and weights.dtype == x.dtype
      and last(x) % groups + last(weights) % groups == 0
      and weights.shape[1] == shapes.count(attributes.window.size) * last(x) / groups
  end,
}

entries.pool = {
  inputs = 1,
  attributes = function(rank)
    local counted = schema.optional(schema.record(padding(rank), true))
    return { kind = choice { "max", "argmax", "average" }, window = window(rank), counted = counted }
  end,
  fits = function(attributes, x)
    return has_window(attributes, x) and is_float(x) and (attributes.kind == "average") == (attributes.counted ~= nil)
  end,
}

entries.resample_picture = {
  inputs = 1,
  attributes = function()
    local pair, colour = many(FINITE, 2), many(FINITE, 4)
    local how = { size = many(COUNT, 2), origin = pair, pace = pair, content = many(FINITE, 4) }
    how.mixing, how.border = many(colour, 5), colour
    return { channels = whole(1, 4), how = schema.record(how, true) }
  end,
  fits = function(_, x) return #x.shape == 4 and last(x) <= 4 and shapes.count(x.shape, 2) ~= 0 end,
}

entries.cumsum = { inputs = 1, attributes = entries.gather.attributes }
entries.cumprod = entries.cumsum

entries.extend = {
  inputs = 1,
  attributes = function(rank)
    local mode = choice { "reflect", "replicate", "circular", "symmetric" }
    return { axis = whole(1, rank), before = whole(0, 2 ^ 22), after = whole(0, 2 ^ 22), mode = mode }
  end,
}

entries.adaptive_pool = {
  inputs = 1,
  attributes = function(rank) return { size = many(whole(1, 2 ^ 20), rank - 2), average = schema.boolean } end,
  fits = function(_, x) return #x.shape >= 3 and #x.shape <= 5 end,
}

entries.unpack_frame = {
  inputs = 1,
  attributes = function()
    local lanes, shifts = many(SIZE, 4), many(whole(0, 1), 4)
    local rules = { shape = many(COUNT, 3), starts = lanes, column_strides = lanes, row_strides = lanes }
    rules.column_shifts, rules.row_shifts, rules.mixing = shifts, shifts, many(many(FINITE, 4), 5)
    return rules
  end,
  fits = function(frame, x) return x.dtype == "uint8" and #x.shape == 1 and last(x) > 0 and last(frame) <= 4 end,
}

entries.interpolate, entries.custom_elementwise, entries.custom_kernel = { inputs = 1 }, {}, {}

entries.constant = { inputs = 0, attributes = function() return { array = COUNT } end }

local ELEMENT = schema.rule("a number", function(value) return type(value) == "number" or type(value) == "boolean" end)

entries.numbers = {
  inputs = 0,
  attributes = function() return { shape = many(SIZE), dtype = DTYPE, values = many(or_open(ELEMENT)) } end,
  fits = function(attributes) return #attributes.values == shapes.count(attributes.shape) end,
}

entries.arange = {
  inputs = 0,
  attributes = function() return { shape = many(SIZE), dtype = DTYPE, start = or_open(FINITE), step = FINITE } end,
  -- It is made on the host, so a few bytes of a file may not ask for gigabytes.
  fits = function(attributes)
    shapes.check_limits("arange", attributes.shape)
    return sizes.at_most(shapes.count(attributes.shape), 2 ^ 24)
  end,
}

entries.float_from_bits = {
  inputs = 1,
  attributes = function() return {} end,
  fits = function(_, x) return x.dtype == "int32" end,
}

local ENCODING = choice(list.keys(encodings.named))

entries.decode = {
  inputs = 1,
  attributes = function() return { shape = many(SIZE), encoding = ENCODING } end,
  fits = function(attributes, bytes)
    shapes.check_limits("decode", attributes.shape)
    local encoding = encodings.named[attributes.encoding]
    local size = encodings.stored_size(encoding, shapes.count(attributes.shape))
    local is_whole = bytes.dtype == "uint8" and list.equal(bytes.shape, { size })
    return is_whole and (last(attributes) or 1) % encoding.elements == 0
  end,
}

entries.encode = {
  inputs = 1,
  attributes = function() return { encoding = choice(encodings.WRITABLE) } end,
  fits = function(attributes, x)
    return is_float(x) and (last(x) or 1) % encodings.named[attributes.encoding].elements == 0
  end,
}

entries.attention = {
  attributes = function()
    local rules =
      { scale = FINITE, softcap = schema.optional(FINITE), causal = schema.boolean, masked = schema.boolean }
    rules.window = schema.optional(COUNT)
    rules.first_place = schema.optional(whole(-2 ^ 29, 2 ^ 29))
    return rules
  end,
  fits = function(attributes, ...) return attention.fits(attributes, { ... }) end,
}

entries.sample = {
  inputs = 2,
  attributes = function() return {} end,
  fits = function(_, logits, settings)
    local are_rows = is_float(logits) and #logits.shape == 2 and last(logits) > 0 and last(logits) <= 2 ^ 19
    return are_rows and is_float(settings) and list.equal(settings.shape, { 5 })
  end,
}

entries.state = { inputs = 0, attributes = function() return { state = COUNT } end }

entries.put = {
  inputs = 3,
  attributes = entries.gather.attributes,
  fits = function(attributes, x, part, position)
    local function across(value) return list.with(value.shape, attributes.axis, 0) end
    local is_part = part.dtype == x.dtype and #part.shape == #x.shape and shapes.equal(across(part), across(x))
    return is_part and #position.shape == 0 and position.dtype == "int32"
  end,
}

entries.random = {
  inputs = 1,
  attributes = function() return { kind = choice { "uniform", "normal" }, shape = many(SIZE) } end,
  fits = function(_, key) return key.dtype == "int32" and list.equal(key.shape, { 3 }) end,
}

entries.loop = {
  least_inputs = 0,
  attributes = function() return { count = SIZE, reverse = schema.boolean, carried = SIZE, items = SIZE } end,
  fits = function(attributes, ...) return attributes.carried + attributes.items <= select("#", ...) end,
}

entries.loop_result = { inputs = 1 }

---Refuses a node that its operator could not run.
---@param name string
---@param attributes table
---@param inputs glnn.Value[]
function operators.check(name, attributes, inputs)
  local entry = entries[name]
  if #inputs ~= (entry.inputs or math.max(#inputs, entry.least_inputs or 1)) then
    errors.raise("%s cannot take %d inputs", name, #inputs)
  end
  local rank = inputs[1] and #inputs[1].shape or 0
  local problem = entry.attributes and schema.record(entry.attributes(rank), true)(attributes)
  if problem then errors.raise("%s: attributes%s", name, problem) end
  if entry.fits and not entry.fits(attributes, list.unpack(inputs)) then
    local described = list.map(inputs, function(x) return shapes.format(x.shape) .. " " .. x.dtype end)
    errors.raise("%s: its attributes and its inputs (%s) do not fit together", name, table.concat(described, ", "))
  end
end

return operators
