-- Layers, with PyTorch's names, arguments and weights. These are their public names.
local activations = require "glnn.nn.activations"
local attention = require "glnn.nn.attention"
local basic = require "glnn.nn.basic"
local feed_forward = require "glnn.nn.feed_forward"
local module = require "glnn.nn.module"
local norms = require "glnn.nn.norms"
local recurrent = require "glnn.nn.recurrent"
local spatial = require "glnn.nn.spatial"
local transformer = require "glnn.nn.transformer"

local nn = {}

nn.Config = require("glnn.nn.config").open
nn.Weights = require("glnn.nn.weights").open

nn.Module = module.define
nn.Sequential = module.Sequential
nn.ModuleList = module.ModuleList

nn.Linear = basic.Linear
nn.Embedding = basic.Embedding
nn.Identity = basic.Identity
nn.Dropout = basic.Dropout
nn.Dropout2d = basic.Dropout2d
nn.Flatten = basic.Flatten
nn.Unflatten = basic.Unflatten
nn.PixelShuffle = basic.PixelShuffle
nn.PixelUnshuffle = basic.PixelUnshuffle
nn.Upsample = basic.Upsample
nn.ZeroPad2d = basic.ZeroPad2d
nn.ReflectionPad2d = basic.ReflectionPad2d
nn.ReplicationPad2d = basic.ReplicationPad2d

nn.Conv1d = spatial.Conv1d
nn.Conv2d = spatial.Conv2d
nn.Conv3d = spatial.Conv3d
nn.ConvTranspose1d = spatial.ConvTranspose1d
nn.ConvTranspose2d = spatial.ConvTranspose2d
nn.ConvTranspose3d = spatial.ConvTranspose3d
nn.MaxPool1d = spatial.MaxPool1d
nn.MaxPool2d = spatial.MaxPool2d
nn.MaxPool3d = spatial.MaxPool3d
nn.AvgPool1d = spatial.AvgPool1d
nn.AvgPool2d = spatial.AvgPool2d
nn.AvgPool3d = spatial.AvgPool3d
nn.AdaptiveMaxPool1d = spatial.AdaptiveMaxPool1d
nn.AdaptiveMaxPool2d = spatial.AdaptiveMaxPool2d
nn.AdaptiveAvgPool1d = spatial.AdaptiveAvgPool1d
nn.AdaptiveAvgPool2d = spatial.AdaptiveAvgPool2d

nn.BatchNorm1d = norms.BatchNorm1d
nn.BatchNorm2d = norms.BatchNorm2d
nn.BatchNorm3d = norms.BatchNorm3d
nn.InstanceNorm1d = norms.InstanceNorm1d
nn.InstanceNorm2d = norms.InstanceNorm2d
nn.InstanceNorm3d = norms.InstanceNorm3d
nn.GroupNorm = norms.GroupNorm
nn.LayerNorm = norms.LayerNorm
nn.RMSNorm = norms.RMSNorm

nn.ReLU = activations.ReLU
nn.ReLU6 = activations.ReLU6
nn.SELU = activations.SELU
nn.SiLU = activations.SiLU
nn.Mish = activations.Mish
nn.Sigmoid = activations.Sigmoid
nn.Tanh = activations.Tanh
nn.Hardsigmoid = activations.Hardsigmoid
nn.Hardswish = activations.Hardswish
nn.Softsign = activations.Softsign
nn.LeakyReLU = activations.LeakyReLU
nn.ELU = activations.ELU
nn.GELU = activations.GELU
nn.Hardtanh = activations.Hardtanh
nn.Softmax = activations.Softmax
nn.LogSoftmax = activations.LogSoftmax
nn.GLU = activations.GLU
nn.Softplus = activations.Softplus
nn.PReLU = activations.PReLU

nn.MultiheadAttention = attention.MultiheadAttention
nn.LSTM = recurrent.LSTM
nn.GRU = recurrent.GRU
nn.RNN = recurrent.RNN
nn.LSTMCell = recurrent.LSTMCell
nn.GRUCell = recurrent.GRUCell

nn.Attention = transformer.Attention
nn.CachedAttention = transformer.CachedAttention
nn.TransformerLayer = transformer.TransformerLayer
nn.MLP = feed_forward.MLP
nn.GatedMLP = feed_forward.GatedMLP
nn.Head = transformer.Head
nn.Rotary = require("glnn.nn.rotary").Rotary
nn.activation = feed_forward.activation
nn.padding_mask = transformer.padding_mask
nn.places = transformer.places

return nn
