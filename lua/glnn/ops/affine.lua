-- Recognises a constant of the form (codes - zero point) * scale, however a file spells it and whatever moved it since.
local array = require "glnn.array"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local registry = require "glnn.ops.registry"
local shapes = require "glnn.base.shapes"

local affine = {}

local record = registry.record

---Files spell a dequantization in a few operators, so a longer expression is something else.
local DEEPEST = 24

---The first few elements nearly always show that bytes use more than four bits.
local SAMPLE = 256

---The extremes of the arrays that had to be read whole.
---@type table<glnn.Array, number[]>
local scanned = setmetatable({}, { __mode = "k" })

local WHOLE_AXIS = math.huge

---@param value glnn.Value
---@return string? # nil for an array
local function operator_of(value) return not value.array and value.operator and value.operator.name or nil end

---@param host glnn.Array
---@param count integer # of its first elements
---@return number low
---@return number high
local function extremes(host, count)
  local elements = { dtype = host.dtype, shape = { count }, bytes = host.bytes, offset = host.offset }
  return array.to_list(array.reduce("min", elements, 1))[1], array.to_list(array.reduce("max", elements, 1))[1]
end

---@param value glnn.Value # with an array
---@return number? low
---@return number? high
local function array_range(value)
  local facts, count = dtypes.facts[value.dtype], shapes.count(value.shape)
  if value.dtype == "bool" or facts.float and count > 1 then return nil end
  local low, high = extremes(value.array, math.min(count, SAMPLE))
  if count <= SAMPLE then return low % 1 == 0 and low or nil, high end
  if high - low > 15 then return facts.low, facts.high end
  scanned[value.array] = scanned[value.array] or { extremes(value.array, count) }
  return scanned[value.array][1], scanned[value.array][2]
end

---Bounds on a constant that holds only whole numbers, found without computing it.
---@param value glnn.Value
---@param depth integer
---@return number? low
---@return number? high
local function range(value, depth)
  if value.array then return array_range(value) end
  local name, facts = operator_of(value), dtypes.facts[value.dtype]
  if not name or depth > DEEPEST then return facts.low, facts.high end
  local low, high
  if name == "mod" or name == "bitwise_and" then
    local least, most = range(value.inputs[2], depth + 1)
    if least and least > 0 and not facts.float then
      low = 0
      high = name == "mod" and most - 1 or most
    end
  elseif name == "add" or name == "sub" then
    local a_low, a_high = range(value.inputs[1], depth + 1)
    local b_low, b_high = range(value.inputs[2], depth + 1)
    if a_low and b_low then
      low = name == "add" and a_low + b_low or a_low - b_high
      high = name == "add" and a_high + b_high or a_high - b_low
    end
  elseif name == "cast" or name == "concat" or value.operator.restride then
    low, high = math.huge, -math.huge
    for _, input in ipairs(value.inputs) do
      local least, most = range(input, depth + 1)
      if not least then return facts.low, facts.high end
      low = math.min(low, least)
      high = math.max(high, most)
    end
  end
  local may_wrap = low and facts.low and (low < facts.low or high > facts.high)
  if not low or may_wrap then return facts.low, facts.high end
  return low, high
end

---Its three values have one shape.
---@class glnn.Affine
---@field codes glnn.Value
---@field zero? glnn.Value
---@field scale? glnn.Value

---@param form glnn.Affine
---@param name "add"|"mul"
---@param old? glnn.Value
---@param new glnn.Value
---@return glnn.Value
local function combine(form, name, old, new)
  new = record("expand", { new }, { shape = form.codes.shape })
  return old and record(name, { old, new }, { dtype = name == "mul" and "float32" or "int32" }) or new
end

---@param form? glnn.Affine
---@param zero glnn.Value
---@return glnn.Affine?
local function shifted(form, zero)
  if not form or form.scale or not range(zero, 0) then return nil end
  return { codes = form.codes, zero = combine(form, "add", form.zero, zero) }
end

---@param form? glnn.Affine
---@param scale glnn.Value
---@return glnn.Affine?
local function scaled(form, scale)
  return form and { codes = form.codes, zero = form.zero, scale = combine(form, "mul", form.scale, scale) }
end

---@param value glnn.Value
---@param depth integer
---@return glnn.Affine?
local function parse(value, depth)
  if depth > DEEPEST then return nil end
  local name, is_float = operator_of(value), dtypes.is_float(value.dtype)
  local a, b, c = list.unpack(value.inputs)
  local function operand(input) return list.equal(input.shape, value.shape) and parse(input, depth + 1) or nil end
  local function moved(part) return part and record(assert(name), { part }, value.attributes) end

  local form
  if name == "dequantize" then
    form = scaled(shifted(operand(a), c), b)
  elseif name == "mul" and is_float then
    form = scaled(operand(a), b) or scaled(operand(b), a)
  elseif name == "sub" and not dtypes.facts[value.dtype].low then
    form = shifted(operand(a), b)
  elseif name == "cast" and is_float then
    form = operand(a)
  elseif name and name ~= "expand" and value.operator.restride then
    local inner = parse(a, depth + 1)
    form = inner and { codes = moved(inner.codes), zero = moved(inner.zero), scale = moved(inner.scale) }
  end
  if form or is_float or value.dtype == "bool" then return form end
  return range(value, 0) and { codes = value } or nil
end

---@param a number
---@param b number
---@return number
local function common_run(a, b)
  if a == WHOLE_AXIS or b == WHOLE_AXIS then return math.min(a, b) end
  return b == 0 and a or common_run(b, a % b)
end

local run_length

---A reshape may join several axes into `axis`, and then their runs join too.
---@param value glnn.Value
---@param axis integer
---@return number
local function reshaped_run(value, axis)
  local source = value.inputs[1]
  local runs = list.map(source.shape, function(_, index) return run_length(source, index) end)
  if list.all(runs, function(run) return run == WHOLE_AXIS end) then return WHOLE_AXIS end
  local last = #source.shape
  while last > 0 and shapes.count(source.shape, last + 1) < shapes.count(value.shape, axis + 1) do
    last = last - 1
  end
  if shapes.count(source.shape, last + 1) ~= shapes.count(value.shape, axis + 1) then return 1 end
  local run, joined = 1, 1
  for index = last, 1, -1 do
    local size = source.shape[index]
    if value.shape[axis] % (joined * size) ~= 0 then return run end
    if runs[index] ~= WHOLE_AXIS then return run * common_run(runs[index], size) end
    joined = joined * size
    run = joined
    if joined == value.shape[axis] then return WHOLE_AXIS end
  end
  return run
end

---The length of the aligned runs along an axis within which a value is known not to change.
---@param value glnn.Value
---@param axis integer # less than 1 for an axis that it is broadcast over
---@return number
function run_length(value, axis)
  if axis < 1 or value.shape[axis] == 1 then return WHOLE_AXIS end
  local name, source = operator_of(value), value.inputs[1]
  if name == "reshape" then return reshaped_run(value, axis) end
  if name == "permute" then return run_length(source, value.attributes.order[axis]) end
  if name == "slice" then
    local run = run_length(source, axis)
    local keeps_runs = value.attributes.first[axis] == 0 and value.attributes.step[axis] == 1
    return (keeps_runs or run == WHOLE_AXIS) and run or 1
  end
  if not list.find({ "expand", "cast", "add", "mul" }, name) then return 1 end
  local run = WHOLE_AXIS
  for _, input in ipairs(value.inputs) do
    run = common_run(run, run_length(input, axis - #value.shape + #input.shape))
  end
  return run
end

---@class glnn.AffineMatrix
---@field codes glnn.Value
---@field zeros glnn.Value # rows x blocks
---@field scales glnn.Value # likewise
---@field least integer # of the codes and zero points, which are stored less this
---@field bits integer
---@field block integer # a power of two

---Takes a constant matrix apart, if its codes fit in a byte and blocks of 16 or more in a row share their scale.
---@param value glnn.Value
---@return glnn.AffineMatrix?
function affine.find(value)
  local form = parse(value, 0)
  if not form then return nil end
  local zero = form.zero or combine(form, "add", nil, registry.scalar(0, "int32"))
  local scale = form.scale or combine(form, "mul", nil, registry.scalar(1, "float32"))
  local low, high = range(form.codes, 0)
  local zero_low, zero_high = range(zero, 0)
  if not (low and high and zero_low and zero_high) then return nil end
  local least = math.min(low, zero_low)
  local block = common_run(shapes.MOST_ELEMENTS, common_run(run_length(zero, 2), run_length(scale, 2)))
  if math.max(high, zero_high) - least > 255 or block < 16 then return nil end

  local rows, depth = value.shape[1], value.shape[2]
  local step = math.floor(math.min(block, depth))
  local firsts = { first = { 0, 0 }, step = { 1, step }, shape = { rows, shapes.pieces(depth, step) } }
  return {
    codes = form.codes,
    zeros = record("slice", { zero }, firsts),
    scales = record("slice", { scale }, firsts),
    least = math.floor(least),
    bits = high - least < 16 and 4 or 8,
    block = math.floor(block),
  }
end

return affine
