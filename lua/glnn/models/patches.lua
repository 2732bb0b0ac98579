-- What vision transformers share: how a picture becomes tokens, and the names of their attention.
local errors = require "glnn.base.errors"
local glnn = require "glnn"

local nn = glnn.nn

local patches = {}

---A size of a config, which is one number or a height and a width.
---@param config glnn.Config
---@param key string
---@return integer[]
local function sides(config, key)
  if type(config.values[key]) == "table" then return config:counts(key, 2) end
  return { config:count(key), config:count(key) }
end

---Projects each patch of batch x channels x height x width, and gives batch x patches x features, row by row.
local Projection = nn.Module "PatchProjection" --[[@as any]]

function Projection:init(config, weights)
  self.image_size = sides(config, "image_size")
  self.patch_size = sides(config, "patch_size")
  self.count = self:grid(self.image_size[1], self.image_size[2]).count
  local channels, width = config:count "num_channels", config:count "hidden_size"
  self.convolution = nn.Conv2d(weights, channels, width, self.patch_size, { stride = self.patch_size })
end

---@return { [1]: integer, [2]: integer, count: integer } # the rows and columns of patches in a picture
function Projection:grid(height, width)
  local rows, columns = math.floor(height / self.patch_size[1]), math.floor(width / self.patch_size[2])
  return { rows, columns, count = rows * columns }
end

function Projection:forward(pixels) return self.convolution(pixels):flatten(3):transpose(2, 3) end

patches.Projection = Projection

---A class token and then the patches, each with its position added.
local Embeddings = nn.Module "PatchEmbeddings" --[[@as any]]

---@param config glnn.Config
---@param weights glnn.Weights
---@param stretches? boolean # the positions are resized for a picture of another size
function Embeddings:init(config, weights, stretches)
  local width = config:count "hidden_size"
  self.patches = Projection(config, weights:within "patch_embeddings.projection")
  self.cls_token = weights:tensor("cls_token", { 1, 1, width })
  self.positions = weights:tensor("position_embeddings", { 1, self.patches.count + 1, width })
  self.stretches = stretches
end

---@return glnn.Tensor # 1 x tokens x features
function Embeddings:positions_for(height, width)
  local trained, grid = self.patches.image_size, self.patches:grid(height, width)
  if not self.stretches then
    if height == trained[1] and width == trained[2] then return self.positions end
    errors.raise("the model takes pictures of %dx%d, not %dx%d", trained[2], trained[1], width, height)
  end
  if grid.count == self.patches.count and height == width then return self.positions end
  local side = math.floor(math.sqrt(self.patches.count))
  local planes = self.positions:slice(2, 2):transpose(2, 3):unflatten(3, { side, side })
  local stretched = planes:interpolate { size = { grid[1], grid[2] }, mode = "bicubic" }
  return glnn.concat({ self.positions:narrow(2, 1, 1), stretched:flatten(3):transpose(2, 3) }, 2)
end

function Embeddings:forward(pixels)
  local first = self.cls_token:expand { pixels:open_size(1), 1, self.cls_token:size(3) }
  return glnn.concat({ first, self.patches(pixels) }, 2) + self:positions_for(pixels:size(3), pixels:size(4))
end

patches.Embeddings = Embeddings

---The options of ViT's and DINOv2's attention, with names from a layer's weights.
---@param config glnn.Config
---@return glnn.HeadOptions
function patches.attention(config)
  config:expect("is_causal", false)
  local bias = config:get("qkv_bias", "boolean", false)
  return {
    names = {
      "attention.attention.query",
      "attention.attention.key",
      "attention.attention.value",
      "attention.output.dense",
    },
    bias = { bias, bias, bias, true },
    head_size = config:has "head_dim" and config:count "head_dim" or nil,
  }
end

return patches
