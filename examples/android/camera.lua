-- The script of camera.c: says which class each frame shows. The host gives it a classifier's path, which may be
-- among the app's assets, and a function to tell.
local glnn = require "glnn"

local path, tell = ...
glnn.context { adopt = true }

return function(picture)
  local runner = glnn.load(path):runner()
  runner:bind(1, picture)
  return function()
    runner:execute()
    tell(runner:output(1):flatten():argmax():item())
  end
end
