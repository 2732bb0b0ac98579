-- Finds the faces in a photo, and draws their boxes, key points and landmarks.
-- MODEL is MediaPipe's face_detection_short_range.tflite, from the npm package @mediapipe/face_detection, and LANDMARKS
-- its face_landmark.tflite (both Apache-2.0). The first is meant for faces within about two metres of the camera.
local glnn = require "glnn"

assert(arg[2], "usage: faces.lua MODEL PHOTO [OUTPUT.png [LANDMARKS]]")
local output_path = arg[3] or "faces.png"

local faces = glnn.vision.face_detector(arg[1], { landmarks = arg[4] }):detect(arg[2])
glnn.image.save(output_path, glnn.vision.draw(arg[2], faces))

for _, face in ipairs(faces) do
  local box = face.box
  print(("%5.1f%%  from (%.0f, %.0f) to (%.0f, %.0f)"):format(100 * face.score, box[1], box[2], box[3], box[4]))
end
print(("wrote %s with %d face%s"):format(output_path, #faces, #faces == 1 and "" or "s"))
