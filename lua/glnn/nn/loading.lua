-- Loads a layer's weights by name: all of them, or none.
local array = require "glnn.array"
local check = require "glnn.base.check"
local checkpoint = require "glnn.files.checkpoint"
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local loading = {}

local MOST_NAMED = 20

---@param source any # a path, LÖVE Data or a table of weights
---@return table<string, glnn.Array>
local function read_arrays(source)
  local arrays = {}
  if type(source) ~= "table" then
    local is_path = type(source) == "string"
    local opened = is_path and checkpoint.open(source)
      or checkpoint.from_bytes(check.bytes("load: the weights", source))
    for _, name in ipairs(opened.names) do
      arrays[name] = opened:array(name)
    end
    return arrays
  end
  for name, weight in pairs(source) do
    check.type("a weight's name", name, "string")
    local read = class.unwrap(weight) and tracing.read or array.from_nested
    arrays[name] = errors.during("weight " .. check.describe(name), read, weight, "float64")
  end
  return arrays
end

---@param members glnn.Member[]
---@param arrays table<string, glnn.Array>
---@return { missing: string[], extra: string[], misshapen: string[] }
local function compare(members, arrays)
  local known, given, misshapen = {}, {}, {}
  for _, member in ipairs(members) do
    local host, shape = arrays[member.name], member.item.shape
    known[member.name], given[member.item] = true, given[member.item] or host
    if host and not list.equal(host.shape, shape) then
      misshapen[#misshapen + 1] = ("%s is %s, not %s"):format(
        member.name,
        shapes.format(host.shape),
        shapes.format(shape)
      )
    end
  end
  -- A tensor that two layers share is saved under one of its names.
  local missing = list.filter(members, function(member) return not given[member.item] end)
  local function is_extra(name) return not known[name] and not name:find "%f[%w_]num_batches_tracked$" end
  return {
    missing = list.map(missing, function(member) return member.name end),
    extra = list.filter(list.keys(arrays), is_extra),
    misshapen = misshapen,
  }
end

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
---@param source any # a path, LÖVE Data or a table of weights
---@param strict boolean
---@return { missing: string[], extra: string[] }
local function load(members, source, strict)
  local arrays = read_arrays(source)
  local problems = compare(members, arrays)
  refuse_any(problems, strict and { "missing", "extra", "misshapen" } or { "misshapen" })

  local given = list.filter(members, function(member) return arrays[member.name] end)
  local contents = list.map(given, function(member)
    local host, dtype = arrays[member.name], member.item.dtype
    if not dtypes.facts[host.dtype] then errors.unsupported("dtype %s of weight '%s'", host.dtype, member.name) end
    member.item:buffer() -- refuses a closed tensor while nothing has changed yet
    return array.bytes(array.narrow(array.narrow(host, dtypes.facts[dtype].device), dtype))
  end)
  for index, member in ipairs(given) do
    member.item:write(contents[index])
  end
  return { missing = problems.missing, extra = problems.extra }
end

---@param members glnn.Member[]
---@param source any # a path, LÖVE Data or a table of weights
---@param strict boolean
---@return { missing: string[], extra: string[] }
function loading.load(members, source, strict)
  if type(source) == "userdata" then return load(members, source, strict) end
  if type(source) ~= "string" then
    return load(members, check.type("load: the path or weights", source, "table"), strict)
  end
  local succeeded, result = pcall(load, members, source, strict)
  if succeeded then return result end
  local activity = ("loading '%s'"):format(source)
  if tostring(result):find(activity, 1, true) then error(result, 0) end
  error(errors.reraise(result, activity))
end

return loading
