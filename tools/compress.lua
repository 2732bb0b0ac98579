-- LZ77 in whole bytes, which src/bindings/embedding/preload_core.c undoes in a few lines and with no library.
-- A byte under 128 is followed by that many bytes, plus one, as they are. Any other byte, less 124, is the length of a
-- repeat, and the two bytes after it say how far back that starts, low byte first.
local SHORTEST, LONGEST, FARTHEST, LONGEST_LITERAL, CANDIDATES = 4, 131, 65535, 128, 8

-- Gives the longest repeat among the latest places where the same four bytes were seen.
local function find_repeat(text, at, places)
  local best, distance = 0, 0
  for index = #places, math.max(#places - CANDIDATES + 1, 1), -1 do
    local from, length = places[index], SHORTEST
    if at - from > FARTHEST then break end
    while length < LONGEST and text:byte(from + length) == text:byte(at + length) do
      length = length + 1
    end
    if length > best then
      best = length
      distance = at - from
    end
  end
  return best, distance
end

return function(text)
  local pieces, seen = {}, {}
  local written = 1

  local function write_literals(last)
    for first = written, last, LONGEST_LITERAL do
      local run = text:sub(first, math.min(first + LONGEST_LITERAL - 1, last))
      pieces[#pieces + 1] = string.char(#run - 1) .. run
    end
  end

  for at = 1, #text - SHORTEST + 1 do
    local start = text:sub(at, at + SHORTEST - 1)
    local places = seen[start] or {}
    if at >= written and #places > 0 then
      local length, distance = find_repeat(text, at, places)
      if length > 0 then
        write_literals(at - 1)
        pieces[#pieces + 1] = string.char(length + 128 - SHORTEST, distance % 256, math.floor(distance / 256))
        written = at + length
      end
    end
    places[#places + 1] = at
    seen[start] = places
  end
  write_literals(#text)
  return table.concat(pieces)
end
