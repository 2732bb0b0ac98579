-- Checks the form of plain data from a file. A rule is a function that tells what is wrong with a value, if anything.
local check = require "glnn.base.check"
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

schema.string, schema.number, schema.boolean, schema.table =
  of_type "string", of_type "number", of_type "boolean", of_type "table"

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
