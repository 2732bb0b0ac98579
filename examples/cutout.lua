-- Removes the background behind a person, and saves the photo with transparency.
-- MODEL is MediaPipe's selfie_segmentation.tflite (Apache-2.0), from the npm package @mediapipe/selfie_segmentation.
local glnn = require "glnn"

assert(arg[2], "usage: cutout.lua MODEL PHOTO [OUTPUT.png]")
local output_path = arg[3] or "cutout.png"

local photo = glnn.image.to_tensor(glnn.image.load(arg[2]), { layout = "hwc" })
local person = glnn.vision.segmenter(arg[1], { mean = 0, std = 1 }):segment(photo)[1]
glnn.image.save(output_path, glnn.concat({ photo, person.mask:unsqueeze(3) }, 3))

print(("wrote %s, of which %.0f%% is a person"):format(output_path, 100 * person.mask:mean():item()))
