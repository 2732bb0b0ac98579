-- Finding marks, such as stops, in a text that arrives in pieces.
local stops = {}

---Splits a text at the first of some marks. If it has none, any end of it that may grow into one is split off.
---@param text string
---@param marks string[]
---@return string before
---@return string? mark
---@return string rest # what follows the mark, or what to keep for the next piece
function stops.split(text, marks)
  local found, first_found, first_held = nil, math.huge, #text + 1
  for _, mark in ipairs(marks) do
    local place = text:find(mark, 1, true) or math.huge
    if place < first_found then
      found = mark
      first_found = place
    end
    for first = math.max(#text - #mark + 2, 1), first_held - 1 do
      if text:sub(first) == mark:sub(1, #text - first + 1) then first_held = math.min(first_held, first) end
    end
  end
  if found then return text:sub(1, first_found - 1), found, text:sub(first_found + #found) end
  return text:sub(1, first_held - 1), nil, text:sub(first_held)
end

return stops
