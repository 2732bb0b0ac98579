-- How a plan's steps nest in its loops.
local regions = {}

---@class glnn.Loop
---@field count glnn.Size
---@field index glnn.OpenSize # of the turn, from 0
---@field outer? glnn.Loop

---Steps that run once, in order, or the body of a loop.
---@class glnn.Span
---@field first integer
---@field last integer
---@field loop? glnn.Loop
---@field spans? glnn.Span[] # of a loop's body
---@field textures? "read"|"write" # it does that to a user's textures, so it runs within one frame

---The loop directly inside `outer` that holds a step, if any.
---@param step glnn.Step
---@param outer? glnn.Loop
---@return glnn.Loop?
local function loop_within(step, outer)
  local loop = step.loop
  while loop and loop ~= outer and loop.outer ~= outer do
    loop = loop.outer
  end
  return loop ~= outer and loop or nil
end

---A plan reads a user's textures first, and writes them last.
---@param steps glnn.Step[]
---@return integer last_read
---@return integer first_write
local function texture_bounds(steps)
  local last_read, first_write = 0, #steps + 1
  for index, step in ipairs(steps) do
    local operator = step.layer and step.layer.operators[1]
    if operator == "read_texture" then last_read = index end
    if operator == "write_texture" then first_write = math.min(first_write, index) end
  end
  return last_read, first_write
end

---@param steps glnn.Step[]
---@param outer? glnn.Span # by default, all the steps
---@return glnn.Span[]
function regions.spans(steps, outer)
  local spans, last_read, first_write = {}, texture_bounds(outer and {} or steps)
  for index = outer and outer.first or 1, outer and outer.last or #steps do
    local loop, latest = loop_within(steps[index], outer and outer.loop), spans[#spans]
    local textures = not outer and (index <= last_read and "read" or index >= first_write and "write") or nil
    if latest and latest.loop == loop and (loop or latest.textures == textures) then
      latest.last = index
    else
      spans[#spans + 1] = { first = index, last = index, loop = loop, textures = textures }
    end
  end
  for _, span in ipairs(spans) do
    span.spans = span.loop and regions.spans(steps, span)
  end
  return spans
end

return regions
