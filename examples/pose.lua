-- Draws the skeleton of each person in a photo, and says who has a hand up.
-- MODEL is Google's MoveNet (Apache-2.0), or a YOLO pose model.
local glnn = require "glnn"

assert(arg[2], "usage: pose.lua MODEL PHOTO [OUTPUT.png]")

local poses = glnn.vision.pose_estimator(arg[1]):estimate(arg[2])
glnn.image.save(arg[3] or "poses.png", glnn.vision.draw(arg[2], poses))

for number, pose in ipairs(poses) do
  local function is_raised(wrist) return wrist.score > 0.3 and wrist.y < pose.points.nose.y end
  local waves = is_raised(pose.points.left_wrist) or is_raised(pose.points.right_wrist)
  print(("person %d has %s hand up"):format(number, waves and "a" or "no"))
end
