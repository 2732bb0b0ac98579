-- Checks for the files that run inside LÖVE, where busted does not.
local glnn = require "glnn"

-- This file loads before glnn first looks at the window.
local support = { unwatched_set_mode = love.window.setMode }

function support.refuses(text, body, ...)
  local succeeded, message = pcall(body, ...)
  assert(not succeeded and message:find("glnn: ", 1, true) and message:find(text, 1, true), tostring(message))
end

function support.same(label, expected, actual, tolerance)
  assert(expected.shape == actual.shape, ("%s has shape %s"):format(label, actual.shape))
  local difference = (expected - actual):abs():amax():item()
  assert(difference <= (tolerance or 0), ("%s differs by %g"):format(label, difference))
end

function support.as_picture(data)
  return glnn.image.frombytes(data, { width = data:getWidth(), height = data:getHeight(), format = "rgba" })
end

-- What a texture looks like when LÖVE draws it.
function support.shown(texture)
  local canvas = love.graphics.newCanvas(texture:getDimensions())
  canvas:renderTo(function() love.graphics.draw(texture) end)
  return support.as_picture(canvas:newImageData())
end

return support
