-- A picture as a vector, which is near those of pictures like it.
local check = require "glnn.base.check"
local list = require "glnn.base.list"
local models = require "glnn.models"
local task = require "glnn.task"
local viewer = require "glnn.vision.viewer"

---@class glnn.PictureEmbedder: glnn.VisionTask
---@field dimensions integer # of each vector
---@field package output integer # which of the model's it comes from
---@field package pool fun(output: glnn.Tensor): glnn.Tensor
local Embedder = {}

---@class glnn.PictureEmbedderOptions: glnn.VisionOptions
---@field normalize? boolean # gives vectors of length 1, whose dot product is their cosine; false by default

local CHECKPOINT = { families = models.pictures, method = "pool", outputs = { "pooler_output" } }

---Their exports give only the tokens, of which the first is the pooled one.
local WITH_CLASS_TOKEN = { "dinov2", "vit" }

---Gives the model's pooled output.
---@param source glnn.PictureSource
---@param ... nil # options are given when the task is opened
---@return glnn.Tensor # a vector
function Embedder:embed(source, ...) return task.run(self, source, ...) end

---@param self glnn.PictureEmbedder
---@return integer output
---@return boolean is_tokens
local function choose_output(self)
  local names = list.map(self.model.outputs, function(port) return port.name end)
  local tokens = list.find(WITH_CLASS_TOKEN, self.folder.config:get("model_type", "string"))
    and list.find(names, "last_hidden_state")
  local pooled = list.find(names, "pooler_output") or list.find(names, "image_embeds")
  if tokens and not pooled then return tokens, true end
  local output = pooled or #names == 1 and names[1] ~= "logits" and 1
  local blank = self.blank_outputs[output]
  if not (blank and list.find(blank.shape, blank:numel())) then viewer.refuse(self, "one vector of features") end
  ---@cast output integer
  return output, false
end

---@param self glnn.PictureEmbedder
---@param source glnn.TaskSource
---@param options glnn.PictureEmbedderOptions
local function open(self, source, options)
  local normalises = check.flag("embedder", "normalize", options.normalize, false)
  viewer.open(self, source, options, CHECKPOINT)
  viewer.expect_task(self, {})
  local output, is_tokens = choose_output(self)
  viewer.settle_input(self, { fit = "crop" })
  self.output = output
  self.pool = viewer.compiled(self, function(features)
    local vector = (is_tokens and features:select(2, 1) or features):float():flatten()
    return normalises and vector:normalize(2, 1) or vector
  end)
  self.dimensions = #self.pool(self.blank_outputs[output])
end

local class = viewer.class(Embedder, {
  name = "glnn.PictureEmbedder",
  what = "embedder",
  options = { "normalize" },
  open = open,
  interpret = function(self, picture) return self.pool(viewer.infer(self, picture)[self.output]) end,
})

---Opens a model that makes vectors of pictures: DINOv2, ViT, a ResNet, or an export that gives one vector.
---@param source string|glnn.Model
---@param options? glnn.PictureEmbedderOptions
---@return glnn.PictureEmbedder
local function embedder(source, options) return task.open(class, source, options) end

return embedder
