-- Whisper's authors know a text that repeats itself by how well zlib compresses it.

local SHORTEST_MATCH, LONGEST_MATCH = 3, 258

---zlib's header and checksum, and a block's header and end.
local FRAMING_BITS = 8 * 6 + 3 + 7

---About what a block spends to describe codes of its own: in all, and for each symbol that it uses.
local TABLE_BITS, BITS_A_CODE = 120, 4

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

---Deflate writes a number as a symbol for its highest bits, and then the others as they are.
---@param count integer
---@param spare integer # of its highest bits, which its symbol tells
---@return string symbol
---@return integer extra_bits
local function split(count, spare)
  local extra_bits = math.max(math.ceil(math.log(count + 0.5, 2)) - spare, 0)
  return ("%d %d"):format(math.floor(count / 2 ^ extra_bits), extra_bits), extra_bits
end

---@param symbols string[]
---@return number # their entropy, which Huffman's codes come close to, and the bits that describe those
local function coded_bits(symbols)
  local counts, bits = {}, 0
  for _, symbol in ipairs(symbols) do
    counts[symbol] = (counts[symbol] or 0) + 1
  end
  for _, count in pairs(counts) do
    bits = bits + count * math.log(#symbols / count, 2) + BITS_A_CODE
  end
  return bits
end

---Counts what Deflate would take, with its fixed codes or with the text's own, whichever is less.
---@param text string
---@return number # its size over its compressed size
local function compression_ratio(text)
  local bits, fixed_bits, symbols, distances, seen, covered = FRAMING_BITS, 0, {}, {}, {}, 0
  for position = 1, #text do
    local key = text:sub(position, position + SHORTEST_MATCH - 1)
    seen[key] = seen[key] or {}
    if position > covered then
      local length, distance = longest_match(text, position, seen[key])
      if length >= SHORTEST_MATCH then
        local length_symbol, length_bits = split(length - SHORTEST_MATCH, 3)
        local distance_symbol, distance_bits = split(distance - 1, 2)
        table.insert(symbols, length_symbol)
        table.insert(distances, distance_symbol)
        bits = bits + length_bits + distance_bits
        fixed_bits = fixed_bits + 7 + 5
        covered = position + length - 1
      else
        table.insert(symbols, text:sub(position, position))
        fixed_bits = fixed_bits + (text:byte(position) < 144 and 8 or 9)
      end
    end
    table.insert(seen[key], position)
  end
  bits = bits + math.min(fixed_bits, TABLE_BITS + coded_bits(symbols) + coded_bits(distances))
  return #text / math.ceil(bits / 8)
end

return compression_ratio
