-- The rules by which references choose a resized picture's size, down to how they round.
local sizing = {}

---@alias glnn.Sizing fun(width: integer, height: integer): number, number

---As Python rounds: a half goes to the even neighbour.
---@param number number
---@return integer
function sizing.round(number)
  local nearest = math.floor(number + 0.5)
  local is_odd_tie = nearest - number == 0.5 and nearest % 2 == 1
  return is_odd_tie and nearest - 1 or nearest
end

---@param rule fun(short: integer, long: integer): number, number
---@return glnn.Sizing
local function by_edges(rule)
  return function(width, height)
    if width <= height then return rule(width, height) end
    local short, long = rule(height, width)
    return long, short
  end
end

---@param edge integer
---@return glnn.Sizing
function sizing.shortest_edge(edge)
  return by_edges(function(short, long) return edge, math.floor(edge * long / short) end)
end

---The shortest edge gets its length, unless the longest would then be over its own.
---@param shortest integer
---@param longest integer
---@return glnn.Sizing
function sizing.between(shortest, longest)
  return by_edges(function(short, long)
    local edge = long / short * shortest > longest and longest * short / long or shortest
    if sizing.round(edge) == short then return short, long end
    return sizing.round(edge), math.floor(edge * long / short)
  end)
end

---The largest that fits in a frame.
---@param frame_width integer
---@param frame_height integer
---@return glnn.Sizing
function sizing.within(frame_width, frame_height)
  return function(width, height)
    local zoom = math.min(frame_width / width, frame_height / height)
    return math.floor(width * zoom), math.floor(height * zoom)
  end
end

---The smallest that covers a frame.
---@param frame_width integer
---@param frame_height integer
---@return glnn.Sizing
function sizing.covering(frame_width, frame_height)
  return function(width, height)
    local pace = math.min(width / frame_width, height / frame_height)
    return sizing.round(width / pace), sizing.round(height / pace)
  end
end

return sizing
