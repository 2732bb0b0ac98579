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

---@param steps glnn.Step[]
---@param outer? glnn.Span # by default, all the steps
---@return glnn.Span[]
function regions.spans(steps, outer)
  local spans = {}
  for index = outer and outer.first or 1, outer and outer.last or #steps do
    local loop, latest = loop_within(steps[index], outer and outer.loop), spans[#spans]
    if latest and latest.loop == loop then
      latest.last = index
    else
      spans[#spans + 1] = { first = index, last = index, loop = loop }
    end
  end
  for _, span in ipairs(spans) do
    span.spans = span.loop and regions.spans(steps, span)
  end
  return spans
end

return regions
