-- DETR: a transformer encodes a ResNet's features, and each of the decoder's queries finds one object or none.
local ResNet = require "glnn.models.resnet"
local TimmResNet = require "glnn.models.timm"
local glnn = require "glnn"
local labels = require "glnn.models.labels"
local list = require "glnn.base.list"

local nn = glnn.nn

---@param settings glnn.Config
---@param prefix string # of the stages' names
---@param stages integer
local function expect_last_stage(settings, prefix, stages)
  for key, last in pairs { out_indices = stages, out_features = prefix .. stages } do
    local chosen = settings:get(key, "table", { last })
    if chosen[#chosen] ~= last and chosen[#chosen] ~= -1 then settings:refuse(key) end
  end
end

---Older configs name one of timm's backbones, and newer ones hold a backbone's config.
---@param config glnn.Config
---@param weights glnn.Weights
---@return glnn.Module
local function backbone(config, weights)
  local own = config:section "backbone_config"
  if own and own:get("model_type", "string") ~= "timm_backbone" then
    own:expect("model_type", "resnet")
    own = own:with_defaults(ResNet.defaults)
    expect_last_stage(own, "stage", #own:counts "depths")
    return ResNet(own, weights)
  end
  if not own then config:expect("use_timm_backbone", true) end
  local settings = own or config:section "backbone_kwargs" or nn.Config {}
  expect_last_stage(settings, "layer", 4)
  local is_dilated = not own and config:get("dilation", "boolean")
  local arguments = {
    in_chans = settings:count("num_channels", config:count "num_channels"),
    output_stride = settings:count("output_stride", is_dilated and 16 or 32),
  }
  local name = (own or config):get("backbone", "string", "resnet50")
  return TimmResNet(nn.Config { architecture = name, model_args = arguments }, weights)
end

---Sines and cosines, in turn, of places that go once round a circle.
---@param count glnn.Size
---@param features integer
---@return glnn.Tensor # count x features
local function waves(count, features)
  local paces = list.map(list.range(0, features / 2 - 1), function(pair) return 10000 ^ (-2 * pair / features) end)
  local angles = ((glnn.arange(count) + 1) / (count + 1e-6) * (2 * math.pi)):unsqueeze(2) * glnn.tensor(paces)
  return glnn.stack({ angles:sin(), angles:cos() }, 3):flatten(2)
end

---@param planes glnn.Tensor # batch x features x rows x columns
---@return glnn.Tensor # cells x features: those of the row, and then of the column
local function cell_positions(planes)
  local rows, columns, half = planes:open_size(3), planes:open_size(4), planes:size(2) / 2
  local shape = { rows, columns, half }
  return glnn
    .concat({ waves(rows, half):unsqueeze(2):expand(shape), waves(columns, half):expand(shape) }, 3)
    :flatten(1, 2)
end

local PROJECTIONS = { names = { "q_proj", "k_proj", "v_proj", "out_proj" }, bias = true }

---A layer of either half. Positions are added to the queries and keys of each attention, and never to its values.
local Layer = nn.Module "DetrLayer" --[[@as any]]

function Layer:init(config, weights, half)
  local width, heads = config:count "d_model", config:count(half .. "_attention_heads")
  for _, name in ipairs { "self_attn", half == "decoder" and "encoder_attn" or nil } do
    self[name] = nn.Attention(weights:within(name), width, heads, PROJECTIONS)
    self[name .. "_layer_norm"] = nn.LayerNorm(weights:within(name .. "_layer_norm"), width)
  end
  local activation = nn.activation(config, "activation_function")
  self.mlp = nn.MLP(weights, width, config:count(half .. "_ffn_dim"), { activation = activation })
  self.final_layer_norm = nn.LayerNorm(weights:within "final_layer_norm", width)
end

function Layer:forward(x, positions, seen)
  x = self.self_attn_layer_norm(x + self.self_attn(x + positions, { value_source = x }))
  if seen then x = self.encoder_attn_layer_norm(x + self.encoder_attn(x + positions, seen)) end
  return self.final_layer_norm(x + self.mlp(x))
end

local Detr = nn.Module "Detr" --[[@as any]]

Detr.defaults = {
  activation_function = "relu",
  d_model = 256,
  decoder_attention_heads = 8,
  decoder_ffn_dim = 2048,
  decoder_layers = 6,
  encoder_attention_heads = 8,
  encoder_ffn_dim = 2048,
  encoder_layers = 6,
  num_channels = 3,
  num_queries = 100,
}

function Detr:init(config, weights)
  config:expect_all { position_embedding_type = "sine", is_causal = false }
  local width = config:count "d_model"
  if width % 4 ~= 0 then config:refuse "d_model" end
  self.backbone = backbone(config, weights:within "backbone.conv_encoder.model")
  self.channels = self.backbone.channels
  self.input_projection = nn.Conv2d(weights:within "input_projection", self.backbone.width, width, 1)
  for _, half in ipairs { "encoder", "decoder" } do
    self[half] = {}
    for index = 1, config:count(half .. "_layers") do
      self[half][index] = Layer(config, weights:within(half .. ".layers", index - 1), half)
    end
  end
  self.queries = weights:tensor("query_position_embeddings.weight", { config:count "num_queries", width })
  self.layernorm = nn.LayerNorm(weights:within "decoder.layernorm", width)
  self.normalises_each_layer = config:get("auxiliary_loss", "boolean")
  self.classifier = labels.classifier(weights:within "class_labels_classifier", width)
  self.bbox_predictor = nn.Sequential {
    nn.Linear(weights:within("bbox_predictor.layers", 0), width, width),
    nn.ReLU(),
    nn.Linear(weights:within("bbox_predictor.layers", 1), width, width),
    nn.ReLU(),
    nn.Linear(weights:within("bbox_predictor.layers", 2), width, 4),
    nn.Sigmoid(),
  }
end

function Detr:forward(pixels)
  local planes = self.input_projection(self.backbone(pixels))
  local cells, positions = planes:flatten(3):transpose(2, 3), cell_positions(planes)
  for _, layer in ipairs(self.encoder) do
    cells = layer(cells, positions)
  end
  local seen = { source = cells + positions, value_source = cells }
  local x = glnn.zeros { pixels:open_size(1), self.queries:size(1), self.queries:size(2) }
  for _, layer in ipairs(self.decoder) do
    x = layer(x, self.queries, seen)
    if self.normalises_each_layer then x = self.layernorm(x) end
  end
  return self.layernorm(x)
end

---@return glnn.Tensor logits # batch x queries x (classes, and then no object)
---@return glnn.Tensor boxes # batch x queries x (centre, size), in shares of the picture
function Detr:detect(pixels)
  local x = self(pixels)
  return self.classifier(x), self.bbox_predictor(x)
end

return Detr
