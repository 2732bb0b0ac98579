-- What each operator needs of its inputs to make one band of its result. bands.lua puts these together.
local array = require "glnn.array"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"
local window = require "glnn.ops.window"

local halos = {}

---The places of an axis from `first`, counted from 0, up to but without `stop`.
---@class glnn.Band
---@field axis integer
---@field first integer
---@field stop integer

---@class glnn.BandRecipe
---@field reads table<integer, glnn.Band> # by input; one that is not listed is read whole
---@field inputs? table<integer, glnn.Value> # replace those
---@field attributes? table # by default, as they were
---@field first? integer # of the places that come out, which may be more than were asked for

---@alias glnn.BandRule fun(value: glnn.Value, band: glnn.Band, evaluate: function): glnn.BandRecipe?

---@type table<string, glnn.BandRule>
local RULES = {}

local function band_of(axis, first, stop) return { axis = axis, first = first, stop = stop } end

local function changed(attributes, changes)
  local copy = list.copy(attributes)
  for name, entry in pairs(changes) do
    copy[name] = entry
  end
  return copy
end

local function band_shape(value, band) return list.with(value.shape, band.axis, band.stop - band.first) end

---@return glnn.BandRecipe
local function broadcasting(value, band)
  local reads = {}
  for index, input in ipairs(value.inputs) do
    local axis = band.axis - #value.shape + #input.shape
    reads[index] = (input.shape[axis] or 1) > 1 and band_of(axis, band.first, band.stop) or nil
  end
  return { reads = reads }
end

function RULES.expand(value, band)
  return { reads = broadcasting(value, band).reads, attributes = { shape = band_shape(value, band) } }
end

function RULES.permute(value, band)
  return { reads = { band_of(value.attributes.order[band.axis], band.first, band.stop) } }
end

-- The axis must start where one of the input's does, and either's places be whole runs of the other's.
function RULES.reshape(value, band)
  local source, size = value.inputs[1].shape, value.shape[band.axis]
  for axis, extent in ipairs(source) do
    local is_aligned = extent > 1 and shapes.count(source, 1, axis - 1) == shapes.count(value.shape, 1, band.axis - 1)
    if is_aligned and (size % extent == 0 or extent % size == 0) then
      local read = band_of(axis, math.floor(band.first * extent / size), math.ceil(band.stop * extent / size))
      local made = band_of(band.axis, math.floor(read.first * size / extent), math.floor(read.stop * size / extent))
      return { reads = { read }, attributes = { shape = band_shape(value, made) }, first = made.first }
    end
  end
end

function RULES.slice(value, band)
  local cut, axis = value.attributes, band.axis
  local from, to = cut.first[axis] + band.first * cut.step[axis], cut.first[axis] + (band.stop - 1) * cut.step[axis]
  local read = band_of(axis, math.min(from, to), math.max(from, to) + 1)
  local changes = { first = list.with(cut.first, axis, from - read.first), shape = band_shape(value, band) }
  return { reads = { read }, attributes = changed(cut, changes) }
end

local function clamp(number, low, high) return math.min(math.max(number, low), high) end

function RULES.concat(value, band)
  if value.attributes.axis ~= band.axis then return broadcasting(value, band) end
  local reads, start = {}, 0
  for index, part in ipairs(value.inputs) do
    local size = part.shape[band.axis]
    reads[index] = band_of(band.axis, clamp(band.first - start, 0, size), clamp(band.stop - start, 0, size))
    start = start + size
  end
  return { reads = reads }
end

function RULES.pad(value, band)
  local axis, amounts = band.axis, value.attributes
  local first, stop, size =
    band.first - amounts.before[axis], band.stop - amounts.before[axis], value.inputs[1].shape[axis]
  local read = band_of(axis, clamp(first, 0, size), clamp(stop, 0, size))
  local before = clamp(-first, 0, stop - first)
  local after = stop - first - before - (read.stop - read.first)
  local changes = { before = list.with(amounts.before, axis, before), after = list.with(amounts.after, axis, after) }
  return { reads = { read }, attributes = changes }
end

-- A band reads a halo of its neighbours' places, and is padded only where it meets an edge of the image.
---@type glnn.BandRule
local function sliding(value, band)
  if band.axis == 1 then return { reads = { band } } end
  if band.axis == #value.shape or value.attributes.kind == "argmax" then return nil end
  local geometry, axis, size = value.attributes.window, band.axis - 1, value.inputs[1].shape[band.axis]
  local first = band.first * geometry.stride[axis] - geometry.before[axis]
  local stop = (band.stop - 1) * geometry.stride[axis] - geometry.before[axis] + window.reach(geometry, axis)
  local read = band_of(band.axis, math.max(first, 0), math.min(stop, size))
  if read.first >= read.stop then return nil end
  local padding = {
    before = list.with(geometry.before, axis, read.first - first),
    after = list.with(geometry.after, axis, stop - read.stop),
  }
  return { reads = { read }, attributes = changed(value.attributes, { window = changed(geometry, padding) }) }
end

RULES.convolution, RULES.pool = sliding, sliding

function RULES.matmul(value, band)
  if band.axis == #value.shape then return nil end
  local recipe = broadcasting(value, band)
  if band.axis == #value.shape - 1 then recipe.reads[2] = nil end
  return recipe
end

function RULES.reduce(_, band) return { reads = { band } } end

---Gathers and resamples have a table with a row for each place, in which every `spacing`th number is an index.
---@param spacing integer
---@return glnn.BandRule
local function tabled(spacing)
  return function(value, band, evaluate)
    local x, places = list.unpack(value.inputs)
    if band.axis ~= value.attributes.axis then return { reads = { band } } end
    if not places.constant then return { reads = { [2] = band_of(1, band.first, band.stop) } } end
    local shape, size = list.with(places.shape, 1, band.stop - band.first), x.shape[band.axis]
    local strides = shapes.strides(shape)
    local numbers = array.to_list(array.view(evaluate(places), shape, strides, band.first * strides[1]))
    local read = band_of(band.axis, size, 0)
    for at = 1, #numbers, spacing do
      numbers[at] = math.floor(clamp(numbers[at] < 0 and numbers[at] + size or numbers[at], 0, size - 1))
      read.first = math.min(read.first, numbers[at])
      read.stop = math.max(read.stop, numbers[at] + 1)
    end
    for at = 1, #numbers, spacing do
      numbers[at] = numbers[at] - read.first
    end
    return { reads = { read }, inputs = { [2] = ops.constant(array.from_list(numbers, shape, places.dtype)) } }
  end
end

RULES.gather, RULES.resample = tabled(1), tabled(2)

-- A picture is banded by rows. One that is drawn has no shape, so its band is of the texture's rows.
---@type glnn.BandRule
local function picture(value, band)
  if band.axis ~= 2 then return nil end
  local how, x = value.attributes.how, value.inputs[1]
  local top, bottom = how.origin[2] + how.pace[2] * band.first, how.origin[2] + how.pace[2] * band.stop
  local reach, rows = math.max(math.abs(how.pace[2]), 1) + 1, x and x.shape[2]
  local read = x and band_of(2, clamp(math.floor(math.min(top, bottom) - reach), 0, rows - 1), 0)
  if read then read.stop = clamp(math.ceil(math.max(top, bottom) + reach), read.first + 1, rows) end
  local left, content_top, right, content_bottom = list.unpack(how.content)
  local changes = {
    size = { how.size[1], band.stop - band.first },
    origin = { how.origin[1], top - (read and read.first or 0) },
    content = { left, content_top - band.first, right, content_bottom - band.first },
    first_row = band.first,
  }
  return { reads = { read }, attributes = changed(value.attributes, { how = changed(how, changes) }) }
end

RULES.resample_picture, RULES.read_texture, RULES.write_texture = picture, picture, picture

---@param value glnn.Value
---@param band glnn.Band
---@param evaluate fun(value: glnn.Value): glnn.Array
---@return glnn.BandRecipe? # nil if the band needs all of an input, or the operator is not known here
function halos.recipe(value, band, evaluate)
  if value.operator.glsl then return broadcasting(value, band) end
  local rule = RULES[value.operator.name]
  return rule and rule(value, band, evaluate)
end

return halos
