-- Finds a formula for a number that was seen at several probe sizes. Each form has at most three free numbers and
-- must give the right one at every probe, of which there are dozens.
local list = require "glnn.base.list"

local fitting = {}

---A formula, and what it gives at each probe.
---@class glnn.Series
---@field formula glnn.Formula
---@field at number[]

local DIVISORS = list.join(list.range(1, 64), { 128, 256, 512, 1024 })
local MOST_PHASES = 8

---Products and sums are made of only the first few sizes, which are those nearest to the operator.
local MOST_COMBINED = 12

---@param formula glnn.Formula
---@param factor number
---@param offset? number
---@return glnn.Formula
local function affine(formula, factor, offset)
  formula = factor == 1 and formula or { "*", formula, factor }
  return (offset or 0) == 0 and formula or { "+", formula, offset }
end

local function round(number) return math.floor(number + 0.5) end

---floor((a x + b) / d). Where the probes leave b in doubt, it is taken only if the function divided exactly at all.
---@param x glnn.Series
---@param y number[]
---@return glnn.Formula?
local function fit_linear(x, y)
  local least, most = 1, 1
  for probe, size in ipairs(x.at) do
    least, most = size < x.at[least] and probe or least, size > x.at[most] and probe or most
  end
  local slope = (y[most] - y[least]) / (x.at[most] - x.at[least])
  for _, divisor in ipairs(x.at[most] > x.at[least] and DIVISORS or {}) do
    local factor, low, high = round(slope * divisor), -math.huge, math.huge
    for probe, size in ipairs(x.at) do
      local offset = y[probe] * divisor - factor * size
      low, high = math.max(low, offset), math.min(high, offset + divisor - 1)
      if low > high then break end
    end
    if factor ~= 0 and (low == high or high - low == divisor - 1) then
      local formula = affine(x.formula, factor, low)
      return divisor == 1 and formula or { "floor", { "/", formula, divisor } }
    end
  end
end

---What depends only on a remainder, as "same" padding and padding to a multiple do.
---@param x glnn.Series
---@param y number[]
---@return glnn.Formula?
local function fit_periodic(x, y)
  for _, period in ipairs(DIVISORS) do
    for sign = -1, 1, 2 do
      local offset = (y[1] - sign * x.at[1]) % period
      local function holds(size, probe) return (sign * size + offset) % period == y[probe] end
      if list.all(x.at, holds) then return { "%", affine(x.formula, sign, offset), period } end
    end
  end
  for period = 2, MOST_PHASES do
    local phases = {}
    local function agrees(size, probe)
      phases[size % period + 1] = phases[size % period + 1] or y[probe]
      return phases[size % period + 1] == y[probe]
    end
    if list.all(x.at, agrees) and #list.keys(phases) == period then return list.join({ "pick", x.formula }, phases) end
  end
end

local POWERS = {
  [1] = affine,
  [-1] = function(formula, factor) return { "/", factor, formula } end,
  [0.5] = function(formula, factor) return affine({ "sqrt", formula }, factor) end,
  [-0.5] = function(formula, factor) return { "/", factor, { "sqrt", formula } } end,
}

---c x, c / x and their roots, to the precision of a float32.
---@param x glnn.Series
---@param y number[]
---@return glnn.Formula?
local function fit_power(x, y)
  for _, power in ipairs(list.keys(POWERS)) do
    local factor = y[1] / x.at[1] ^ power
    factor = math.abs(factor - round(factor)) <= 2e-7 * math.abs(factor) and round(factor) or factor
    local function holds(size, probe) return math.abs(factor * size ^ power - y[probe]) <= 3e-7 * math.abs(y[probe]) end
    if list.all(x.at, holds) then return POWERS[power](x.formula, factor) end
  end
end

---@param a glnn.Series
---@param b glnn.Series
---@return glnn.Series
local function product(a, b)
  local at = list.map(a.at, function(size, probe) return (size + 0.0) * b.at[probe] end)
  return { formula = { "*", a.formula, b.formula }, at = at }
end

---@param a glnn.Series
---@param b glnn.Series
---@param sign integer
---@return glnn.Series
local function sum(a, b, sign)
  local at = list.map(a.at, function(size, probe) return size + sign * b.at[probe] end)
  return { formula = { "+", a.formula, affine(b.formula, sign) }, at = at }
end

---Tries the sizes, then products and sums of two, then products of three and four, until `fit` gives something.
---@param sizes glnn.Series[]
---@param fit fun(x: glnn.Series): glnn.Formula?
---@return glnn.Formula?
local function search(sizes, fit)
  local near = list.slice(sizes, 1, math.min(#sizes, MOST_COMBINED))
  local level = list.map(sizes, function(size, index) return { series = size, last = index } end)
  for factors = 1, 4 do
    local longer = {}
    for _, term in ipairs(level) do
      local formula = fit(term.series)
      if formula then return formula end
    end
    for _, term in ipairs(factors < 4 and level or {}) do
      for index = term.last, #near do
        longer[#longer + 1] = { series = product(term.series, near[index]), last = index }
        if factors == 1 and index > term.last then
          for _, series in ipairs { sum(term.series, near[index], 1), sum(term.series, near[index], -1) } do
            longer[#longer + 1] = { series = series, last = #near + 1 }
          end
        end
      end
    end
    level = longer
  end
end

---@param y number[] # at each probe
---@param sizes glnn.Series[] # those that vary
---@param exact boolean # false for a float, which may have been rounded
---@return glnn.Formula?
function fitting.find(y, sizes, exact)
  if not list.all(y, function(number) return math.abs(number) < math.huge end) then return nil end
  local whole = list.all(y, function(number) return number % 1 == 0 end)
  return search(sizes, function(x)
    local formula = whole and (fit_linear(x, y) or fit_periodic(x, y))
    return formula or not (whole and exact) and fit_power(x, y) or nil
  end)
end

return fitting
