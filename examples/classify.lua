-- Prints the five most likely classes of a photo.
local glnn = require "glnn"

local USAGE = [=[
usage: classify.lua [--mean N[,N,N]] [--std N[,N,N]] [--channels bgr] [--fit stretch] MODEL PHOTO [LABELS]

The model is given (colour - mean) / std, for colours from 0 to 255. Without either, it is given what its file asks
for, or else colours from 0 to 1.
  with a uint8 input                     no options
  TensorFlow's MobileNet and Inception   --mean 127.5 --std 127.5
  from PyTorch (torchvision, timm)       --mean 123.675,116.28,103.53 --std 58.395,57.12,57.375
  from Caffe (SqueezeNet, GoogLeNet)     --mean 104,117,123 --std 1 --channels bgr
]=]

-- glnn counts colours from 0 to 1.
local function colours(text)
  local numbers = {}
  for word in text:gmatch("[^,]+") do
    numbers[#numbers + 1] = assert(tonumber(word), USAGE) / 255
  end
  return numbers
end

local parsers, options, paths = { mean = colours, std = colours, channels = tostring, fit = tostring }, {}, {}
while arg[1] do
  local word = table.remove(arg, 1)
  local name, value = word:match("^%-%-(%w+)=?(.*)")
  if name then
    options[name] = assert(parsers[name], USAGE)(value ~= "" and value or table.remove(arg, 1) or "")
  else
    paths[#paths + 1] = word
  end
end
assert(paths[2], USAGE)

local model = glnn.load(paths[1])
if options.mean then options.std = options.std or 1 / 255 end
if not model.inputs[1].std and model.inputs[1].dtype:find("float") then options.std = options.std or 1 end
options.labels = paths[3]

for _, category in ipairs(glnn.vision.classifier(model, options):classify(paths[2])) do
  print(("%5.1f%%  %s"):format(100 * category.score, category.label))
end
