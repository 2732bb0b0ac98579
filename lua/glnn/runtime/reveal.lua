-- Works out a placeholder's contents on the host, where it follows from small inputs that decide shapes.
local dtypes = require "glnn.base.dtypes"
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"

local MOST_ELEMENTS = 64

---Each new value of a revealed input makes a new plan, so floats count only when they are read directly: what is
---computed from them is data, and changes at every run.
---@param value glnn.Value
---@param read fun(input: glnn.Value): glnn.Array
---@return glnn.Value? constant
return function(value, read)
  local order, known = graph.order { value }, {}
  local function is_small(item) return item.constant or shapes.count(item.shape) <= MOST_ELEMENTS end
  local function is_knowable(input)
    return is_small(input) and (input.constant or input.operator or not dtypes.is_float(input.dtype))
  end
  if not is_small(value) or not list.all(order, function(item) return list.all(item.inputs, is_knowable) end) then
    return nil
  end

  local function substitute(item) return item.constant and item or known[item] or ops.constant(read(item)) end
  for _, item in ipairs(order) do
    known[item] = ops.record(item.operator.name, list.map(item.inputs, substitute), item.attributes)
  end
  return substitute(value)
end
