-- Runs the cases, and compares them with stored results. A result is stored as its digest: its length as a vector,
-- and a few sums with random signs, each of which any error moves by about that error's own length.
local array = require "glnn.array"
local glnn = require "glnn"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"

local checks = {}

local SUMS = 3

---Of a result's length.
local TOLERANCES = { fp32 = 2e-5, fp16 = 3e-3 }

---Numbers from -1 to 1 that are the same everywhere, and that a float holds exactly.
---@param seed integer
---@return fun(): number
local function generator(seed)
  local state = seed * 7919
  return function()
    state = state * 48271 % 2147483647
    return math.floor(state / 2 ^ 9) / 2 ^ 21 - 1
  end
end

---@param tensor glnn.Tensor
---@return number[]
local function digest(tensor)
  local numbers = array.to_list { dtype = tensor.dtype, shape = { tensor:numel() }, bytes = tensor:tobytes() }
  local random, squares, sums = generator(2), 0, list.filled(SUMS, 0)
  for _, number in ipairs(numbers) do
    squares = squares + number * number
    for index = 1, SUMS do
      sums[index] = sums[index] + (random() < 0 and -number or number)
    end
  end
  return list.join({ math.sqrt(squares) }, sums)
end

---@param case glnn.DoctorCase
---@param options? glnn.ModelOptions
---@return number[] digest
---@return string[] kernels # that ran
function checks.run(case, options)
  local random = generator(1)
  local function filled(shape)
    local numbers = list.map(list.range(1, shapes.count(shape)), random)
    return glnn.tensor(numbers):reshape(shape)
  end
  local inputs, constants = list.map(case.inputs, filled), list.map(case.constants or {}, filled)
  local function body(...) return case.body(list.unpack(list.join({ ... }, constants))) end
  options = list.copy(options or {})
  options.seed = 1
  local model = glnn.compile(body, inputs, options)
  local result, kernels = digest(model(list.unpack(inputs))), {}
  for _, row in ipairs(model:profile(list.unpack(inputs))) do
    for kernel in row.kernel:gmatch "[^+]+" do
      kernels[kernel] = true
    end
  end
  model:close()
  return result, list.keys(kernels)
end

---@class glnn.DoctorCheck
---@field name string
---@field passed boolean
---@field kernels? string[]
---@field error? number # relative to the result's length
---@field problem? string # what went wrong, if there is no error to give

---@param case glnn.DoctorCase
---@param stored number[]
---@param way? string # one of the case's
---@return glnn.DoctorCheck
function checks.compare(case, stored, way)
  local options = way and case.ways[way] or {}
  local check = { name = way and ("%s, %s"):format(case.name, way) or case.name, passed = false }
  local ran, result, kernels = pcall(checks.run, case, options)
  if not ran then
    check.problem = tostring(result)
  elseif result[1] < math.huge then
    local differences = list.map(stored, function(number, index) return math.abs(result[index] - number) end)
    check.kernels = kernels
    check.error = math.max(list.unpack(differences)) / stored[1]
    check.passed = check.error <= TOLERANCES[options.precision or "fp32"]
  else
    check.problem = "the result holds NaN or infinity"
  end
  return check
end

return checks
