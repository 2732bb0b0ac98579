-- Runs one operator now, through a plan in which every size and every scalar is a symbol. So a new shape, index or
-- number finds a plan that holds for it, and compiles nothing.
local BoundedCache = require "glnn.base.bounded_cache"
local Instance = require "glnn.compile.instance"
local Stepper = require "glnn.compile.stepper"
local Symbols = require "glnn.sizes.symbols"
local array = require "glnn.array"
local arrays = require "glnn.device.arrays"
local bounds = require "glnn.device.bounds"
local caches = require "glnn.device.caches"
local dtypes = require "glnn.base.dtypes"
local fold = require "glnn.compile.fold"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local plan = require "glnn.compile.plan"
local tables = require "glnn.ops.tables"
local verdicts = require "glnn.device.verdicts"
local weights = require "glnn.compile.weights"

local eager = {}

---Past this many the cache starts again.
local MOST_PLANS = 512

---In a job, an operator with more work than this is cut to the budget. It takes llvmpipe about a millisecond.
local MOST_WORK_AT_ONCE = 2 ^ 19

---@class glnn.EagerPlan
---@field symbols glnn.Symbols
---@field plan glnn.Plan
---@field numbers number[] # of its latest call
---@field values glnn.SizeValues

---@type fun(context: glnn.Context): glnn.BoundedCache # of lists of eager plans
local plans_of = caches.define(function() return BoundedCache.new(MOST_PLANS) end)

---A call's operand: an array on the device, or the one number of a scalar.
---@alias glnn.EagerOperand glnn.DeviceArray|{ shape: integer[], dtype: glnn.Dtype, number: number }

---@param operator glnn.Operator
---@param operands glnn.EagerOperand[]
---@param attributes table
---@return string key # of all that a plan needs to be the same
---@return number[] numbers # the rest, in the order that `trace` takes them
local function signature(operator, operands, attributes)
  local texts, numbers, fixed = { operator.name }, {}, operator.sized and list.copy(attributes) or attributes
  for _, operand in ipairs(operands) do
    texts[#texts + 1] = operand.dtype .. (operand.buffer and #operand.shape or "")
    list.append(numbers, operand.buffer and operand.shape or { operand.number })
  end
  for _, name in ipairs(operator.sized or {}) do
    fixed[name] = #attributes[name]
    list.append(numbers, attributes[name])
  end
  return table.concat(texts, " ") .. ops.describe(fixed), numbers
end

---@param symbols glnn.Symbols
---@param operator glnn.Operator
---@param operands glnn.EagerOperand[]
---@param attributes table
---@return glnn.Graph
local function trace(symbols, operator, operands, attributes)
  local function open(numbers)
    return list.map(numbers, function(number) return symbols:add(number, true) end)
  end
  local placeholders = {}
  local inputs = list.map(operands, function(operand)
    if not operand.buffer then return tables.scalar(symbols:add_scalar(operand.number), operand.dtype) end
    placeholders[#placeholders + 1] = ops.leaf(open(operand.shape), operand.dtype)
    return placeholders[#placeholders]
  end)
  attributes = list.copy(attributes)
  for _, name in ipairs(operator.sized or {}) do
    attributes[name] = open(attributes[name])
  end
  return { symbols = symbols, inputs = placeholders, outputs = { ops.record(operator.name, inputs, attributes) } }
end

---@param context glnn.Context
---@param operator glnn.Operator
---@param operands glnn.EagerOperand[]
---@param attributes table
---@return glnn.Plan
---@return glnn.SizeValues
local function find_plan(context, operator, operands, attributes)
  local cache = plans_of(context)
  local key, numbers = signature(operator, operands, attributes)
  for _, known in ipairs(cache:get(key) or {}) do
    -- Zero equals its negative, which is another scalar.
    local is_repeat = list.equal(numbers, known.numbers) and not list.find(numbers, 0)
    local values = is_repeat and known.values or known.symbols:match(numbers)
    if values then
      known.numbers = numbers
      known.values = values
      return known.plan, values
    end
  end
  local symbols = Symbols.new "arbitrary"
  local traced = trace(symbols, operator, operands, attributes)
  local made = { symbols = symbols, plan = plan(context, traced, {}, weights.new(), eager.evaluate) }
  made.numbers = numbers
  made.values = {}
  cache:put(key, list.join({ made }, cache:get(key) or {}))
  return made.plan, made.values
end

---@param host glnn.Array
---@return glnn.EagerOperand
local function scalar_operand(host)
  local number = array.to_list(bounds.narrow(host, dtypes.computed(host.dtype)))[1]
  local operand = { shape = host.shape, dtype = host.dtype, number = number }
  if bounds.are_in(host) then verdicts.mark_bounds(operand) end
  return operand
end

---@param context glnn.Context
---@param name string
---@param inputs any[] # arrays on the device, and constant values
---@param attributes? table
---@param scope? { uploaded: table<string, glnn.DeviceArray>?, name: string? } # of a model's host step
---@return glnn.DeviceArray
function eager.run(context, name, inputs, attributes, scope)
  local value =
    ops.record(name, list.map(inputs, function(input) return ops.leaf(input.shape, input.dtype) end), attributes)
  local result = arrays.new(context, value.shape, value.dtype)
  if value.constant then return result end

  local operator, buffers, temporary = value.operator, {}, {}
  local operands = list.map(inputs, function(input)
    if input.constant and operator.glsl and #input.shape == 0 then
      return scalar_operand(eager.evaluate(input, context))
    end
    if input.constant then
      local kept, key = scope and scope.uploaded or temporary, ops.key(input)
      kept[key] = kept[key] or arrays.upload(context, eager.evaluate(input, context))
      input = kept[key]
    end
    buffers[#buffers + 1] = input.buffer
    return input
  end)
  buffers[#buffers + 1] = result.buffer

  local found, values = find_plan(context, operator, operands, value.attributes)
  local instance = Instance.new(found, buffers, values)
  if instance.watch and scope and scope.name then instance.watch:blame(scope.name) end
  local is_stepped = jobs.has_budget() and instance:work() > MOST_WORK_AT_ONCE
  instance:run_once(operands, { result }, is_stepped and Stepper.play_afresh or nil)
  for _, constant in pairs(temporary) do
    constant.buffer:close()
  end
  return result
end

---@param context glnn.Context
---@param value glnn.Value
---@param hosts glnn.Array[]
---@return glnn.Array
local function fold_on_device(context, value, hosts)
  local result = eager.run(context, value.operator.name, list.map(hosts, ops.constant), value.attributes)
  local host = arrays.download(result)
  result.buffer:close()
  return host
end

---Computes a constant: on the host where its operators can, and otherwise on the device.
---@param root glnn.Value
---@param context glnn.Context
---@return glnn.Array
function eager.evaluate(root, context) return fold(root, context, fold_on_device) end

return eager
