-- Generates the functions through which a kernel reads and writes a view, whatever memory is behind it.
local dtypes = require "glnn.base.dtypes"
local faults = require "glnn.kernels.faults"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local storage = require "glnn.device.storage"
local template = require "glnn.kernels.template"
local views = require "glnn.kernels.views"

local accessors = {}

local STORAGE_TEMPLATES = {
  float32 = "storage/words",
  int32 = "storage/words",
  float16 = "storage/halves",
  int8 = "storage/bytes",
  uint8 = "storage/bytes",
  bool = "storage/bytes",
}

---The format and type of the image through which a buffer can be read: by the slice, and by the element.
local TEXELS = {
  float32 = { slices = "rgba32f", elements = "r32f", image = "imageBuffer" },
  float16 = { slices = "rgba16f", image = "imageBuffer" },
  int32 = { slices = "rgba32i", elements = "r32i", image = "iimageBuffer" },
  uint8 = { slices = "rgba8ui", elements = "rgba8ui", image = "uimageBuffer" },
  int8 = { slices = "rgba8i", elements = "rgba8i", image = "iimageBuffer" },
  grid = { slices = "r32i", elements = "r32i", image = "iimageBuffer" },
}

---@param dtype glnn.Dtype
---@return string vector
---@return string scalar
function accessors.types(dtype)
  if dtypes.is_float(dtype) then return "vec4", "float" end
  return "ivec4", "int"
end

---@class glnn.Access
---@field writes? boolean
---@field masked? boolean # lanes past the last channel read as zero
---@field sampled? boolean # a texture is read through a sampler, which takes none of the scarce bindings
---@field texels? boolean # a buffer is read as an image, if its format allows
---@field general? boolean # one program must serve every shape
---@field by_elements? boolean # even where it could be read by slices
---@field shared_with? string # an earlier view of the same memory, whose binding it reads through
---@field binding integer

---@param view glnn.View
---@param access glnn.Access
---@return table # the templates' parameters
local function choose_variant(view, access)
  local general = access.general and not view.padded
  local is_sliced = access.writes and views.takes_slices or views.is_aligned
  local vectors = not general and not access.by_elements and is_sliced(view)
  local vector, scalar = accessors.types(view.slot.format)
  local channels = views.channels(view)
  local mixes_lanes = access.masked or access.writes and view.slot.grid ~= nil
  local texels = access.texels and TEXELS[view.slot.grid and "grid" or view.slot.format] or {}
  local checked = access.writes and faults.checks_halves(view.slot) or false
  return {
    vector = vector,
    scalar = scalar,
    general = general or false,
    vectors = vectors or false,
    one_lane = not general and (channels == 1 or view.strides[#view.shape] == 0),
    masked = mixes_lanes and (access.general or not sizes.is_multiple(channels, 4)) or false,
    moves = view.place_stride ~= nil,
    writes = access.writes or false,
    sampled = access.sampled or false,
    binding = access.binding,
    signed = view.slot.format == "int8",
    byte = STORAGE_TEMPLATES[view.slot.format] == "storage/bytes",
    half = view.slot.format == "float16",
    checked = checked,
    lanes = checked and not sizes.is_multiple(channels, 4) and "RESULT_LANES" or "bvec4(true)",
    grid = view.slot.grid ~= nil,
    texel_format = texels[vectors and "slices" or "elements"] or false,
    texel_image = texels.image or false,
    texture_format = storage.TEXTURE_FORMATS[view.slot.format],
  }
end

---@param slot glnn.Slot
---@param variant table
---@return string
local function storage_template(slot, variant)
  if slot.kind == "texture" then return "storage/texture" end
  if slot.grid then return "storage/grid" end
  return variant.texel_format and "storage/texels" or STORAGE_TEMPLATES[slot.format]
end

---Declares `load_NAME(row, slice)` or `store_NAME(row, slice, value)`, and fills in the step's side of them.
---@param step glnn.Step
---@param name string
---@param view glnn.View
---@param access glnn.Access
---@return string glsl
function accessors.declare(step, name, view, access)
  local variant = choose_variant(view, access)
  local function in_units(elements) return variant.vectors and sizes.quotient(elements, 4) or elements end
  local runs = views.runs(view, #view.shape - 1)
  local outermost = table.remove(runs)
  variant.general = variant.general or access.general and #runs > 0 or false
  variant.name, variant.axes = name, variant.general and shapes.MOST_AXES - 2 or #runs
  variant.nested = variant.axes > 0
  variant.repeated = not access.general and (not outermost or outermost.stride == 0)

  local axes = {}
  for index = 1, variant.axes do
    axes[index] = runs[index] and { runs[index].size, in_units(runs[index].stride) } or { 1, 0 }
  end
  local uniforms = step.uniforms
  uniforms[name .. "_offset"] = in_units(view.offset)
  uniforms[name .. "_row_stride"] = outermost and in_units(outermost.stride) or 0
  uniforms[name .. "_channel_stride"] = view.strides[#view.shape] or 0
  uniforms[name .. "_channels"] = views.channels(view)
  uniforms[name .. "_axes"], uniforms[name .. "_axis_count"] = axes, #runs
  if view.slot.grid then
    uniforms[name .. "_scale"] = view.slot.grid.scale
    uniforms[name .. "_lowest"] = view.slot.grid.lowest
  end
  uniforms[name .. "_place_stride"] = view.place_stride and in_units(view.place_stride)
  local addressing = template.render("common/accessors", variant)
  if access.shared_with then return ("#define get_%s get_%s\n%s"):format(name, access.shared_with, addressing) end
  step.bind[name .. "_memory"] = view.slot
  return template.render(storage_template(view.slot, variant), variant) .. addressing
end

return accessors
