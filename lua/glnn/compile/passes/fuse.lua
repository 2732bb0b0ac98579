-- Gathers values into groups that one kernel computes: at most one operator with a kernel of its own, and the
-- element-wise operators after it.
local graph = require "glnn.compile.graph"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"

local fuse = {}

---A tiled kernel repeats its epilogue for each result, so a longer one costs more to compile than it saves.
local MOST_MEMBERS = 24

local MOST_SAMPLED = 8

---The buffers and images that every device gives a shader.
local FEWEST_BINDINGS = 4

---@class glnn.Group
---@field result glnn.Value # the one value that is stored
---@field root? glnn.Value # the value that is not element-wise
---@field members glnn.Value[] # the element-wise values, each after its inputs
---@field has_room_for_faults? boolean # its kernel leaves a binding for the fault word

---How a kernel reaches a value that it reads.
---@alias glnn.Binding "uniform"|"sampler"|"scarce"

---@param members glnn.Value[]
---@param root? glnn.Value
---@param binding fun(value: glnn.Value): glnn.Binding
---@return table<glnn.Binding, integer> # without the fault word
local function count_bindings(members, root, binding)
  local seen, counts = {}, { uniform = 0, sampler = 0, scarce = 1 + (root and #root.inputs or 0) }
  for _, member in ipairs(members) do
    seen[member] = true
  end
  for _, member in ipairs(members) do
    for _, input in ipairs(member.inputs) do
      if not seen[input] and input ~= root then
        local kind = binding(input)
        seen[input], counts[kind] = true, counts[kind] + 1
      end
    end
  end
  return counts
end

---@param members glnn.Value[]
---@param root? glnn.Value
---@param binding fun(value: glnn.Value): glnn.Binding
---@param most_bindings integer
---@return boolean
local function fits(members, root, binding, most_bindings)
  local counts = count_bindings(members, root, binding)
  local can_fault = root and ops.can_fault(root) or list.any(members, ops.can_fault)
  local scarce = counts.scarce + (can_fault and 1 or 0)
  return #members <= MOST_MEMBERS and scarce <= most_bindings and counts.sampler <= MOST_SAMPLED
end

---@param value glnn.Value
---@return glnn.Value[]
local function computed_inputs(value)
  return list.filter(value.inputs, function(input) return not input.constant end)
end

---Whether an element-wise value could end the kernel of a product, as a bias, an activation and a residual sum do.
---@param value glnn.Value
---@param uses table<glnn.Value, integer>
---@return boolean
local function ends_product(value, uses)
  return list.any(computed_inputs(value), function(source)
    for _ = 1, MOST_MEMBERS do
      if not source.operator or uses[source] ~= 1 or not list.equal(source.shape, value.shape) then return false end
      if not source.operator.glsl then return source.operator.multiply_adds ~= nil end
      local inputs = computed_inputs(source)
      if #inputs ~= 1 then return false end
      source = inputs[1]
    end
    return false
  end)
end

---Whether some element-wise values read nothing that a kernel computes, but for one another and `source`.
---@param members glnn.Value[]
---@param source glnn.Value
---@return boolean
local function follow_only(members, source)
  local function is_ready(input) return input == source or not graph.is_computed(input) or list.find(members, input) end
  return list.all(members, function(member) return list.all(member.inputs, is_ready) end)
end

---@param group glnn.Group
---@param value glnn.Value
---@param binding fun(value: glnn.Value): glnn.Binding
---@param most_bindings integer
---@return boolean joined
local function join(group, value, binding, most_bindings)
  local operator = value.operator
  if not group.result.operator.glsl or not shapes.equal(value.shape, group.result.shape) then return false end
  if operator.glsl then
    local members = list.join({ value }, group.members)
    if not fits(members, group.root, binding, most_bindings) then return false end
    group.members = members
  else
    if group.root or not operator.lower or operator.final then return false end
    if operator.live and not follow_only(group.members, value) then return false end
    if not fits(group.members, value, binding, most_bindings) then return false end
    group.root = value
  end
  return true
end

---Walks from the outputs back: a value joins a group if that group's epilogue is its only reader.
---@param outputs glnn.Value[]
---@param binding fun(value: glnn.Value): glnn.Binding
---@param most_bindings? integer # nil fuses nothing
---@return glnn.Group[] # in an order that they can run in
---@return table<glnn.Value, integer> uses
function fuse.groups(outputs, binding, most_bindings)
  local order, uses = graph.order(outputs)
  local reader, reversed = {}, {}
  for _, output in ipairs(outputs) do
    reader[output] = false
  end
  for index = #order, 1, -1 do
    local value = order[index]
    local group, elementwise = reader[value], value.operator.glsl ~= nil
    -- Where two products meet, each keeps its own epilogue, and so shares its program with other layers.
    if group and group.root and elementwise and ends_product(value, uses) then group = nil end
    if not (group and most_bindings and join(group, value, binding, most_bindings)) then
      group = { result = value, root = not elementwise and value or nil, members = { elementwise and value or nil } }
      reversed[#reversed + 1] = group
    end
    for _, input in ipairs(value.inputs) do
      reader[input] = elementwise and (reader[input] == nil or reader[input] == group) and group
    end
  end
  for _, group in ipairs(reversed) do
    local scarce = count_bindings(group.members, group.root, binding).scarce
    group.has_room_for_faults = scarce < (most_bindings or FEWEST_BINDINGS)
  end
  -- Textures are read first, so that a stepped run takes them with its inputs.
  local first, rest = {}, {}
  for index = #reversed, 1, -1 do
    local root = reversed[index].root
    table.insert(root and root.operator.live and not root.operator.effect and first or rest, reversed[index])
  end
  return list.join(first, rest), uses
end

---The names of the user's layers that a group computes, with those that were joined into its root.
---@param group glnn.Group
---@return string[]
function fuse.layer_names(group)
  local names = list.slice(group.root and group.root.attributes.layer_names or {})
  for _, value in ipairs(list.join({ group.root }, group.members)) do
    if not list.find(names, value.name) then names[#names + 1] = value.name end
  end
  return names
end

return fuse
