-- A rule that joins a depthwise convolution or a max pool with the 1x1 convolution after it, so that what lies between
-- them is never stored. It suits a narrow layer, where one invocation can hold all of a pixel's results, and a small
-- one, which a work group stages.
local activations = require "glnn.compile.passes.activations"
local fuse = require "glnn.compile.passes.fuse"
local list = require "glnn.base.list"
local ops = require "glnn.ops"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local windows = require "glnn.kernels.windows"

local is, record = ops.is, ops.record

---The kernel is unrolled along the window's width, and its loops are never split.
local WIDEST_WINDOW, MOST_CHANNELS = 5, 4096

---Past this many multiply-adds, the larger tiles of two kernels save more than one launch costs.
local MOST_STAGED_WORK = 2 ^ 23

---@param value glnn.Value
---@return boolean
local function is_window_of_each_channel(value)
  local is_depthwise = is(value, "convolution")
    and value.attributes.groups == value.shape[#value.shape]
    and value.attributes.groups == value.inputs[1].shape[#value.shape]
    and value.inputs[2].constant
  if not (is_depthwise or is(value, "pool") and value.attributes.kind == "max") then return false end
  local window = value.attributes.window
  if #window.size ~= 2 or value.dtype ~= "float32" or sizes.any_open(window) then return false end
  local is_small = math.max(window.size[1], window.size[2]) <= WIDEST_WINDOW
  return is_small and window.dilation[2] == 1 and window.stride[2] <= window.size[2]
end

---@param product glnn.Value
---@param most_slices integer
---@return boolean
local function is_narrow(product, most_slices)
  local depth, width = list.unpack(product.inputs[2].shape)
  if sizes.any_open(list.slice(product.shape, 2)) then return false end
  return depth <= MOST_CHANNELS and shapes.pieces(width, 4) <= most_slices
end

---@param product glnn.Value
---@return boolean
local function is_small(product)
  local depth, width = list.unpack(product.inputs[2].shape)
  local fits = math.max(depth, width) <= 4 * windows.STAGED_GROUP
  return fits and sizes.estimate(shapes.count(product.shape, 1, 3)) * depth * width <= MOST_STAGED_WORK
end

---@param profile glnn.Profile
---@return glnn.Rule[]
return function(profile)
  local most_slices = math.min(profile.separable_slices, profile.most_separable_slices)
  if most_slices == 0 and not profile.staged_separable then return {} end
  ---@type glnn.Rule
  local function join_layers(value, is_used_once)
    local weights = is(value, "matmul") and value.dtype == "float32" and #value.shape == 4 and value.inputs[2]
    if not (weights and weights.constant and #weights.shape == 2) then return nil end
    local group, uses = activations.find(value.inputs[1])
    local first = group and group.root
    if not (group and uses and first and is_window_of_each_channel(first)) then return nil end
    local is_staged = not is_narrow(value, most_slices)
    if is_staged and not (profile.staged_separable and is_small(value)) then return nil end
    -- What another layer reads would be computed twice.
    local function is_private(inner) return uses[inner] > 1 or is_used_once(inner) end
    if not list.all(list.join({ first }, group.members), is_private) then return nil end
    local activation, constants = activations.write(group)
    local rows = list.join({ first.inputs[2] }, constants)
    local inputs = { first.inputs[1], value.inputs[2], rows[2] and record("concat", rows, { axis = 1 }) or rows[1] }
    return record("separable", inputs, {
      window = first.attributes.window,
      is_pool = is(first, "pool"),
      is_staged = is_staged,
      activation = activation,
      layer_names = fuse.layer_names(group),
    })
  end
  return { join_layers }
end
