-- Makes one graph for all sizes of a composed model's open dimensions, from its traces at many of them: whatever
-- differs between the traces becomes a formula, and must be right in every one.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local fitting = require "glnn.saved.fitting"
local formulas = require "glnn.saved.formulas"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local probing = require "glnn.saved.probing"
local recording = require "glnn.saved.recording"
local shapes = require "glnn.base.shapes"

local MOST_LISTED = 64

---@param format string
---@param ... any
local function refuse(format, ...) error({ reason = format:format(...) }) end

---@param made glnn.Recording
---@param count integer # of inputs
---@return string
local function input_shapes(made, count)
  return table.concat(list.map(list.slice(made.values, 1, count), function(x) return shapes.format(x.shape) end), ", ")
end

---@param a glnn.Recording
---@param b glnn.Recording
---@return boolean
local function have_same_structure(a, b)
  local function is_same_node(node, index)
    return node.operator == b.nodes[index].operator and list.equal(node.inputs, b.nodes[index].inputs)
  end
  local function is_same_kind(value, number)
    return value.dtype == b.values[number].dtype and #value.shape == #b.values[number].shape
  end
  return #a.nodes == #b.nodes
    and list.equal(a.results, b.results)
    and list.all(a.nodes, is_same_node)
    and list.all(a.values, is_same_kind)
end

---@param items any[]
---@param name fun(item: any): any
---@return boolean
local function all_same(items, name)
  local first = name(items[1])
  return list.all(items, function(item) return name(item) == first end)
end

local function pluck(items, key)
  return list.map(items, function(item) return item[key] end)
end

---@alias glnn.Fit fun(numbers: number[], exact: boolean): glnn.Formula?

---One piece of data that gives each of the versions.
---@param versions any[] # by probe
---@param fit glnn.Fit
---@param exact boolean
---@return any # nil if there is none
local function merge(versions, fit, exact)
  if all_same(versions, ops.describe) then return versions[1] end
  if not all_same(versions, type) then return nil end
  if type(versions[1]) == "number" then
    local formula = fit(versions, exact)
    return formula and { [formulas.KEY] = formula }
  end
  if type(versions[1]) ~= "table" or not all_same(versions, function(v) return ops.describe(list.keys(v)) end) then
    return nil
  end
  local merged = {}
  for key in pairs(versions[1]) do
    local items = {}
    for probe, version in ipairs(versions) do
      items[probe] = version[key]
    end
    merged[key] = merge(items, fit, exact)
    if merged[key] == nil then return nil end
  end
  return merged
end

---@param host glnn.Array
---@return number[] # the first two elements, where it has them
local function first_two(host)
  return array.to_list(array.convert(array.view(host, { math.min(shapes.count(host.shape), 2) }, { 1 }), "float64"))
end

---The attributes of `arange` for each of the arrays, if they all count in even steps.
---@param arrays glnn.Array[]
---@return table[]?
local function as_ranges(arrays)
  local known_step, ranges = 1, {}
  for probe, host in ipairs(arrays) do
    local start, second = list.unpack(first_two(host))
    ranges[probe] = { shape = host.shape, dtype = host.dtype, start = start or 0, step = second and second - start }
    known_step = ranges[probe].step or known_step
  end
  for probe, range in ipairs(ranges) do
    range.step = range.step or known_step
    local counted = array.arange(shapes.count(range.shape), range.start, range.step, range.dtype)
    if array.bytes(counted) ~= array.bytes(arrays[probe]) then return nil end
  end
  return ranges
end

---A constant that differs between the probes, as the operator that makes it.
---@param arrays glnn.Array[]
---@param fit glnn.Fit
---@return glnn.Node?
local function merge_constant(arrays, fit)
  local first, operator = arrays[1], "numbers"
  local versions
  if all_same(pluck(arrays, "shape"), ops.describe) and shapes.count(first.shape) <= MOST_LISTED then
    versions = list.map(
      arrays,
      function(host) return { shape = host.shape, dtype = host.dtype, values = array.to_list(host) } end
    )
  else
    operator, versions = "arange", as_ranges(arrays)
  end
  local attributes = versions and merge(versions, fit, not dtypes.is_float(first.dtype))
  return attributes and { operator = operator, inputs = {}, attributes = attributes }
end

---A slice of one place is recorded with a step of 1, but may as well have the step of the longer ones.
---@param versions table[]
---@return table[]
local function with_true_steps(versions)
  local steps = list.slice(versions[1].step)
  for _, version in ipairs(versions) do
    steps = list.map(steps, function(step, axis) return version.shape[axis] > 1 and version.step[axis] or step end)
  end
  return list.map(versions, function(version)
    local step = list.map(version.step, function(own, axis) return version.shape[axis] > 1 and own or steps[axis] end)
    return { first = version.first, shape = version.shape, step = step }
  end)
end

---The sizes of these values that vary, each only once.
---@param recordings glnn.Recording[]
---@param numbers integer[]
---@return glnn.Series[]
local function varying_sizes(recordings, numbers)
  local sizes, seen = {}, {}
  for _, number in ipairs(numbers) do
    for axis in ipairs(recordings[1].values[number].shape) do
      local at = list.map(recordings, function(made) return made.values[number].shape[axis] end)
      local key = table.concat(at, " ")
      if not seen[key] and not all_same(at, tonumber) then
        sizes[#sizes + 1], seen[key] = { formula = { "size", number, axis }, at = at }, true
      end
    end
  end
  return sizes
end

---@param recordings glnn.Recording[]
---@param input_count integer
---@return glnn.Node[]
local function merge_nodes(recordings, input_count)
  local found = {}
  return list.map(recordings[1].nodes, function(node, index)
    local number = input_count + index
    local function fit(numbers, exact)
      local key = ops.describe(numbers) .. tostring(exact)
      if not found[key] then
        local earlier = list.map(list.range(1, number - 1), function(back) return number - back end)
        found[key] = fitting.find(numbers, varying_sizes(recordings, list.join(node.inputs, earlier)), exact)
      end
      return found[key]
    end
    if node.operator == "constant" then
      local values = pluck(pluck(recordings, "values"), number)
      return all_same(values, ops.key) and node
        or merge_constant(pluck(values, "array"), fit)
        or refuse("a constant of shape %s differs from one trace to the next", shapes.format(values[1].shape))
    end
    local versions = pluck(pluck(pluck(recordings, "nodes"), index), "attributes")
    local attributes = merge(node.operator == "slice" and with_true_steps(versions) or versions, fit, true)
      or refuse("the attributes of a %s follow the sizes by no simple formula", node.operator)
    return { operator = node.operator, inputs = node.inputs, attributes = attributes, name = node.name }
  end)
end

---@param engine glnn.Engine
---@param ports glnn.Port[]
---@return glnn.SavedGraph
local function generalise(engine, ports)
  local recordings = {}
  local problem = probing.run(engine, ports, function(made)
    recording.check_savable(made)
    recordings[#recordings + 1] = made
    if have_same_structure(recordings[1], made) then return end
    local message = "the function uses other operators for %s than for %s"
    refuse(message, input_shapes(made, #ports), input_shapes(recordings[1], #ports))
  end)
  if problem then refuse("%s", problem) end
  return recording.to_graph(engine.definition, ports, merge_nodes(recordings, #ports), recordings)
end

---@param engine glnn.Engine
---@param ports glnn.Port[] # the inputs, some with open dimensions
---@return glnn.SavedGraph?
---@return string? reason
return function(engine, ports)
  local succeeded, result = pcall(generalise, engine, ports)
  if succeeded then return result end
  local problem = result --[[@as any]]
  return nil, type(problem) == "table" and problem.reason or error(problem, 0)
end
