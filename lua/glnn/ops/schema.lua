-- Checks the form of plain data from a file. A rule is a function that tells what is wrong with a value, if anything.
local check = require "glnn.base.check"
local dtypes = require "glnn.base.dtypes"
local list = require "glnn.base.list"
local sizes = require "glnn.sizes"

local schema = {}

---@alias glnn.SchemaRule fun(value: any): string?

---@param description string
---@param test fun(value: any): any
---@return glnn.SchemaRule
function schema.rule(description, test)
  return function(value)
    if not test(value) then return (" must be %s, got %s"):format(description, check.describe(value)) end
  end
end

local function of_type(name)
  return schema.rule("a " .. name, function(value) return type(value) == name end)
end

schema.string = of_type "string"
schema.number = of_type "number"
schema.boolean = of_type "boolean"
schema.table = of_type "table"
schema.finite = schema.rule(
  "a finite number",
  function(value) return type(value) == "number" and value - value == 0 end
)

---@param least number
---@param most? number # by default, what a shader's integers hold
---@return glnn.SchemaRule
function schema.whole(least, most)
  most = most or 2 ^ 31 - 1
  return schema.rule(
    ("a whole number from %.0f to %.0f"):format(least, most),
    function(value) return sizes.is_whole(value) and sizes.at_most(least, value) and sizes.at_most(value, most) end
  )
end

---@param choices string[]
---@return glnn.SchemaRule
function schema.choice(choices)
  return schema.rule("one of " .. table.concat(choices, ", "), function(value) return list.find(choices, value) end)
end

schema.size = schema.whole(0)
schema.count = schema.whole(1)
schema.dtype = schema.choice(list.keys(dtypes.facts))

---@param rule glnn.SchemaRule
---@return glnn.SchemaRule
function schema.or_open_size(rule)
  return function(value) return not sizes.is_open(value) and rule(value) or nil end
end

---@param rule glnn.SchemaRule
---@return glnn.SchemaRule
function schema.optional(rule)
  return function(value) return value ~= nil and rule(value) or nil end
end

---@param key any
---@param problem? string
---@return string?
local function at(key, problem)
  return problem and (type(key) == "string" and "." .. key:sub(1, 80) or ("[%.0f]"):format(key)) .. problem
end

---@param rule glnn.SchemaRule
---@param length? integer
---@return glnn.SchemaRule
function schema.list(rule, length)
  return function(items)
    if type(items) ~= "table" then return schema.table(items) end
    local count = 0
    for _ in pairs(items) do
      count = count + 1
      local problem = items[count] == nil and " is missing" or rule(items[count])
      if problem then return at(count, problem) end
    end
    if length and count ~= length then return (" must have %d entries, got %d"):format(length, count) end
  end
end

schema.shape = schema.list(schema.size)

---The attributes of an operator that has only an axis.
---@param rank integer
---@return table<string, glnn.SchemaRule>
function schema.one_axis(rank) return { axis = schema.whole(1, rank) } end

---A table with strings for keys.
---@param rule glnn.SchemaRule
---@return glnn.SchemaRule
function schema.map(rule)
  return function(items)
    if type(items) ~= "table" then return schema.table(items) end
    for key, item in pairs(items) do
      local problem = type(key) ~= "string" and " must have a name for its key" or rule(item)
      if problem then return at(key, problem) end
    end
  end
end

---@param fields table<string, glnn.SchemaRule>
---@param closed? boolean # refuses other fields
---@return glnn.SchemaRule
function schema.record(fields, closed)
  local names = list.keys(fields)
  return function(record)
    if type(record) ~= "table" then return schema.table(record) end
    for _, name in ipairs(names) do
      local problem = fields[name](record[name])
      if problem then return at(name, problem) end
    end
    for key in pairs(closed and record or {}) do
      if not fields[key] then return at(key, " is unknown") end
    end
  end
end

return schema
