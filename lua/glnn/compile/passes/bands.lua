-- Computes in bands what is too large for one buffer, such as a 4K frame in a convolutional model. Each value that
-- fits, and each output, is joined from bands of the oversized values before it, which are never made whole.
local graph = require "glnn.compile.graph"
local halos = require "glnn.compile.passes.halos"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"

local bands = {}

local record = ops.record

---Each band repeats the dispatches of its layers.
local MOST_BANDS, MOST_RUNS = 256, 4096

---The elements of an input or an output, which must exist whole. An 8K frame of four channels has fewer.
local LARGEST_PORT = 2 ^ 27

---@class glnn.Banding
---@field most integer # elements in a buffer
---@field evaluate fun(value: glnn.Value): glnn.Array

---The elements of a shape, with room for kernels to pad an image's channels.
---@param shape integer[]
---@return integer
local function room(shape)
  local last = shape[#shape] or 1
  return shapes.count(shape, 1, #shape - 1) * (#shape >= 3 and last > 1 and 4 * math.ceil(last / 4) or last)
end

---@param banding glnn.Banding
---@param value glnn.Value
---@return boolean
local function is_oversized(banding, value)
  return graph.is_computed(value) and room(sizes.resolve(value.shape)) > banding.most
end

---@param value glnn.Value
---@param axis integer
---@param first integer
---@param count integer
---@return glnn.Value
local function narrow(value, axis, first, count)
  local rank = #value.shape
  local cut = { first = list.with(list.filled(rank, 0), axis, first), step = list.filled(rank, 1) }
  cut.shape = list.with(value.shape, axis, count)
  return record("slice", { value }, cut)
end

---The length of the runs, along the first axis that has several places, of which one binding reaches a whole one.
---@return integer axis
---@return integer length # 1 if even one place is too much
local function runs_of(banding, shape)
  local axis = 1
  while shape[axis] == 1 do
    axis = axis + 1
  end
  return axis, math.max(math.floor(banding.most / 2 / shapes.count(shape, axis + 1)), 1)
end

---Joins parts along an axis so that each is copied into a short stretch of the result's memory.
---@param banding glnn.Banding
---@param parts glnn.Value[]
---@param along integer
---@param size integer # of the result's axis
---@return glnn.Value
local function join(banding, parts, along, size)
  local shape = list.with(parts[1].shape, along, size)
  if shapes.count(shape) <= banding.most or shapes.count(shape, 1, along - 1) == 1 then
    return record("concat", parts, { axis = along })
  end
  local axis, length = runs_of(banding, shape)
  local runs = {}
  for first = 0, shape[axis] - 1, length do
    local function run(part) return narrow(part, axis, first, math.min(length, shape[axis] - first)) end
    runs[#runs + 1] = join(banding, list.map(parts, run), along, size)
  end
  return record("concat", runs, { axis = axis })
end

---A band of a value that is in memory, copied likewise if that is an oversized input.
---@param banding glnn.Banding
---@param value glnn.Value
---@param band glnn.Band
---@return glnn.Value
local function cut(banding, value, band)
  if
    value.constant
    or shapes.count(value.shape) <= banding.most
    or shapes.count(value.shape, 1, band.axis - 1) == 1
  then
    return narrow(value, band.axis, band.first, band.stop - band.first)
  end
  local axis, length = runs_of(banding, value.shape)
  local runs = {}
  for first = 0, value.shape[axis] - 1, length do
    runs[#runs + 1] = cut(banding, narrow(value, axis, first, math.min(length, value.shape[axis] - first)), band)
  end
  return record("concat", runs, { axis = axis })
end

---@class glnn.BandPlan
---@field band glnn.Band
---@field recipes table<glnn.Value, glnn.BandRecipe>
---@field needed table<glnn.Value, glnn.Band> # one band of each value serves all its readers

---Works back from a band of the last value to the bands of those before it.
---@param banding glnn.Banding
---@param region glnn.Value[]
---@param band glnn.Band
---@return glnn.BandPlan? # nil if there is none along this axis
---@return boolean? fits
local function plan_band(banding, region, band)
  local plan, fits = { band = band, recipes = {}, needed = { [region[#region]] = band } }, true
  for position = #region, 1, -1 do
    local value = region[position]
    local wanted = plan.needed[value]
    local recipe = wanted and halos.recipe(value, wanted, banding.evaluate)
    if wanted and not recipe then return nil end
    plan.recipes[value] = recipe
    local reads = recipe and recipe.reads or {}
    for index, input in ipairs(recipe and value.inputs or {}) do
      local read, known = reads[index], plan.needed[input]
      if is_oversized(banding, input) and (not read or known and known.axis ~= read.axis) then return nil end
      if read and read.stop > read.first then
        known = known and known.axis == read.axis and known or read
        local both =
          { axis = read.axis, first = math.min(known.first, read.first), stop = math.max(known.stop, read.stop) }
        plan.needed[input] = both
        fits = fits and room(list.with(input.shape, both.axis, both.stop - both.first)) <= banding.most / 2
      end
    end
  end
  local shape = region[#region].shape
  return plan, fits and (#shape == 0 or room(list.with(shape, band.axis, band.stop - band.first)) <= banding.most / 2)
end

---@param banding glnn.Banding
---@param region glnn.Value[]
---@param plan glnn.BandPlan
---@return glnn.Value
local function build_band(banding, region, plan)
  local made, firsts = {}, {}
  local function band_of(value, band)
    local count = band.stop - band.first
    if count == 0 then return narrow(value, band.axis, 0, 0) end
    if not made[value] then return cut(banding, value, band) end
    return narrow(made[value], band.axis, band.first - firsts[value], count)
  end
  for _, value in ipairs(region) do
    local recipe = plan.recipes[value]
    if recipe then
      local inputs = list.map(value.inputs, function(input, index)
        local read = recipe.reads[index]
        return recipe.inputs and recipe.inputs[index] or read and band_of(input, read) or input
      end)
      made[value] = record(value.operator.name, inputs, recipe.attributes or value.attributes)
      made[value].name = value.name
      firsts[value] = recipe.first or plan.needed[value].first
    end
  end
  local last = region[#region]
  return last.operator.effect and made[last] or band_of(last, plan.band)
end

---The fewest bands along an axis that all fit.
---@param banding glnn.Banding
---@param region glnn.Value[]
---@param axis integer
---@param size integer
---@return glnn.BandPlan[]?
local function plan_bands(banding, region, axis, size)
  local count = 2
  while count <= math.min(MOST_BANDS, 2 * size - 1) do
    local plans, length, all_fit = {}, shapes.pieces(size, count), true
    for first = 0, size - 1, length do
      local plan, fits =
        plan_band(banding, region, { axis = axis, first = first, stop = math.min(first + length, size) })
      if not plan then return nil end
      plans[#plans + 1] = plan
      all_fit = fits == true
      if not all_fit then break end
    end
    if all_fit then return plans end
    count = math.ceil(count * 1.5)
  end
end

---@param banding glnn.Banding
---@param value glnn.Value
---@param axes integer[] # to try
---@return glnn.Value[]? parts
---@return integer? axis
local function in_bands(banding, value, axes)
  local region = graph.order({ value }, function(other) return other == value or is_oversized(banding, other) end)
  for _, axis in ipairs(axes) do
    local size = value.operator.effect and value.attributes.how.size[2] or value.shape[axis]
    local plans = plan_bands(banding, region, axis, size)
    local is_scattered = shapes.count(value.shape) > banding.most and shapes.count(value.shape, 1, axis - 1) > MOST_RUNS
    if plans and not is_scattered then
      return list.map(plans, function(plan) return build_band(banding, region, plan) end), axis
    end
  end
end

---What stands for a value: itself, the same from bands or, for a drawing, a drawing of each band.
---@param banding glnn.Banding
---@param value glnn.Value
---@return glnn.Value[]
local function replacements(banding, value)
  if value.operator.effect then
    return in_bands(banding, value, { ops.is(value, "write_texture") and 2 or nil }) or { value }
  end
  local parts, axis = in_bands(banding, value, list.range(1, #value.shape))
  if parts and axis then return { join(banding, parts, axis, value.shape[axis]) } end
  if not ops.is(value, "reduce") then return { value } end
  -- A reduction across the bands reduces each, and then their results.
  local terms = value.inputs[1]
  if not graph.is_computed(terms) then terms = record("reshape", { terms }, { shape = terms.shape }) end
  parts, axis = in_bands(banding, terms, value.attributes.axes)
  if not parts then return { value } end
  local partial = list.map(parts, function(part) return record("reduce", { part }, value.attributes) end)
  return { record("reduce", { record("concat", partial, { axis = axis }) }, value.attributes) }
end

---Rewrites a graph that has oversized values, and fixes its sizes. What cannot be banded stays, for lowering to refuse.
---@param outputs glnn.Value[] # then any effects
---@param inputs glnn.Value[]
---@param limits glnn.Limits
---@param evaluate fun(value: glnn.Value): glnn.Array
---@return glnn.Value[] outputs
function bands.apply(outputs, inputs, limits, evaluate)
  local banding = { most = math.floor(limits.storage_bytes / 4), evaluate = evaluate }
  local function fits(value) return value.constant or room(sizes.resolve(value.shape)) <= banding.most end
  local values = list.join(inputs, (graph.order(outputs)))
  local function is_modest(port) return fits(port) or shapes.count(sizes.resolve(port.shape)) <= LARGEST_PORT end
  if list.all(values, fits) or not list.all(list.join(inputs, outputs), is_modest) then return outputs end
  for _, value in ipairs(values) do
    value.shape = sizes.replace(value.shape, sizes.fix)
    value.attributes = sizes.replace(value.attributes, sizes.fix)
  end
  local renewed, needs_bands = {}, {}
  local function latest(value) return renewed[value] or value end
  local function result_for(value) return needs_bands[value] and replacements(banding, value) or { value } end
  for _, old in ipairs(graph.order(outputs)) do
    local value = record(old.operator.name, list.map(old.inputs, latest), old.attributes)
    value.name = old.name
    needs_bands[value] = graph.is_computed(value) and not (fits(value) and list.all(value.inputs, fits))
    renewed[old] = fits(value) and not old.operator.effect and result_for(value)[1] or value
  end
  local results = {}
  for _, output in ipairs(outputs) do
    local value = latest(output)
    local is_pending = graph.is_computed(value) and (value.operator.effect or not fits(value))
    list.append(results, is_pending and result_for(value) or { value })
  end
  return results
end

return bands
