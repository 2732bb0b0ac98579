-- Between nested lists and a flat list with a shape.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local opaque = require "glnn.sizes.opaque"
local sizes = require "glnn.sizes"

local nested = {}

local MAX_RANK = 12

local function is_open_size(item) return sizes.is_open(item) or opaque.is(item) end

local function infer_shape(data)
  local shape = {}
  while type(data) == "table" and not is_open_size(data) do
    if #shape == MAX_RANK then errors.unsupported("nesting: arrays have at most %d axes", MAX_RANK) end
    shape[#shape + 1] = #data
    data = data[1]
  end
  return shape
end

local function describe(item)
  if type(item) ~= "table" then return check.describe(item) end
  return #item == 0 and next(item) ~= nil and "a table that is not a list" or ("a list of %d"):format(#item)
end

local function refuse(item, path, depth, expected)
  local place = depth == 0 and "the data" or ("item [%s]"):format(table.concat(path, "][", 1, depth))
  return errors.raise("%s must be %s, got %s", place, expected, describe(item))
end

---Lists the values in C order. The first item at each depth sets the shape, and the others must agree.
---@param data any
---@return (number|boolean)[] values
---@return integer[] shape
function nested.flatten(data)
  local shape, values, count, path = infer_shape(data), {}, 0, {}
  local function visit(item, depth)
    local size, kind = shape[depth + 1], type(item)
    if not size then
      if kind ~= "number" and kind ~= "boolean" then
        item = is_open_size(item) and sizes.fix(opaque.unwrap(item)) or refuse(item, path, depth, "a number")
      end
      count = count + 1
      values[count] = item
      return
    end
    if kind == "table" and #item == 0 and next(item) ~= nil then refuse(item, path, depth, "a list") end
    if kind ~= "table" or #item ~= size then
      refuse(item, path, depth, ("a list of %d like the first (the table is ragged)"):format(size))
    end
    for index = 1, size do
      path[depth + 1] = index
      visit(item[index], depth + 1)
    end
  end
  visit(data, 0)
  return values, shape
end

---@param values any[]
---@param shape integer[]
---@return any
function nested.build(values, shape)
  if #shape == 1 then return values end
  local used = 0
  local function build(axis)
    if axis > #shape then
      used = used + 1
      return values[used]
    end
    local items = {}
    for index = 1, shape[axis] do
      items[index] = build(axis + 1)
    end
    return items
  end
  return build(1)
end

return nested
