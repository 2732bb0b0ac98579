-- Chooses sizes for a composed model's open dimensions, and keeps those that its function accepts.
local list = require "glnn.base.list"
local recording = require "glnn.saved.recording"

local probing = {}

---Every small remainder, sizes beside powers of two, and the multiples that networks with strides insist on.
local SIZES = { 1, 2, 3, 4, 5, 6, 7, 8, 13, 31, 48, 64, 65, 96, 127, 160, 210, 224, 255, 256, 384, 1023, 1024, 4099 }
local STARTS = { 32, 224, 8, 96, 256, 60, 2, 1 }
local MIXTURES, FEWEST_SIZES = 12, 4

---@alias glnn.Dimension { input: integer, axis: integer }

---@param ports glnn.Port[]
---@return glnn.Dimension[]
local function open_dimensions(ports)
  local dimensions = {}
  for input, port in ipairs(ports) do
    for axis, size in ipairs(port.shape) do
      if size == -1 then dimensions[#dimensions + 1] = { input = input, axis = axis } end
    end
  end
  return dimensions
end

---@param shapes integer[][]
---@param dimensions glnn.Dimension[]
---@param size integer
---@return integer[][]
local function resized(shapes, dimensions, size)
  shapes = list.slice(shapes)
  for _, dimension in ipairs(dimensions) do
    shapes[dimension.input] = list.with(shapes[dimension.input], dimension.axis, size)
  end
  return shapes
end

---The sets that a dimension may have to change with, the smallest first: the function may need them equal.
---@param dimension glnn.Dimension
---@param others glnn.Dimension[]
---@return glnn.Dimension[][]
local function companies(dimension, others)
  local sets = list.map(others, function(other) return { dimension, other } end)
  table.insert(sets, 1, { dimension })
  for first = 1, #others do
    for second = first + 1, #others do
      sets[#sets + 1] = { dimension, others[first], others[second] }
    end
  end
  sets[#sets + 1] =
    list.join({ dimension }, list.filter(others, function(other) return other.axis == dimension.axis end))
  sets[#sets + 1] = list.join({ dimension }, others)
  return sets
end

---@param start integer[][]
---@param dimensions glnn.Dimension[]
---@param try fun(shapes: integer[][]): boolean
---@return glnn.Dimension[][]
local function tied_sets(start, dimensions, try)
  local left, sets = list.slice(dimensions), {}
  local function size_of(dimension) return start[dimension.input][dimension.axis] end
  while #left > 0 do
    local dimension = table.remove(left, 1)
    local size, chosen = size_of(dimension), { dimension }
    for _, set in ipairs(companies(dimension, list.filter(left, function(other) return size_of(other) == size end))) do
      if try(resized(start, set, 2 * size)) then
        chosen = set
        break
      end
    end
    sets[#sets + 1], left = chosen, list.filter(left, function(other) return not list.find(chosen, other) end)
  end
  return sets
end

---@param engine glnn.Engine
---@param ports glnn.Port[]
---@param dimensions glnn.Dimension[]
---@return integer[][][]
local function starting_shapes(engine, ports, dimensions)
  local declared = list.map(ports, function(port) return port.shape end)
  local starts = list.map(STARTS, function(size) return resized(declared, dimensions, size) end)
  local latest = recording.latest_shapes(engine)
  local function is_allowed(shape, input)
    return list.all(shape, function(size, axis) return size == declared[input][axis] or declared[input][axis] == -1 end)
  end
  if latest and list.all(latest, is_allowed) then table.insert(starts, 1, latest) end
  return starts
end

---Traces the function at many sizes: each set of tied dimensions alone, and then all of them together.
---@param engine glnn.Engine
---@param ports glnn.Port[]
---@param accept fun(made: glnn.Recording) # sees each trace that worked, and may raise
---@return string? problem # why there are too few of them
function probing.run(engine, ports, accept)
  local dimensions, start, failure = open_dimensions(ports), nil, nil
  local function try(shapes)
    local succeeded, made = pcall(recording.of, engine, shapes)
    if succeeded then accept(made) end
    failure = failure or not succeeded and tostring(made)
    return succeeded
  end
  for _, shapes in ipairs(starting_shapes(engine, ports, dimensions)) do
    start = start or try(shapes) and shapes
  end
  if not start then return ("the function failed at every size tried (%s)"):format(failure) end

  local sets, accepted = tied_sets(start, dimensions, try), {}
  for index, set in ipairs(sets) do
    accepted[index] = list.filter(SIZES, function(size) return try(resized(start, set, size)) end)
    if #accepted[index] < FEWEST_SIZES then
      return ("the function takes too few sizes on axis %d of '%s'"):format(set[1].axis, ports[set[1].input].name)
    end
  end
  for mixture = 1, #sets > 1 and MIXTURES or 0 do
    local shapes = start
    for index, set in ipairs(sets) do
      shapes = resized(shapes, set, accepted[index][(mixture * (2 * index + 3) + index) % #accepted[index] + 1])
    end
    try(shapes)
  end
end

return probing
