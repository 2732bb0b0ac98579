-- Rules that remove needless work and choose the layout. Convolutions and pools run channels last, between two
-- permutations; each permutation sinks through the operators after it until it meets its inverse.
local grids = require "glnn.compile.passes.grids"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"

local is, record = ops.is, ops.record

---@type glnn.Rule
local function drop_identity(value)
  local x = value.inputs[1]
  local identity
  if is(value, "permute") then
    identity = list.equal(value.attributes.order, list.range(1, #x.shape))
  elseif is(value, "slice") then
    identity = list.equal(value.shape, x.shape) and list.all(value.attributes.first, function(at) return at == 0 end)
  elseif is(value, "reshape") or is(value, "expand") or is(value, "pad") then
    identity = list.equal(value.shape, x.shape)
  end
  return identity and x or nil
end

---@type glnn.Rule
local function drop_empty_parts(value)
  if not is(value, "concat") then return nil end
  local parts = list.filter(value.inputs, function(part) return shapes.count(part.shape) ~= 0 end)
  if #parts <= 1 then return parts[1] end
  return #parts < #value.inputs and record("concat", parts, value.attributes) or nil
end

---@type glnn.Rule
local function merge_views(value)
  local x = value.inputs[1]
  if is(value, "reshape") and is(x, "reshape") then return record("reshape", x.inputs, value.attributes) end
  if is(value, "permute") and is(x, "permute") then
    local order = list.pick(x.attributes.order, value.attributes.order)
    return record("permute", x.inputs, { order = order, follows = value.attributes.follows })
  end
end

---The permutation of the first input that is as large as the result, or of any input of a concatenation. One that
---only follows another operand's layout never leads, or two layouts would take turns for ever.
---@param value glnn.Value
---@param count integer # of the inputs that share the result's axes
---@return integer[]?
local function sinking_order(value, count)
  for _, input in ipairs(list.slice(value.inputs, 1, count)) do
    local leads = not value.operator.glsl or shapes.equal(input.shape, value.shape)
    if leads and is(input, "permute") and not input.attributes.follows then return input.attributes.order end
  end
end

---@type glnn.Rule
local function sink_permutation(value)
  local operator = value.operator
  local count = operator.leading or #value.inputs
  local order = operator.permuted and sinking_order(value, count)
  if not order then return nil end
  local inputs = list.map(value.inputs, function(input, index)
    if index > count or #input.shape == 0 then return input end
    local lifted = record("reshape", { input }, { shape = shapes.lift(input.shape, #order) })
    return record("permute", { lifted }, { order = shapes.inverse(order), follows = true })
  end)
  return record(
    "permute",
    { record(operator.name, inputs, operator.permuted(value.attributes, order)) },
    { order = order }
  )
end

local function is_known(value) return value.constant or is(value, "numbers") end

---Element-wise work moves ahead of a reshape, where it can fuse with the kernel before.
---@type glnn.Rule
local function sink_reshape(value)
  local first = value.operator.glsl and list.filter(value.inputs, function(input) return not is_known(input) end)[1]
  if not first or not is(first, "reshape") then return nil end
  local shape = first.inputs[1].shape
  local keeps_channels = shape[#shape] == value.shape[#value.shape]
  local inputs = {}
  for index, input in ipairs(value.inputs) do
    local count = shapes.count(input.shape)
    if #input.shape == 0 and is_known(input) then
      inputs[index] = input
    elseif input.constant and (count == 1 or keeps_channels and count == input.shape[#input.shape]) then
      inputs[index] = record("reshape", { input }, { shape = { count ~= 1 and count or nil } })
    elseif
      is(input, "reshape")
      and list.equal(input.inputs[1].shape, shape)
      and list.equal(input.shape, value.shape)
    then
      inputs[index] = input.inputs[1]
    else
      return nil
    end
  end
  return record("reshape", { record(value.operator.name, inputs, value.attributes) }, { shape = value.shape })
end

---@type glnn.Rule
local function square_by_multiplying(value)
  local x = value.inputs[1]
  if is(value, "pow") and ops.is_number(value.inputs[2], 2) and list.equal(x.shape, value.shape) then
    return record("square", { x }, value.attributes)
  end
end

---@type glnn.Rule[]
return {
  drop_identity,
  drop_empty_parts,
  merge_views,
  grids.skip_integers,
  grids.absorb_limits,
  grids.skip_second_snap,
  sink_permutation,
  sink_reshape,
  square_by_multiplying,
}
