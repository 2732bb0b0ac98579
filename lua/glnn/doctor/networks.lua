-- The benchmark's convolutional networks as lists of layers, so that every engine builds the same ones.
-- A layer is { kind, inputs (numbers of earlier layers; 0 is the image), outputs, size, stride, groups, activation }.
local networks = {}

local function builder(side)
  local net = { side = side, [0] = { outputs = 3 } }
  local function add(layer)
    net[#net + 1] = layer
    return #net
  end
  local make = {}
  function make.conv(x, outputs, size, stride, activation, groups)
    local layer = { kind = "conv", inputs = { x }, outputs = outputs, size = size, stride = stride }
    layer.activation, layer.groups = activation, groups or 1
    return add(layer)
  end
  function make.depthwise(x, size, stride, activation)
    return make.conv(x, net[x].outputs, size, stride, activation, net[x].outputs)
  end
  function make.max_pool(x) return add { kind = "max_pool", inputs = { x }, outputs = net[x].outputs } end
  function make.average(x) return add { kind = "average", inputs = { x }, outputs = net[x].outputs } end
  function make.sum(a, b, activation)
    return add { kind = "sum", inputs = { a, b }, outputs = net[a].outputs, activation = activation }
  end
  function make.concat(a, b)
    return add { kind = "concat", inputs = { a, b }, outputs = net[a].outputs + net[b].outputs }
  end
  return net, make
end

function networks.mobilenet_v2()
  local net, make = builder(224)
  local x = make.conv(make.depthwise(make.conv(0, 32, 3, 2, "relu6"), 3, 1, "relu6"), 16, 1, 1)
  for _, stage in ipairs { { 24, 2, 2 }, { 32, 3, 2 }, { 64, 4, 2 }, { 96, 3, 1 }, { 160, 3, 2 }, { 320, 1, 1 } } do
    for block = 1, stage[2] do
      local wide = make.conv(x, 6 * net[x].outputs, 1, 1, "relu6")
      local y = make.conv(make.depthwise(wide, 3, block == 1 and stage[3] or 1, "relu6"), stage[1], 1, 1)
      x = block == 1 and y or make.sum(x, y)
    end
  end
  make.conv(make.average(make.conv(x, 1280, 1, 1, "relu6")), 1000, 1, 1)
  return net
end

function networks.squeezenet()
  local net, make = builder(224)
  local x = make.conv(0, 64, 3, 2, "relu")
  for index, narrow in ipairs { 16, 16, 32, 32, 48, 48, 64, 64 } do
    if index == 1 or index == 3 or index == 5 then x = make.max_pool(x) end
    x = make.conv(x, narrow, 1, 1, "relu")
    x = make.concat(make.conv(x, 4 * narrow, 1, 1, "relu"), make.conv(x, 4 * narrow, 3, 1, "relu"))
  end
  make.average(make.conv(x, 1000, 1, 1, "relu"))
  return net
end

function networks.resnet18()
  local net, make = builder(224)
  local x = make.max_pool(make.conv(0, 64, 7, 2, "relu"))
  for _, channels in ipairs { 64, 64, 128, 128, 256, 256, 512, 512 } do
    local stride = channels == net[x].outputs and 1 or 2
    local y = make.conv(make.conv(x, channels, 3, stride, "relu"), channels, 3, 1)
    x = make.sum(stride == 1 and x or make.conv(x, channels, 1, 2), y, "relu")
  end
  make.conv(make.average(x), 1000, 1, 1)
  return net
end

-- The backbone of the short-range face detector, with 1x1 convolutions on the shortcuts that change shape.
function networks.blazeface()
  local net, make = builder(128)
  local x = make.conv(0, 24, 5, 2, "relu")
  for index, channels in ipairs { 24, 28, 32, 36, 42, 48, 56, 64, 72, 80, 88, 96, 96, 96, 96, 96 } do
    local stride = (index == 3 or index == 6 or index == 12) and 2 or 1
    local shortcut = stride == 1 and channels == net[x].outputs and x or make.conv(x, channels, 1, stride)
    x = make.sum(shortcut, make.conv(make.depthwise(x, 3, stride), channels, 1, 1), "relu")
  end
  make.conv(x, 102, 1, 1)
  return net
end

return networks
