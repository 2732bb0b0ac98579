-- Plain tables that show their contents when printed, for what the REPL hands back.
local list = require "glnn.base.list"

local record = {}

---A longer list, such as a classifier's labels, is cut short.
local MOST_ITEMS = 8

local show

---@param fields table
---@param order? string[]
---@return string
local function show_fields(fields, order)
  local listed = list.filter(order or {}, function(name) return fields[name] ~= nil end)
  local others = list.filter(list.keys(fields), function(name) return not list.find(listed, name) end)
  local texts = list.map(list.join(listed, others), function(name) return name .. " = " .. show(fields[name]) end)
  return #texts == 0 and "{}" or "{ " .. table.concat(texts, ", ") .. " }"
end

---@param items any[]
---@return string
local function show_items(items)
  local texts = list.map(list.slice(items, 1, MOST_ITEMS), show)
  if #items > MOST_ITEMS then texts[#texts + 1] = ("... %d more"):format(#items - MOST_ITEMS) end
  return "{" .. table.concat(texts, ", ") .. "}"
end

---@param value any
---@return string
function show(value)
  if type(value) == "string" then return ("%q"):format(value) end
  if type(value) == "number" then return (value % 1 == 0 and "%.0f" or "%.6g"):format(value) end
  local prints_itself = type(value) ~= "table" or (getmetatable(value) or {}).__tostring
  if prints_itself then return tostring(value) end
  return #value > 0 and show_items(value) or show_fields(value)
end

---Makes a table print as `{ name = "x", shape = {1, 3} }`.
---@generic T: table
---@param fields T
---@param order? string[] # the fields that come first; the rest follow by name
---@return T fields
function record.printable(fields, order)
  return setmetatable(fields, { __tostring = function(self) return show_fields(self, order) end })
end

local ROWS = { __tostring = function(rows) return #rows == 0 and "{}" or table.concat(list.map(rows, show), "\n") end }

---Makes each table of a list printable, and the list print them one to a line.
---@generic T: table
---@param rows T[]
---@param order? string[]
---@return T[] rows
function record.rows(rows, order)
  for _, row in ipairs(rows) do
    record.printable(row, order)
  end
  return setmetatable(rows, ROWS)
end

return record
