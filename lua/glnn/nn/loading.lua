-- Replaces a layer's weights by name, a tensor at a time: all of them, or none.
local array = require "glnn.array"
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local parameters = require "glnn.tensor.parameters"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"
local weights = require "glnn.nn.weights"

local MOST_NAMED = 20

---@param problems table<string, string[]>
---@param kinds string[] # those that are errors
local function refuse_any(problems, kinds)
  local parts = {}
  for _, kind in ipairs(kinds) do
    local names = problems[kind]
    local rest = #names > MOST_NAMED and (" and %d more"):format(#names - MOST_NAMED) or ""
    local named = table.concat(names, ", ", 1, math.min(#names, MOST_NAMED))
    if #names > 0 then parts[#parts + 1] = ("\n  %s: %s%s"):format(kind, named, rest) end
  end
  if #parts > 0 then errors.raise("the weights do not fit the layer%s", table.concat(parts)) end
end

---@param members glnn.Member[]
---@param stored glnn.Weights
---@return table<glnn.Tensor, glnn.Tensor> # the constant for each tensor; one that layers share is saved under one name
---@return { missing: string[], extra: string[], misshapen: string[] }
local function match(members, stored)
  local replacements, misshapen = {}, {}
  for _, member in ipairs(members) do
    local shape, wanted = stored:shape(member.name), member.item.shape
    if shape then replacements[member.item] = stored:stored(member.name) end
    if shape and not list.equal(shape, wanted) then
      table.insert(misshapen, ("%s is %s, not %s"):format(member.name, shapes.format(shape), shapes.format(wanted)))
    end
  end
  local missing = list.filter(members, function(member) return not replacements[member.item] end)
  local missing_names = list.map(missing, function(member) return member.name end)
  return replacements, { missing = missing_names, extra = stored:unread(), misshapen = misshapen }
end

---@param replacement glnn.Tensor
---@param dtype glnn.Dtype
---@return string
local function bytes_as(replacement, dtype)
  local host = tracing.read(replacement, "load")
  return array.bytes(array.narrow(array.narrow(host, dtypes.facts[dtype].device), dtype))
end

---@param members glnn.Member[]
---@param stored glnn.Weights
---@param strict boolean
---@return { missing: string[], extra: string[] }
local function load(members, stored, strict)
  local replacements, problems = match(members, stored)
  refuse_any(problems, strict and { "missing", "extra", "misshapen" } or { "misshapen" })
  -- A closed tensor, or a number that its dtype cannot hold, is refused while nothing has changed yet.
  for tensor, replacement in pairs(replacements) do
    if class.value(tensor).dtype ~= replacement.dtype or dtypes.facts[tensor.dtype].device ~= tensor.dtype then
      bytes_as(replacement, tensor.dtype)
    end
  end
  for tensor, replacement in pairs(replacements) do
    parameters.adopt(tensor)
    tensor:write(tracing.is_constant(tensor) and replacement or bytes_as(replacement, tensor.dtype))
  end
  return { missing = problems.missing, extra = problems.extra }
end

---@param members glnn.Member[]
---@param source any # Weights, or whatever they take
---@param strict boolean
---@return { missing: string[], extra: string[] }
return function(members, source, strict)
  local stored = weights.is(source) and source or weights.open(source)
  if type(source) == "string" then return errors.loading(source, load, members, stored, strict) end
  return load(members, stored, strict)
end
