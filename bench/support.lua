-- What the benchmarks share.
local support = {}

function support.quoted(word) return "'" .. word:gsub("'", [['\'']]) .. "'" end

-- It sorts the list.
function support.percentile(numbers, share)
  table.sort(numbers)
  return numbers[math.ceil(share * #numbers)]
end

function support.median(numbers) return support.percentile(numbers, 0.5) end

return support
