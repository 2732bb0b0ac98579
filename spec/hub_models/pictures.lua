-- glnn's side of pictures.py.
local glnn = require "glnn"

local pictures = {}

function pictures.picture_of(case)
  local picture = glnn.image.load("examples/photos/" .. case.picture)
  return case.transposed and picture:transpose(1, 2) or picture
end

local function run(task, case) return task(pictures.picture_of(case)) end

pictures.classify = { open = glnn.vision.classifier, run = run }

pictures.embed = { open = glnn.vision.embedder, run = run }

pictures.detect = {
  open = glnn.vision.detector,
  run = function(detector, case)
    local picture = pictures.picture_of(case)
    local objects = detector(picture)
    for _, object in ipairs(objects) do
      for side, place in ipairs(object.box) do
        object.box[side] = place / picture:size(side % 2 + 1)
      end
    end
    return objects
  end,
}

return pictures
