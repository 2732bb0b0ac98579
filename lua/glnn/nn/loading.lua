-- Replaces a layer's weights by name: all of them, or none.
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

---@param member glnn.Member
---@return glnn.Origin
local function as_saved(member) return { name = member.name } end

---@param member glnn.Member
---@return glnn.Origin
local function as_first_read(member) return weights.origins[member.item] or as_saved(member) end

---@param member glnn.Member
---@param origin glnn.Origin
---@return integer[]
local function stored_shape(member, origin)
  local shape = member.item.shape
  return origin.is_transposed and { shape[2], shape[1] } or shape
end

---A layer that was made from a checkpoint takes another like that one, as well as what it has saved itself.
---@param members glnn.Member[]
---@param stored glnn.Weights
---@return fun(member: glnn.Member): glnn.Origin
local function naming_of(members, stored)
  local function count_fitting(naming)
    return #list.filter(members, function(member)
      local origin = naming(member)
      local shape = stored:shape(origin.name)
      return shape and list.equal(shape, stored_shape(member, origin))
    end)
  end
  return count_fitting(as_first_read) > count_fitting(as_saved) and as_first_read or as_saved
end

---@param members glnn.Member[]
---@param stored glnn.Weights
---@return table<glnn.Tensor, glnn.Tensor> # the constant for each tensor; one that layers share is saved under one name
---@return { missing: string[], extra: string[], misshapen: string[] }
local function match(members, stored)
  local replacements, misshapen, naming = {}, {}, naming_of(members, stored)
  for _, member in ipairs(members) do
    local origin = naming(member)
    local shape, wanted = stored:shape(origin.name), stored_shape(member, origin)
    if shape then replacements[member.item] = stored:stored(origin.name) end
    if shape and not list.equal(shape, wanted) then
      table.insert(misshapen, ("%s is %s, not %s"):format(origin.name, shapes.format(shape), shapes.format(wanted)))
    elseif shape and origin.is_transposed then
      replacements[member.item] = replacements[member.item]:t()
    end
  end
  local missing = list.filter(members, function(member) return not replacements[member.item] end)
  local missing_names = list.map(missing, function(member) return naming(member).name end)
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
  -- All that can fail, or pause a job, comes before the first write.
  local contents = {}
  for tensor, replacement in pairs(replacements) do
    local stays_in_file = tracing.is_constant(tensor) and tensor.dtype == replacement.dtype
    contents[tensor] = stays_in_file and replacement or bytes_as(replacement, tensor.dtype)
  end
  for tensor in pairs(contents) do
    class.value(tensor, "load") -- refuses one that is closed
  end
  for tensor, content in pairs(contents) do
    parameters.adopt(tensor)
    tensor:write(content)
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
