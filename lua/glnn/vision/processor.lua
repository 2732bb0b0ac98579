-- How a folder wants its pictures, read as transformers' image processors and timm's evaluation transform read it.
local configs = require "glnn.nn.config"
local list = require "glnn.base.list"
local sizing = require "glnn.vision.sizing"

local processor = {}

---@class glnn.Processor: glnn.Resizing
---@field mean number[] # for colours from 0 to 1
---@field std number[]
---@field is_detr? boolean

local IMAGENET = { image_mean = { 0.485, 0.456, 0.406 }, image_std = { 0.229, 0.224, 0.225 } }
local OPENAI = {
  image_mean = { 0.48145466, 0.4578275, 0.40821073 },
  image_std = { 0.26862954, 0.26130258, 0.27577711 },
}
local COMMON = { do_resize = true, do_rescale = true, do_normalize = true, image_mean = 0.5, image_std = 0.5 }

---By Pillow's numbers for them.
local FILTERS = { [0] = "nearest", "lanczos", "linear", "cubic" }
local BILINEAR, BICUBIC = 2, 3

local CLIP = { size = 224, resample = BICUBIC, do_center_crop = true, crop_size = 224, colours = OPENAI }
local MOBILENET = { size = 256, resample = BILINEAR, do_center_crop = true, crop_size = 224 }

---Each processor's defaults. A size of one number is a square's side if `is_square`, and otherwise the shortest edge.
local CLASSES = {
  Bit = CLIP,
  CLIP = CLIP,
  ConvNext = { size = 384, resample = BICUBIC, crop_pct = 0.875 },
  DeiT = { size = 256, is_square = true, resample = BICUBIC, do_center_crop = true, crop_size = 224 },
  Detr = { size = 800, max_size = 1333, resample = BILINEAR, colours = IMAGENET, is_detr = true },
  MobileNetV1 = MOBILENET,
  MobileNetV2 = MOBILENET,
  Siglip = { size = { 224, 224 }, resample = BICUBIC },
  ViT = { size = 224, is_square = true, resample = BILINEAR },
}

local CLASS_OF_MODEL = { detr = "Detr", dinov2 = "Bit", resnet = "ConvNext", vit = "ViT" }

---@param settings glnn.Config
---@param config glnn.Config # the model's
---@return table
local function class_of(settings, config)
  local key = settings:has "image_processor_type" and "image_processor_type" or "feature_extractor_type"
  local name = settings:get(key, "string")
  if not name then
    return CLASSES[CLASS_OF_MODEL[config:get("model_type", "string")]]
      or settings:require("image_processor_type", "string")
  end
  return CLASSES[name:match "^(%w+)ImageProcessor" or name:match "^(%w+)FeatureExtractor"] or settings:refuse(key)
end

---@param settings glnn.Config
---@param key string
---@return number[] # one for all channels, or one for each
local function numbers(settings, key)
  local value = settings.values[key] or settings.defaults[key]
  value = type(value) == "table" and value or { value }
  if not (value[1] and list.all(value, function(item) return type(item) == "number" end)) then settings:refuse(key) end
  return value
end

---A size in any of its spellings, as a section with the names of its sides.
---@param settings glnn.Config
---@param key string
---@param is_square? boolean
---@return glnn.Config
local function named_sides(settings, key, is_square)
  local value = settings.values[key] or settings.defaults[key]
  if type(value) ~= "table" then
    local side = settings:count(key)
    local longest = settings.defaults.max_size and settings:count "max_size"
    value = is_square and { height = side, width = side } or { shortest_edge = side, longest_edge = longest }
  elseif value[1] then
    value = { height = value[1], width = value[2] }
  end
  return configs.new(value, ("%s's %s"):format(settings.name, key))
end

---@param settings glnn.Config
---@param class table
---@return glnn.Sizing|integer[]|nil resized
---@return integer[]? crop
local function read_size(settings, class)
  if not settings:get("do_resize", "boolean") then return nil end
  local is_square = not class.is_detr and settings:get("default_to_square", "boolean", class.is_square)
  local size = named_sides(settings, "size", is_square)
  if class.crop_pct then
    -- From 384 pixels on, ConvNeXt's recipe stretches the whole picture.
    local side = size:count "shortest_edge"
    if side >= 384 then return { side, side } end
    return sizing.shortest_edge(math.floor(side / settings:number "crop_pct")), { side, side }
  end
  if size:has "shortest_edge" and size:has "longest_edge" then
    return sizing.between(size:count "shortest_edge", size:count "longest_edge")
  end
  if size:has "shortest_edge" then return sizing.shortest_edge(size:count "shortest_edge") end
  if size:has "max_height" then return sizing.within(size:count "max_width", size:count "max_height") end
  return { size:count "width", size:count "height" }
end

---Adds what all of transformers' processors read alike: the filter, and how colours are normalised.
---@param settings glnn.Config
---@param made table # the rest of a processor; it is changed
---@return glnn.Processor
function processor.with_colours(settings, made)
  local white = settings:get("do_rescale", "boolean") and 255 * settings:number("rescale_factor", 1 / 255) or 255
  local normalises = settings:get("do_normalize", "boolean")
  local function in_colours(number) return number / white end
  made.filter = FILTERS[settings:get("resample", "number", BILINEAR)] or settings:refuse "resample"
  made.library = "torchvision"
  made.mean = list.map(normalises and numbers(settings, "image_mean") or { 0 }, in_colours)
  made.std = list.map(normalises and numbers(settings, "image_std") or { 1 }, in_colours)
  return made
end

---@param given glnn.Config
---@param config glnn.Config # the model's
---@return glnn.Processor
local function of_transformers(given, config)
  local class = class_of(given, config)
  local settings = given:with_defaults(class):with_defaults(class.colours or {})
  if settings:get("do_pad", "boolean", class.is_detr) then settings:expect "pad_size" end

  local resized, crop = read_size(settings, class)
  if settings:get("do_center_crop", "boolean") and not class.is_detr then
    if crop then settings:refuse "do_center_crop" end
    local size = named_sides(settings, "crop_size", true)
    crop = { size:count "width", size:count "height" }
  end
  return processor.with_colours(settings, { resized = resized, crop = crop, is_detr = class.is_detr })
end

local TIMM_FILTERS = { nearest = "nearest", bilinear = "linear", bicubic = "cubic", lanczos = "lanczos" }

local TIMM_DEFAULTS = { input_size = { 3, 224, 224 }, mean = IMAGENET.image_mean, std = IMAGENET.image_std }

---@param given glnn.Config
---@return glnn.Processor
local function of_timm(given)
  local settings = given:with_defaults(TIMM_DEFAULTS)
  local _, height, width = list.unpack(settings:counts("input_size", 3))
  local share = settings:number("crop_pct", 0.875)
  local scaled = { math.floor(width / share), math.floor(height / share) }
  local keeping_proportions = width == height and sizing.shortest_edge(scaled[1])
    or sizing.covering(scaled[1], scaled[2])
  return {
    resized = settings:choose("crop_mode", { center = keeping_proportions, squash = scaled }, "center"),
    crop = { width, height },
    filter = settings:choose("interpolation", TIMM_FILTERS, "bicubic"),
    library = "pillow",
    mean = numbers(settings, "mean"),
    std = numbers(settings, "std"),
  }
end

---@param path string # of a folder
---@return glnn.Config # those of its processor of pictures, with the defaults that all of transformers' share
function processor.settings_in(path)
  local settings = configs.optional(path, "processor_config.json"):section "image_processor"
    or configs.optional(path, "preprocessor_config.json")
  return settings:with_defaults(COMMON)
end

---@param path string # of a folder
---@param config glnn.Config # its model's
---@return glnn.Processor? # nil if the folder does not say
function processor.read(path, config)
  if config:has "architecture" then return of_timm(config:section "pretrained_cfg" or config) end
  local settings = processor.settings_in(path)
  return next(settings.values) and of_transformers(settings, config) or nil
end

return processor
