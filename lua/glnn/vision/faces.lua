-- Where the faces in a picture are, and their landmarks.
local cropping = require "glnn.vision.cropping"
local finder = require "glnn.vision.finder"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local sources = require "glnn.task.source"
local task = require "glnn.task"
local viewer = require "glnn.vision.viewer"

local FACES = { heads = require "glnn.vision.heads.faces", tasks = {}, score = 0.5, iou = 0.3 }

local SIX_POINTS = { "right_eye", "left_eye", "nose", "mouth", "right_ear", "left_ear" }
local FIVE_POINTS = { "right_eye", "left_eye", "nose", "mouth_right", "mouth_left" }

---A landmark model is shown an upright square, of this many times the box's longer side.
local MARGIN = 1.5

---@class glnn.FaceDetector: glnn.Finder
---@field package mesh? glnn.VisionTask
---@field package cut fun(picture: glnn.Tensor, matrix: glnn.Tensor): glnn.Tensor
local FaceDetector = {}

---Its points are also there by name: right_eye, left_eye and nose, and then mouth, right_ear and left_ear (BlazeFace)
---or mouth_right and mouth_left (YuNet). Right and left are the person's own.
---@class glnn.Face: glnn.Detection
---@field angle number # of the line through the eyes, in radians, clockwise on the screen
---@field landmarks? glnn.Point[] # if there is a landmark model, and it too sees a face

---@class glnn.FaceOptions: glnn.FinderOptions
---@field landmarks? string|glnn.Model # MediaPipe's face landmark model, which is run on each face

---Finds the faces, best first.
---@param source glnn.PictureSource
---@param ... nil # options are given when the task is opened
---@return glnn.Face[]
function FaceDetector:detect(source, ...) return task.run(self, source, ...) end

---@param self glnn.FaceDetector
---@param picture glnn.Tensor
---@param box number[]
---@param angle number
---@return glnn.Point[]?
local function landmarks_of(self, picture, box, angle)
  local mesh = assert(self.mesh)
  local x, y = (box[1] + box[3]) / 2, (box[2] + box[4]) / 2
  local reach = MARGIN * math.max(box[3] - box[1], box[4] - box[2]) / 2
  local square = { x - reach, y - reach, x + reach, y + reach }
  local transform = cropping.transform(square, angle, mesh.input.width, mesh.input.height)
  local outputs = viewer.infer(mesh, self.cut(picture, glnn.tensor(transform.matrix, { context = self.model.context })))
  if jobs.read(outputs[2]:flatten())[1] < 0 then return nil end
  return list.map(jobs.read(outputs[1]:reshape(-1, 3)), function(place)
    local across, down = transform:point(place[1], place[2])
    return { x = across, y = down, z = place[3] * 2 * reach / transform.width }
  end)
end

---@param self glnn.FaceDetector
---@param picture glnn.Tensor
---@return glnn.Face[]
local function interpret(self, picture)
  local faces, boxes = finder.find(self, picture)
  ---@cast faces glnn.Face[]
  finder.name_points(faces, SIX_POINTS)
  finder.name_points(faces, FIVE_POINTS)
  for index, face in ipairs(faces) do
    local eyes = face.points
    face.angle = eyes and finder.angle(eyes[1], eyes[2]) or 0
    face.landmarks = self.mesh and landmarks_of(self, picture, boxes[index], face.angle)
  end
  return faces
end

---@param mesh glnn.VisionTask
---@param source glnn.TaskSource
local function open_mesh(mesh, source)
  viewer.open(mesh, source, {})
  local places, presence = mesh.blank_outputs[1], mesh.blank_outputs[2]
  if not presence or presence:numel() ~= 1 or places:numel() % 3 ~= 0 then
    viewer.refuse(mesh, "an (x, y, z) for each landmark, and a face's logit")
  end
  viewer.settle_input(mesh, { mean = 0, std = 1 })
end

local mesh_class = viewer.class(
  {},
  { name = "glnn.FaceMesh", what = "face_detector: landmarks", options = {}, open = open_mesh }
)

---@param self glnn.FaceDetector
---@param landmarks string|glnn.Model
local function add_mesh(self, landmarks)
  local model = task.model(self, sources.resolve(mesh_class.kind.what, landmarks))
  local mesh = task.own(self, task.open(mesh_class, model))
  self.mesh = mesh
  self.cut = viewer.compiled(self, function(picture, matrix)
    local crop = cropping.sample(picture, matrix, mesh.input.width, mesh.input.height, "border")
    return picture.dtype == "uint8" and crop / 255 or crop
  end)
end

---@param self glnn.FaceDetector
---@param source glnn.TaskSource
---@param options glnn.FaceOptions
local function open(self, source, options)
  jobs.part(0, options.landmarks and 0.5 or 1, finder.open, self, source, options, FACES)
  function self.name() return "face" end
  if options.landmarks then jobs.part(0.5, 1, add_mesh, self, options.landmarks) end
end

local class = viewer.class(FaceDetector, {
  name = "glnn.FaceDetector",
  what = "face_detector",
  options = list.join({ "landmarks" }, finder.OPTIONS),
  open = open,
  interpret = interpret,
})

---Opens a face detector, BlazeFace or YuNet, and perhaps a landmark model to go with it.
---@param model string|glnn.Model
---@param options? glnn.FaceOptions # score is 0.5 and iou 0.3 by default
---@return glnn.FaceDetector
local function face_detector(model, options) return task.open(class, model, options) end

return face_detector
