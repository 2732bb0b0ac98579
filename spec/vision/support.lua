-- Stand-ins for published models: each has a family's inputs and outputs, and gives what the spec asks for.
local glnn = require "glnn"

local support = {}

-- Zeros, but for some rows, which are given by their positions.
function support.rows(count, width, given, blank)
  local rows = {}
  for position = 1, count do
    rows[position] = {}
    for column = 1, width do
      rows[position][column] = (given[position] or {})[column] or blank or 0
    end
  end
  return glnn.tensor { rows }
end

function support.giving(input_shape, ...)
  local outputs = { ... }
  return glnn.compile(function() return outputs end, { input_shape })
end

function support.plain(colour, height, width) return glnn.tensor(colour, "uint8"):expand { height, width, 3 } end

function support.places(points)
  local places = {}
  for index, point in ipairs(points) do
    places[index] = { point.x, point.y }
  end
  return places
end

return support
