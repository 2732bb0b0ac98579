-- The parts that transformers' and timm's ResNets share.
local nn = require("glnn").nn

local residual = {}

---@class glnn.NormedConvOptions
---@field size integer # of the kernel
---@field stride? integer
---@field dilation? integer
---@field groups? integer
---@field activation? fun(x: glnn.Tensor): glnn.Tensor

---A convolution that pads its input to keep the size, then a batch norm, and then any activation.
local NormedConv = nn.Module "NormedConv" --[[@as any]]

---@param weights glnn.Weights
---@param names string[] # of the convolution and the norm
---@param inputs integer
---@param outputs integer
---@param options glnn.NormedConvOptions
function NormedConv:init(weights, names, inputs, outputs, options)
  self.convolution = nn.Conv2d(weights:within(names[1]), inputs, outputs, options.size, {
    stride = options.stride,
    padding = math.floor(options.size / 2) * (options.dilation or 1),
    dilation = options.dilation,
    groups = options.groups,
    bias = false,
  })
  self.normalization = nn.BatchNorm2d(weights:within(names[2]), outputs)
  self.activate = options.activation
end

function NormedConv:forward(x)
  x = self.normalization(self.convolution(x))
  return self.activate and self.activate(x) or x
end

residual.NormedConv = NormedConv

local Block = nn.Module "ResidualBlock" --[[@as any]]

---@param layers glnn.Module[]
---@param shortcut? glnn.Module # for a block that changes the size or the width
---@param activation fun(x: glnn.Tensor): glnn.Tensor
function Block:init(layers, shortcut, activation)
  self.layers = nn.Sequential(layers)
  self.shortcut = shortcut or nn.Identity()
  self.activate = activation
end

function Block:forward(x) return self.activate(self.layers(x) + self.shortcut(x)) end

residual.Block = Block

---Defines a family whose `init` sets `layers`, their last `width`, and any `classifier`.
---@param name string
---@return any
function residual.family(name)
  local Network = nn.Module(name) --[[@as any]]
  function Network:forward(pixels) return self.layers(pixels) end
  function Network:pool(pixels) return self(pixels):mean { 3, 4 } end
  function Network:classify(pixels) return self.classifier(self:pool(pixels)) end
  return Network
end

return residual
