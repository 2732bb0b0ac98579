-- Runs a row's cases, and holds the results to those of the reference.
local agreement = {}

local USUAL_TOLERANCE = 1e-4

-- Gives the largest error of a number, relative to 1 + its size. Any other difference is raised.
local function largest_error(expected, actual, place)
  if type(actual) == "userdata" then actual = actual:totable() end
  if type(expected) == "number" and type(actual) == "number" and actual == actual then
    return math.abs(expected - actual) / (1 + math.abs(expected))
  end
  if type(expected) ~= "table" or type(actual) ~= "table" then
    if expected == actual then return 0 end
    error(("%s is %s, expected %s"):format(place, tostring(actual), tostring(expected)), 0)
  end
  if #expected ~= #actual then error(("%s has %d items, expected %d"):format(place, #actual, #expected), 0) end
  local largest = 0
  for key, value in pairs(expected) do
    largest = math.max(largest, largest_error(value, actual[key], place .. "." .. key))
  end
  return largest
end

-- Gives the largest error, and raises if that is over the row's tolerance.
function agreement.check(row, source)
  local kind = require("spec.hub_models." .. row.topic)[row.task]
  local task, largest = kind.open(source), 0
  for index, case in ipairs(row.cases) do
    local found = largest_error(row.expected[index], kind.run(task, case), "case " .. index)
    if found > (row.tolerance or USUAL_TOLERANCE) then error(("case %d is off by %.2g"):format(index, found), 0) end
    largest = math.max(largest, found)
  end
  task:close()
  return largest
end

return agreement
