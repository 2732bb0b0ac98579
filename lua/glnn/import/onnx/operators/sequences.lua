-- Operators on sequences and optionals.
local arguments = require "glnn.import.onnx.arguments"
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local schema = require "glnn.import.onnx.schema"
local sequences = require "glnn.import.onnx.sequences"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"

local items_of = sequences.items

---@type table<string, glnn.OnnxEntry>
local onnx = {}

local MOST_ITEMS = 2 ^ 16

local function always() return true end

---An entry whose result is a sequence, of the items that `build` lists.
---@param entry glnn.OnnxEntry
---@return glnn.OnnxEntry
local function maker(entry)
  local build = entry.build
  entry.gives_sequence = always
  function entry.build(...) return { { items = build(...) } } end
  return entry
end

---A place from 1, given one that counts from 0 or from the end.
local function place(position, count, most)
  local index = check.whole("the position", position:item())
  if index < -count or index >= most then errors.raise("position %d is outside a sequence of %d", index, count) end
  return index < 0 and index + count + 1 or index + 1
end

onnx.SequenceEmpty =
  maker { inputs = 0, attributes = { dtype = schema.optional "dtype" }, build = function() return {} end }

onnx.SequenceConstruct = maker { optional = math.huge, build = function(_, ...) return { ... } end }

onnx.SequenceInsert = maker {
  inputs = 2,
  optional = 1,
  build = function(_, sequence, x, position)
    local items = list.slice(items_of(sequence))
    table.insert(items, position and place(position, #items, #items + 1) or #items + 1, x)
    return items
  end,
}

onnx.SequenceErase = maker {
  optional = 1,
  build = function(_, sequence, position)
    local items = list.slice(items_of(sequence))
    table.remove(items, position and place(position, #items, #items) or #items)
    return items
  end,
}

onnx.SplitToSequence = maker {
  optional = 1,
  attributes = { axis = 0, keepdims = 1 },
  build = function(attributes, x, split)
    local axis = arguments.axis(attributes.axis, x:dim())
    if split and split:dim() > 0 then return x:split(arguments.sizes(split), axis) end
    local size = check.whole("the size of a part", arguments.number(split) or 1, 1)
    shapes.check_count("items of a sequence", x:size(axis) / size, MOST_ITEMS)
    return (split or attributes.keepdims ~= 0) and x:split(size, axis) or x:unbind(axis)
  end,
}

onnx.SequenceAt = {
  inputs = 2,
  build = function(_, sequence, position)
    local items = items_of(sequence)
    return items[place(position, #items, #items)]
  end,
}

onnx.SequenceLength = { build = function(_, sequence) return create.numbers({ #items_of(sequence) }, "int64", {}) end }

onnx.ConcatFromSequence = {
  attributes = { axis = schema.required "number", new_axis = schema.one_of(0, 1) },
  build = function(attributes, sequence)
    local items = items_of(sequence)
    if #items == 0 then errors.raise "the sequence is empty" end
    local join = attributes.new_axis == 1 and slicing.stack or slicing.concat
    return join(items, arguments.axis(attributes.axis, items[1]:dim() + attributes.new_axis))
  end,
}

onnx.SequenceMap = {
  optional = math.huge,
  outputs = math.huge,
  attributes = { body = schema.required "graph" },
  gives_sequence = always,
  build = function(attributes, first, ...)
    local results = list.map(attributes.body.outputs, function() return { items = {} } end)
    for index in ipairs(items_of(first)) do
      local function item(input)
        if not sequences.is(input) then return input end
        return input.items[index] or errors.raise "the sequences differ in length"
      end
      for output, x in ipairs(attributes.body:run(list.map({ first, ... }, item))) do
        results[output].items[index] = x
      end
    end
    return results
  end,
}

local function is_optional(value) return sequences.is(value) and value.is_optional end

onnx.Optional = {
  inputs = 0,
  optional = 1,
  attributes = { type = false },
  gives_sequence = always,
  build = function(_, x) return { { items = { x }, is_optional = true } } end,
}

onnx.OptionalHasElement = {
  inputs = 0,
  optional = 1,
  build = function(_, x)
    local is_empty = not x or is_optional(x) and #items_of(x) == 0
    return create.numbers({ not is_empty }, "bool", {})
  end,
}

onnx.OptionalGetElement = {
  build = function(_, x)
    local element = x
    if is_optional(x) then element = items_of(x)[1] or errors.raise "the optional is empty" end
    return sequences.is(element) and errors.unsupported "optional that holds a sequence" or element
  end,
}

return onnx
