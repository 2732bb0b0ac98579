-- Computes a constant from the arrays that it depends on, holding each step only as long as it is needed.
local array = require "glnn.array"
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local memory_limit = require "glnn.compile.memory_limit"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"
local views = require "glnn.kernels.views"

---An array seen through strides. Weights are permuted and reshaped several times, but copied once.
---@class glnn.Strided
---@field array glnn.Array
---@field view glnn.View

---@param host glnn.Array
---@return glnn.Strided
local function whole(host) return { array = host, view = views.whole(nil, host.shape) } end

---@param strided glnn.Strided
---@return glnn.Array
local function in_order(strided)
  local host, view = strided.array, strided.view
  if views.is_dense(view) and shapes.count(view.shape) == shapes.count(host.shape) then
    return list.equal(view.shape, host.shape) and host or array.reshape(host, view.shape)
  end
  return array.view(host, view.shape, view.strides, view.offset)
end

---@param root glnn.Value
---@param context glnn.Context
---@param on_device fun(context: glnn.Context, value: glnn.Value, arrays: glnn.Array[]): glnn.Array
---@return glnn.Array
return function(root, context, on_device)
  if root.array then return root.array end
  local order, uses = graph.order({ root }, function(value) return not value.array end)
  memory_limit.check_folding(context, order, uses)
  local known = {}

  local function array_of(value)
    if value.array then return value.array end
    known[value] = whole(in_order(known[value]))
    return known[value].array
  end

  local function compute(value)
    local operator, first = value.operator, value.inputs[1]
    local source = operator.restride and (known[first] or whole(first.array))
    local view = source and operator.restride(source.view, value)
    if view then
      -- A part is copied now, or it would keep all of its source alive.
      local is_part = shapes.count(view.shape) < shapes.count(source.array.shape)
      local strided = { array = source.array, view = view }
      return is_part and whole(in_order(strided)) or strided
    end
    local arrays = list.map(value.inputs, array_of)
    return whole(operator.fold and operator.fold(value, list.unpack(arrays)) or on_device(context, value, arrays))
  end

  for _, value in ipairs(order) do
    known[value] = compute(value)
    if shapes.count(value.shape) <= ops.SMALL then value.array = array_of(value) end
    for _, input in ipairs(value.inputs) do
      uses[input] = uses[input] - 1
      if uses[input] == 0 then known[input] = nil end
    end
  end
  return array_of(root)
end
