-- timm's ResNets. A config only names the architecture, which stands for arguments of timm's constructor.
local errors = require "glnn.base.errors"
local labels = require "glnn.models.labels"
local list = require "glnn.base.list"
local nn = require("glnn").nn
local residual = require "glnn.models.residual"

local NormedConv = residual.NormedConv

local USUAL = { base_width = 64, cardinality = 1, channels = { 64, 128, 256, 512 }, in_chans = 3, output_stride = 32 }

---The blocks in each stage, by the number in a name.
local DEPTHS = {
  ["10"] = { 1, 1, 1, 1 },
  ["14"] = { 1, 1, 1, 1 },
  ["18"] = { 2, 2, 2, 2 },
  ["26"] = { 2, 2, 2, 2 },
  ["34"] = { 3, 4, 6, 3 },
  ["50"] = { 3, 4, 6, 3 },
  ["101"] = { 3, 4, 23, 3 },
  ["152"] = { 3, 8, 36, 3 },
  ["200"] = { 3, 24, 36, 3 },
}

local WITH_BASIC_BLOCKS = { "10", "18", "34" }

---By the letter after that number.
local VARIANTS = {
  [""] = { stem_width = 64, stem_type = "" },
  c = { stem_width = 32, stem_type = "deep" },
  d = { stem_width = 32, stem_type = "deep", avg_down = true },
  s = { stem_width = 64, stem_type = "deep" },
  t = { stem_width = 32, stem_type = "deep_tiered", avg_down = true },
}

---The arguments that a config may set: those that are honoured, and those that matter only in training.
-- stylua: ignore
local ARGUMENTS = {
  "avg_down", "base_width", "cardinality", "channels", "in_chans", "layers", "output_stride", "stem_type", "stem_width",
  "drop_block_rate", "drop_path_rate", "drop_rate", "num_classes", "zero_init_last",
}

---@param config glnn.Config
---@return glnn.Config arguments
local function arguments_of(config)
  local name = config:require("architecture", "string"):match "^[^.]*"
  local kind, depth, letter, suffix = name:match "^([%l_]+)(%d+)(%l?)(.*)$"
  local groups, group_width = (suffix or ""):match "^_(%d+)x(%d+)d$"
  local is_wide = kind == "wide_resnet" and suffix == "_2"
  local is_known = kind == "resnet" and suffix == "" or kind == "resnext" and groups or is_wide
  if not (is_known and DEPTHS[depth] and VARIANTS[letter]) then
    local message = "architecture '%s' of timm (there are its ResNets; docs/own-models.md says how to export another)"
    errors.unsupported(message, name:sub(1, 60))
  end
  local given = config:section "model_args" or nn.Config {}
  for _, key in ipairs(list.keys(given.values)) do
    if not list.find(ARGUMENTS, key) then given:expect(key) end
  end
  return given:with_defaults(USUAL):with_defaults(VARIANTS[letter]):with_defaults {
    is_basic = list.find(WITH_BASIC_BLOCKS, depth) ~= nil,
    layers = DEPTHS[depth],
    cardinality = tonumber(groups),
    base_width = is_wide and 128 or tonumber(group_width),
  }
end

local function relu(x) return x:relu() end

---@return glnn.Module[] layers
---@return integer width
local function stem(arguments, weights)
  local channels, kind = arguments:count "in_chans", arguments:require("stem_type", "string")
  if not kind:find "deep" then
    return { NormedConv(weights, { "conv1", "bn1" }, channels, 64, { size = 7, stride = 2, activation = relu }) }, 64
  end
  local width = arguments:count "stem_width"
  local first = kind:find "tiered" and 3 * math.floor(width / 4) or width
  local layers = {
    NormedConv(weights, { "conv1.0", "conv1.1" }, channels, first, { size = 3, stride = 2, activation = relu }),
    NormedConv(weights, { "conv1.3", "conv1.4" }, first, width, { size = 3, activation = relu }),
    NormedConv(weights, { "conv1.6", "bn1" }, width, 2 * width, { size = 3, activation = relu }),
  }
  return layers, 2 * width
end

---@class glnn.BlockPlace
---@field inputs integer
---@field planes integer # the stage's nominal width
---@field stride integer
---@field first_dilation integer # of the convolution that strides
---@field dilation integer

---@param place glnn.BlockPlace
---@return glnn.Module[] layers
---@return integer outputs
local function block_layers(arguments, weights, place)
  local function convolution(index, ...) return NormedConv(weights, { "conv" .. index, "bn" .. index }, ...) end
  local planes, groups = place.planes, arguments:count "cardinality"
  local striding =
    { size = 3, stride = place.stride, dilation = place.first_dilation, groups = groups, activation = relu }
  if arguments:get("is_basic", "boolean") then
    local last = { size = 3, dilation = place.dilation }
    return { convolution(1, place.inputs, planes, striding), convolution(2, planes, planes, last) }, planes
  end
  local inner = math.floor(planes * arguments:count "base_width" / 64) * groups
  local layers = {
    convolution(1, place.inputs, inner, { size = 1, activation = relu }),
    convolution(2, inner, inner, striding),
    convolution(3, inner, 4 * planes, { size = 1 }),
  }
  return layers, 4 * planes
end

---@param place glnn.BlockPlace
---@return glnn.Module?
local function shortcut(arguments, weights, place, outputs)
  if place.stride == 1 and place.inputs == outputs then return nil end
  if not arguments:get("avg_down", "boolean") then
    return NormedConv(weights, { "0", "1" }, place.inputs, outputs, { size = 1, stride = place.stride })
  end
  arguments:expect("output_stride", 32)
  local projection = NormedConv(weights, { "1", "2" }, place.inputs, outputs, { size = 1 })
  if place.stride == 1 then return projection end
  return nn.Sequential { nn.AvgPool2d(2, { ceil_mode = true, count_include_pad = false }), projection }
end

local ResNet = residual.family "TimmResNet"

ResNet.prefixes = { "timm_model." }

function ResNet:init(config, weights)
  local arguments = arguments_of(config)
  arguments:expect("output_stride", 8, 16, 32)
  local layers, width = stem(arguments, weights)
  table.insert(layers, nn.MaxPool2d(3, { stride = 2, padding = 1 }))
  local planes, dilation = arguments:counts "channels", 1
  for stage, depth in ipairs(arguments:counts("layers", #planes)) do
    for index = 0, depth - 1 do
      local place = { inputs = width, planes = planes[stage], stride = 1, first_dilation = dilation }
      if stage > 1 and index == 0 then
        -- Past the output stride, a stage spreads its kernels and keeps its size.
        local is_dilated = 2 ^ stage >= arguments:count "output_stride"
        place.stride = is_dilated and 1 or 2
        dilation = is_dilated and 2 * dilation or dilation
      end
      place.dilation = dilation
      local own = weights:within("layer" .. stage, index)
      local block, outputs = block_layers(arguments, own, place)
      table.insert(layers, residual.Block(block, shortcut(arguments, own:within "downsample", place, outputs), relu))
      width = outputs
    end
  end
  self.channels = arguments:count "in_chans"
  self.layers = nn.Sequential(layers)
  self.width = width
  self.classifier = labels.classifier(weights:within "fc", width)
end

return ResNet
