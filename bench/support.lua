-- What the benchmarks share.
local support = {}

-- A software driver's work is the process's CPU time, which a busy machine disturbs less.
function support.clock(context) return context:info().software and os.clock or require("glnn").clock end

function support.quoted(word) return "'" .. word:gsub("'", [['\'']]) .. "'" end

-- The rest of a frame stands for the game's own work.
function support.wait_until(time)
  local clock = require("glnn").clock
  repeat
  until clock() >= time
end

-- It sorts the list.
function support.percentile(numbers, share)
  table.sort(numbers)
  return numbers[math.ceil(share * #numbers)]
end

function support.median(numbers) return support.percentile(numbers, 0.5) end

-- The fewest items that must be changed, added or removed to make one list of another.
function support.edit_distance(a, b)
  local above = {}
  for row = 0, #a do
    local costs = { [0] = row }
    for column = 1, #b do
      local changed = row > 0 and above[column - 1] + (a[row] == b[column] and 0 or 1) or math.huge
      costs[column] = math.min(changed, costs[column - 1] + 1, (above[column] or math.huge) + 1)
    end
    above = costs
  end
  return above[#b]
end

return support
