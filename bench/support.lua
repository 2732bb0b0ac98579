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

return support
