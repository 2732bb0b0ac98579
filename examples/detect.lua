-- Lists the objects in a photo, and draws their boxes.
-- MODEL is an SSD, YOLOX, YOLO or FastestDet detector. One that carries its own labels needs no LABELS.
local glnn = require "glnn"

assert(arg[2], "usage: detect.lua MODEL PHOTO [OUTPUT.png [LABELS]]")

local objects = glnn.vision.detector(arg[1], { labels = arg[4] }):detect(arg[2])
glnn.image.save(arg[3] or "objects.png", glnn.vision.draw(arg[2], objects))

for _, object in ipairs(objects) do
  print(("%5.1f%%  %s"):format(100 * object.score, object.label))
end
