-- Tables for people to read.
local list = require "glnn.base.list"

local columns = {}

---A line for each row, with the cells lined up.
---@param rows string[][]
---@return string[]
function columns.align(rows)
  local widths = {}
  for _, row in ipairs(rows) do
    for column = 1, #row - 1 do
      widths[column] = math.max(widths[column] or 0, #row[column])
    end
  end
  return list.map(rows, function(row)
    local cells = list.map(row, function(cell, column) return cell .. (" "):rep((widths[column] or 0) - #cell) end)
    return (table.concat(cells, "  "):gsub(" +$", ""))
  end)
end

return columns
