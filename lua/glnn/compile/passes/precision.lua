-- Decides which results of a half-precision model are stored as halves.
local dtypes = require "glnn.base.dtypes"
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local ops = require "glnn.ops"

local precision = {}

local LARGEST_HALF = 65504

---A large number in one of these is a bound that is seldom reached.
local LIMITS = { "clamp", "minimum", "maximum" }

---Their results follow the low bits of a large input, which a half lacks.
local SENSITIVE = { "sin", "cos", "tan", "mod", "fmod", "floor", "ceil", "round", "trunc", "div_floor", "div_trunc" }

---@param value glnn.Value
---@return boolean
local function is_sensitive(value)
  if ops.is(value, "cast") then return not dtypes.is_float(value.dtype) and value.dtype ~= "bool" end
  return list.find(SENSITIVE, value.operator.name) ~= nil
end

---The groups on the way to a sensitive operator, back to and including the nearest product, with what feeds that one.
---@param groups glnn.Group[]
---@return table<glnn.Group, boolean>
local function find_exact(groups)
  local exact, products_left = {}, {} -- for each value on the way, how many products may still be crossed: 1 or 0
  for index = #groups, 1, -1 do
    local group = groups[index]
    local values = list.join({ group.root }, group.members)
    for place = #values, 1, -1 do
      local value = values[place]
      local left = is_sensitive(value) and 1 or products_left[value] or -1
      if value.operator.multiply_adds then left = left - 1 end
      for _, input in ipairs(left >= 0 and value.inputs or {}) do
        if dtypes.is_float(input.dtype) then products_left[input] = math.max(products_left[input] or 0, left) end
      end
    end
    local is_product = group.root and group.root.operator.multiply_adds
    local left = math.max(products_left[group.result] or -1, products_left[group.root or group.result] or -1)
    exact[group] = left >= (is_product and 1 or 0)
  end
  return exact
end

---@param value glnn.Value
---@return glnn.Value? # its input that goes into an exponential
local function exponent_of(value)
  if ops.is(value, "attention") then return value.attributes.masked and value.inputs[4] or nil end
  local is_softmax = ops.is(value, "normalise") and value.attributes.kind == "softmax"
  return (is_softmax or ops.is(value, "exp")) and value.inputs[1] or nil
end

---@param value glnn.Value
---@return boolean
local function is_beyond_halves(value)
  local number = ops.number_of(value)
  return type(number) == "number" and math.abs(number) > LARGEST_HALF
end

---The values that may hold a mask's fill, which is beyond a half's range: those on the way to an exponential, and the
---results of the kernels that take such a number.
---@param groups glnn.Group[]
---@return table<glnn.Value, boolean>
local function find_masked(groups)
  local masked, fills = {}, {}
  for index = #groups, 1, -1 do
    local group = groups[index]
    local values = list.join({ group.root }, group.members)
    for place = #values, 1, -1 do
      local value = values[place]
      local passes_on = masked[value] and (value.operator.glsl or value.operator.restride or ops.is(value, "concat"))
      for _, input in ipairs(passes_on and value.inputs or { exponent_of(value) }) do
        masked[input] = true
      end
      local only_limits = list.find(LIMITS, value.operator.name)
      if not only_limits and list.any(value.inputs, is_beyond_halves) then fills[#fills + 1] = group.result end
    end
  end
  for _, value in ipairs(fills) do
    masked[value] = true
  end
  return masked
end

---Products and pools give halves, and so does whatever only rearranges halves or works on them one by one. Sums stay
---whole, as do their terms and all that follows from them before the next product: that covers the statistics of
---norms and softmax, however they are spelled. So does the result of a kernel that could not report an overflow.
---@param groups glnn.Group[]
---@param keeps fun(group: glnn.Group): boolean
---@return table<glnn.Value, boolean>
local function find_halves(groups, keeps)
  local masked = find_masked(groups)
  local function is_float_input(_, value)
    return not value.operator and dtypes.is_float(value.dtype) and not masked[value]
  end
  local summed, halves = {}, setmetatable({}, { __index = is_float_input })
  for _, group in ipairs(groups) do
    if group.root and ops.is(group.root, "reduce") then summed[group.root.inputs[1]] = true end
  end
  for _, group in ipairs(groups) do
    local root, result = group.root, group.result
    local inside = list.join({ root }, group.members)
    local function is_half(input)
      local stored = graph.is_computed(input) or result.operator.restride
      return stored and halves[input] or input.constant or list.find(inside, input)
    end
    local follows = list.all(inside, function(value) return list.all(value.inputs, is_half) end)
    local narrow = root and root.operator.packed
      or follows and not summed[result] and not (root and ops.is(root, "reduce"))
    local is_safe = group.has_room_for_faults and not masked[result]
    halves[result] = narrow and is_safe and dtypes.is_float(result.dtype) and not keeps(group)
  end
  return halves
end

---@param groups glnn.Group[]
---@param keeps fun(group: glnn.Group): boolean # those that the user keeps in fp32
---@return table<glnn.Value, boolean> halves
---@return table<glnn.Group, boolean> exact # those that the compiler does
function precision.decide(groups, keeps)
  local exact = find_exact(groups)
  return find_halves(groups, function(group) return exact[group] or keeps(group) end), exact
end

return precision
