-- What a vision task gives its model: a picture, sized and normalised as the options or the folder say.
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"
local resizing = require "glnn.vision.resizing"
local shapes = require "glnn.base.shapes"

local inputs = {}

---Takes what the options leave open from the folder. An option for the size or the fit replaces all of its resizing.
---@param self glnn.VisionTask
---@param processor glnn.Processor
function inputs.follow(self, processor)
  local input, size = self.input, resizing.fixed_size(processor) or {}
  if not (input.width or input.height or input.fit) then self.resizing = processor end
  input.width = input.width or size[1]
  input.height = input.height or size[2]
  input.fit = input.fit or not processor.crop and "stretch" or nil
  input.mean = input.mean or processor.mean
  input.std = input.std or processor.std
end

---@param self glnn.VisionTask
---@param picture glnn.Tensor
---@return glnn.Tensor
---@return glnn.Transform
function inputs.of_picture(self, picture)
  if not self.resizing then return glnn.image.to_tensor(picture, self.input) end
  local bytes, transform = resizing.apply(picture, self.resizing, self.input.flip)
  local options = list.copy(self.input)
  options.width = transform.width
  options.height = transform.height
  options.flip = nil
  return glnn.image.to_tensor(bytes, options), transform
end

---Of the first run of a model that takes pictures at their own proportions.
local TRIAL_SIZE = { 128, 96 }

---DETR's exports also ask which pixels are not padding.
---@param model glnn.Model
---@return glnn.Port?
local function mask_port(model)
  return #model.inputs == 2 and model.inputs[2].name == "pixel_mask" and model.inputs[2] or nil
end

---Sets the size of the model's input, and gives a black input of that size.
---@param self glnn.VisionTask
---@return glnn.Tensor
function inputs.blank(self)
  local ports, input = self.model.inputs, self.input
  local shape = (#ports == 1 or mask_port(self.model)) and ports[1].shape or {}
  if #shape < 3 or #shape > 4 then
    local given = list.map(ports, function(port) return port.shape and shapes.format(port.shape) or "?" end)
    errors.raise("%s: the model must take one picture, but it takes %s", self.what, table.concat(given, ", "))
  end
  input.like = ports[1]
  input.width = input.width or self.facts.width
  input.height = input.height or self.facts.height
  local is_open = list.find(list.slice(shape, #shape - 2), -1)
  if self.resizing and not input.width then
    -- Its size should follow the picture's, which an export of one size cannot do.
    if is_open then
      input.width, input.height = list.unpack(TRIAL_SIZE)
    else
      self.resizing = nil
    end
  end
  if is_open and not (input.width and input.height) then
    errors.raise("%s: the model's input %s is open: give the options width and height", self.what, shapes.format(shape))
  end
  local pixel = glnn.zeros({ 1, 1, 3 }, { dtype = "uint8", context = self.model.context })
  local blank, transform = glnn.image.to_tensor(pixel, input)
  input.width = transform.width
  input.height = transform.height
  return blank
end

---@param self glnn.VisionTask
---@param pixels glnn.Tensor
---@return glnn.Tensor ... # those, and any mask that goes with them
function inputs.all(self, pixels)
  local port = mask_port(self.model)
  if not port then return pixels end
  local shape = port.shape and not list.find(list.slice(port.shape, 2), -1) and port.shape or pixels.shape
  local size = list.join({ 1 }, list.slice(shape, #shape - 1))
  return pixels, glnn.ones(size, { dtype = port.dtype, context = self.model.context })
end

return inputs
