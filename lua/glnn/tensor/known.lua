-- Values whose elements are known while tracing, as expressions of open sizes: a file's shape arithmetic. They stay
-- `numbers` operators through whatever moves or combines their elements.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local size_formulas = require "glnn.tensor.size_formulas"
local sizes = require "glnn.sizes"

local graph = lazy.require "glnn.compile.graph"
local ops = lazy.require "glnn.ops"

local known = {}

local MOST_ELEMENTS = 64

---@param value glnn.Value
---@return boolean
local function is_small(value)
  local count = shapes.count(value.shape)
  return not sizes.is_open(count) and count <= MOST_ELEMENTS
end

---@param value glnn.Value
---@return any[]?
local function elements_of(value)
  if not is_small(value) then return nil end
  if ops.is(value, "numbers") then return value.attributes.values end
  return value.array and array.to_list(value.array)
end

---Moves the elements as the operator's own fold moves their serial numbers.
---@param value glnn.Value
---@param count integer # of its inputs that hold the elements
---@return any[]?
local function moved(value, count)
  local pool, serials = {}, {}
  for index, input in ipairs(value.inputs) do
    serials[index] = input.array
    if index <= count then
      serials[index] = array.reshape(array.arange(shapes.count(input.shape), #pool + 1, 1, "int32"), input.shape)
      list.append(pool, assert(elements_of(input)))
    end
    if not serials[index] then return nil end
  end
  return list.pick(pool, array.to_list(assert(value.operator.fold(value, list.unpack(serials)))))
end

---@param input glnn.Value
---@param shape integer[]
---@return any[]
local function broadcast(input, shape)
  local expanded = ops.leaf(shape, input.dtype)
  expanded.operator, expanded.inputs = ops.operators.expand, { input }
  return assert(moved(expanded, 1))
end

---@param value glnn.Value
---@return any[]?
local function combined(value)
  local operands = list.map(value.inputs, function(input) return broadcast(input, value.shape) end)
  local results = {}
  for place = 1, shapes.count(value.shape) do
    local column = {}
    for index, operand in ipairs(operands) do
      column[index] = operand[place]
    end
    results[place] = size_formulas.compute(value.operator.name, value.dtype, column)
    if results[place] == nil then return nil end
  end
  return results
end

local COMBINATIONS = { sum = "add", prod = "mul", max = "maximum", min = "minimum" }

---@param value glnn.Value
---@return any[]?
local function reduced(value)
  if shapes.count(value.shape) ~= 1 then return nil end
  local elements = assert(elements_of(value.inputs[1]))
  local total = elements[1]
  for index = 2, #elements do
    total = total
      and size_formulas.compute(COMBINATIONS[value.attributes.kind], value.dtype, { total, elements[index] })
  end
  return total and { total }
end

---@param value glnn.Value
---@return any[]?
local function fold_elements(value)
  local operator = value.operator
  if operator.glsl then return combined(value) end
  if operator.name == "reduce" then return reduced(value) end
  if operator.name == "concat" then return moved(value, #value.inputs) end
  if operator.restride and operator.fold or operator.name == "gather" then return moved(value, 1) end
end

---The same value as a list of sizes, if its inputs are such lists; or else the value itself.
---@param value glnn.Value
---@return glnn.Value
function known.fold(value)
  local has_sizes = list.any(value.inputs, function(input) return ops.is(input, "numbers") end)
  if not has_sizes or not is_small(value) or sizes.any_open(value.attributes) then return value end
  local elements = list.all(value.inputs, elements_of) and fold_elements(value)
  if not elements then return value end
  return ops.record("numbers", {}, { shape = value.shape, dtype = value.dtype, values = elements })
end

---Records a value again from what the trace's small inputs hold. Each new value of such an input may make a new plan,
---so floats count only when they are read directly: what is computed from them is data, and changes at every run.
---@param value glnn.Value
---@param scope glnn.Scope
---@param open boolean # whether sizes stay open
---@return glnn.Value?
local function from_inputs(value, scope, open)
  local order, uses = graph.order { value }
  local function is_input(item) return not item.constant and not item.operator end
  local function is_knowable(item)
    local is_data = is_input(item) and item ~= value and dtypes.is_float(item.dtype)
    -- Where a layer can run on the host instead, that is better than a plan for each size.
    return not is_data
      and (item.constant or not scope.interrupt or sizes.present(shapes.count(item.shape)) <= MOST_ELEMENTS)
  end
  for item in pairs(uses) do
    if not is_knowable(item) or is_input(item) and not scope.read_input then return nil end
  end
  if list.any(order, function(item) return item.operator.live or item.operator.region end) then return nil end

  local replaced = {}
  local function replacement(item)
    replaced[item] = replaced[item] or item.constant and item or scope.read_input(item, open)
    return replaced[item]
  end
  for _, item in ipairs(order) do
    if not list.all(item.inputs, replacement) then return nil end
    local attributes = open and item.attributes or sizes.replace(item.attributes, sizes.fix)
    replaced[item] = known.fold(ops.record(item.operator.name, list.map(item.inputs, replacement), attributes))
  end
  return replacement(value)
end

---A constant with a placeholder's contents, where they follow from sizes and small inputs, which it fixes.
---@param value glnn.Value
---@param scope glnn.Scope
---@return glnn.Value?
function known.as_constant(value, scope) return from_inputs(value, scope, false) end

---A placeholder's elements as sizes, where they can be.
---@param value glnn.Value
---@param scope glnn.Scope
---@return glnn.Size[]?
function known.as_sizes(value, scope)
  local found = ops.is(value, "numbers") and value or from_inputs(value, scope, true)
  local elements = found and elements_of(found)
  return elements and list.slice(sizes.replace(elements, sizes.simplest))
end

return known
