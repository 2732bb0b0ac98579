-- Whisper's authors know a text that repeats itself by how well zlib compresses it.

local SHORTEST_MATCH, LONGEST_MATCH = 3, 258

---zlib's header and checksum, and a block's header and end.
local FRAMING_BITS = 8 * 6 + 3 + 7

---@param text string
---@param position integer
---@param earlier integer[] # the positions at which its first bytes were seen
---@return integer length
---@return integer distance
local function longest_match(text, position, earlier)
  local best, distance = 0, 0
  for _, start in ipairs(earlier) do
    local length, most = 0, math.min(LONGEST_MATCH, #text - position + 1)
    while length < most and text:byte(start + length) == text:byte(position + length) do
      length = length + 1
    end
    if length >= best then
      best, distance = length, position - start
    end
  end
  return best, distance
end

---@param count integer
---@param spare integer # of its highest bits, which its code tells
---@return integer
local function extra_bits(count, spare) return math.max(math.ceil(math.log(count + 0.5, 2)) - spare, 0) end

---Counts what Deflate's fixed codes would take, which are what zlib chooses for a text with long repeats.
---@param text string
---@return number # its size over its compressed size
local function compression_ratio(text)
  local bits, seen, covered = FRAMING_BITS, {}, 0
  for position = 1, #text do
    local key = text:sub(position, position + SHORTEST_MATCH - 1)
    seen[key] = seen[key] or {}
    if position > covered then
      local length, distance = longest_match(text, position, seen[key])
      if length >= SHORTEST_MATCH then
        bits = bits + 7 + extra_bits(length - SHORTEST_MATCH, 3) + 5 + extra_bits(distance - 1, 2)
        covered = position + length - 1
      else
        bits = bits + (text:byte(position) < 144 and 8 or 9)
      end
    end
    table.insert(seen[key], position)
  end
  return #text / math.ceil(bits / 8)
end

return compression_ratio
