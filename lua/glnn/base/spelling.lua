-- Finds the words that a misspelt one may have meant.
local spelling = {}

---Counts the insertions, deletions, replacements and swaps of neighbours that turn one word into the other.
---@param a string
---@param b string
---@return integer
local function edit_distance(a, b)
  local rows = {}
  for i = 0, #a do
    local row = { [0] = i }
    rows[i] = row
    for j = 1, #b do
      row[j] = j
      if i > 0 then
        local replacement = a:byte(i) == b:byte(j) and 0 or 1
        row[j] = math.min(rows[i - 1][j] + 1, row[j - 1] + 1, rows[i - 1][j - 1] + replacement)
      end
      local is_swap = i > 1 and j > 1 and a:byte(i) == b:byte(j - 1) and a:byte(i - 1) == b:byte(j)
      if is_swap then row[j] = math.min(row[j], rows[i - 2][j - 2] + 1) end
    end
  end
  return rows[#a][#b]
end

---The candidates nearest to a word, whatever their case, if any is near enough to be a slip.
---@param word string
---@param candidates string[]
---@return string[]
function spelling.closest(word, candidates)
  local nearest, least = {}, #word <= 4 and 1 or 2
  for _, candidate in ipairs(candidates) do
    local may_be_near = math.abs(#candidate - #word) <= least
    local distance = may_be_near and edit_distance(word:lower(), candidate:lower()) or math.huge
    if distance < least then
      nearest = {}
      least = distance
    end
    if distance == least then nearest[#nearest + 1] = candidate end
  end
  return nearest
end

return spelling
