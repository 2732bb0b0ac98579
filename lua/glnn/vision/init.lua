-- Vision tasks: each takes a picture, a texture or a Canvas, and gives plain tables in its pixels.
local vision = {}

vision.classifier = require "glnn.vision.classifier"
vision.detector = require "glnn.vision.detector"
vision.embedder = require "glnn.vision.embedder"
vision.segmenter = require "glnn.vision.segmenter"
vision.face_detector = require "glnn.vision.faces"
vision.pose_estimator = require "glnn.vision.poses"

---The families that a classifier and an embedder build from checkpoints, by their model_type. Add your own.
vision.architectures = require("glnn.models").pictures

vision.nms = require "glnn.vision.nms"
vision.crop = require("glnn.vision.cropping").crop
vision.draw = require "glnn.vision.draw"

return vision
