-- How tensors print: aligned columns, abbreviated when large, above a line with the shape and dtype.
local array = require "glnn.array"
local ascii = require "glnn.base.ascii"
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local GAP = "..."

---An axis longer than its limit shows only this many places at each end.
local EDGE = 3
local MOST_PAGES, MOST_ROWS, MOST_COLUMNS = 6, 16, 10

---A list up to this long prints whole, over several lines.
local LONGEST_LIST = 100

---@param size integer
---@param limit integer
---@return integer[] # from 0
local function shown_places(size, limit)
  if size <= limit then return list.range(0, size - 1) end
  return list.join(list.range(0, EDGE - 1), list.range(size - EDGE, size - 1))
end

---One format for all the numbers, so that their points line up.
---@param numbers number[]
---@return string
local function float_format(numbers)
  local sizes = list.filter(list.map(numbers, math.abs), function(size) return size > 0 and size < math.huge end)
  local largest = math.max(0, list.unpack(sizes))
  if largest >= 1e8 then return "%.4e" end
  if list.all(sizes, function(size) return size % 1 == 0 end) then return "%.0f" end
  return math.min(list.unpack(sizes)) < 1e-4 and "%.4e" or "%.4f"
end

---@param host glnn.Array
---@return string[] # of one width
local function cells_of(host)
  local numbers = array.to_list(host)
  local format, width = dtypes.is_float(host.dtype) and float_format(numbers) or "%.0f", 0
  local texts = list.map(numbers, function(number)
    local text = number ~= number and "nan"
      or type(number) == "boolean" and tostring(number)
      or ascii.decimal(format, number)
    width = math.max(width, #text)
    return text
  end)
  return list.map(texts, function(text) return (" "):rep(width - #text) .. text end)
end

---@param items string[]
---@param size integer # of the axis that they come from
---@param separator string
---@return string
local function join(items, size, separator)
  if #items < size then table.insert(items, EDGE + 1, GAP) end
  return table.concat(items, separator)
end

---Such as "(2,1,.,.) =".
---@param page integer # from 0
---@param shape integer[]
---@return string
local function page_title(page, shape)
  local leading = list.slice(shape, 1, #shape - 2)
  local indices = list.map(
    shapes.strides(leading),
    function(stride, axis) return ("%d"):format(math.floor(page / stride) % leading[axis] + 1) end
  )
  return ("(%s,.,.) =\n"):format(table.concat(indices, ","))
end

---@param host glnn.Array
---@return string
local function format_list(host)
  local cells, lines = cells_of(host), {}
  for first = 1, #cells, MOST_COLUMNS do
    lines[#lines + 1] = table.concat(cells, "  ", first, math.min(first + MOST_COLUMNS - 1, #cells))
  end
  return table.concat(lines, "\n")
end

---@param host glnn.Array
---@return string
local function format_pages(host)
  local shape = shapes.lift(host.shape, 2)
  local sizes, places = { shapes.count(shape, 1, #shape - 2), shape[#shape - 1], shape[#shape] }, {}
  local shown = array.reshape(host, sizes)
  for axis, limit in ipairs { MOST_PAGES, sizes[1] > 1 and 2 * EDGE + 1 or MOST_ROWS, MOST_COLUMNS } do
    places[axis] = shown_places(sizes[axis], limit)
    shown = array.take(shown, array.from_list(places[axis], { #places[axis] }, "int32"), axis)
  end

  local cells, used = cells_of(shown), 0
  local function next_row()
    used = used + #places[3]
    return join(list.slice(cells, used - #places[3] + 1, used), sizes[3], "  ")
  end
  local pages = list.map(
    places[1],
    function(page)
      return (#shape > 2 and page_title(page, shape) or "") .. join(list.map(places[2], next_row), sizes[2], "\n")
    end
  )
  return join(pages, sizes[1], "\n\n")
end

---@param tensor glnn.Tensor
---@return string
function class.metatable.__tostring(tensor)
  local value = assert(class.unwrap(tensor))
  local state = value.scope and ", placeholder" or not pcall(class.value, tensor) and ", closed" or ""
  local summary = ("[glnn.Tensor %s %s%s]"):format(shapes.format(value.shape), value.dtype, state)
  local count = shapes.count(value.shape)
  if state ~= "" or count == 0 then return summary end
  local format = #value.shape < 2 and count <= LONGEST_LIST and format_list or format_pages
  return format(tracing.read(tensor, "tostring")) .. "\n" .. summary
end

function class.metatable.__concat(a, b)
  if type(a) ~= "string" and type(b) ~= "string" then
    errors.raise(".. joins a tensor to a string; use glnn.concat to join tensors")
  end
  return tostring(a) .. tostring(b)
end
