-- The kernels that read encoded weights: products, with a vector or with a matrix, and gathers.
local encodings = require "glnn.array.encodings"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local storage = require "glnn.device.storage"
local team = require "glnn.kernels.team"
local tiling = require "glnn.kernels.tiling"
local views = require "glnn.kernels.views"

local encoded = {}

---One invocation takes a whole row of weights, within the turns that a shader's loops may make.
encoded.MOST_DEPTH = 131072

---Up to this many rows are each multiplied as a vector.
local MOST_VECTORS = 2

local TEXEL_BYTES = 16

---Some rows of a matrix, in one buffer or texture.
---@class glnn.EncodedPart
---@field view glnn.View
---@field encoding glnn.Encoding
---@field depth integer
---@field first_row integer # from 0; a multiple of four
---@field rows integer

---How many rows one part can hold.
---@param schedule glnn.Schedule
---@param encoding glnn.Encoding
---@param depth integer
---@return integer
function encoded.most_rows(schedule, encoding, depth)
  local texels = math.floor(storage.most_constant_bytes(schedule.context) / TEXEL_BYTES)
  if schedule.storage == "texture" then
    texels = math.min(texels, storage.TEXTURE_WIDTH * (schedule.limits.texture_size - 1))
  end
  return 4 * math.max(math.floor(texels / encodings.row_words(encoding, depth)), 1)
end

---@param schedule glnn.Schedule
---@param words glnn.Value # texels x 4
---@return glnn.View
function encoded.place(schedule, words)
  local view = schedule:constant(words, "int32", true)
  if schedule:fits_texture(words.shape) then view.slot.kind = "texture" end
  return view
end

---Starts a launch with what shaders/storage/encoded.glsl needs.
---@param schedule glnn.Schedule
---@param kernel string
---@param part glnn.EncodedPart
---@param target glnn.Target
---@return glnn.Launch
local function reading(schedule, kernel, part, target)
  local encoding, is_texture = part.encoding, part.view.slot.kind == "texture"
  local words = encodings.plane_words(encoding, part.depth)
  local has_short_blocks = encoding.scaling == "nested_scale" or encoding.elements == 16
  local parameters = {
    sampled = is_texture and schedule.profile.sampled,
    image = is_texture,
    bits = encoding.bits,
    low_bits = encoding.bits < 8 and 4 or encoding.bits,
    high_bits = encoding.bits < 8 and encoding.bits - 4 or 0,
    bytes = encoding.bits == 8,
    nibbles = encoding.bits == 4,
    scaled = encoding.scaling ~= nil,
    span = has_short_blocks and 4 or 8,
    spans = has_short_blocks and 2 or 1,
  }
  parameters[encoding.dtype or encoding.scaling] = true
  local uniforms = {
    depth = part.depth,
    group_words = encodings.row_words(encoding, part.depth),
    plane_start = { 0, words[1], words[1] + words[2], words[1] + words[2] + words[3] },
    block_shift = math.floor(math.log(encoding.elements, 2) + 0.5) - 2,
  }
  local memory = { weights_memory = part.view }
  return {
    kernel = kernel,
    invocations = 0,
    parameters = parameters,
    uniforms = uniforms,
    updates = memory,
    target = target,
  }
end

---@param schedule glnn.Schedule
---@param source glnn.View # ... x depth, aligned
---@param part glnn.EncodedPart # a row for each of its columns of the result
---@param target glnn.Target
function encoded.multiply(schedule, source, part, target)
  local rows, slices = views.rows(source), shapes.pieces(part.rows, 4)
  local by_vectors = sizes.estimate(rows) <= MOST_VECTORS
  local launch = reading(schedule, by_vectors and "matvec" or "matmul_encoded", part, target)
  local parameters, uniforms = assert(launch.parameters), assert(launch.uniforms)
  launch.reads = { source = source }
  uniforms.slices = slices
  uniforms.first_slice = math.floor(part.first_row / 4)
  if by_vectors then
    local size = team.size(schedule, sizes.estimate(rows) * slices, math.huge)
    while size > 1 and size >= 2 * shapes.pieces(part.depth, encodings.CHUNK) do
      size = math.floor(size / 2)
    end
    parameters.held = schedule.profile.holds_chunks
    parameters.ragged = part.depth % encodings.CHUNK ~= 0
    uniforms.stripe = shapes.pieces(slices, 8)
    launch.invocations = rows * (size > 1 and slices or 8 * uniforms.stripe)
    launch.work = 4 * part.depth
    return team.launch(schedule, launch, size)
  end
  local tile = tiling.choose(schedule.profile.encoded_tiles or schedule.profile.tiles, rows, slices)
  parameters.tile_rows = tile.rows
  parameters.tile_slices = tile.slices
  parameters.waiting_sums = (tile.rows - 1) * tile.slices
  uniforms.rows = rows
  uniforms.slice_tiles = shapes.pieces(slices, tile.slices)
  parameters.one_block = part.encoding.scaling == "zero_point" and part.encoding.elements >= part.depth
  if parameters.one_block then parameters.span = encoded.MOST_DEPTH end
  launch.masked = { source = true }
  launch.held_slices = tile.slices
  launch.invocations = shapes.pieces(rows, tile.rows) * uniforms.slice_tiles
  launch.work = 4 * tile.rows * tile.slices * part.depth
  schedule:launch(launch)
end

---@param schedule glnn.Schedule
---@param part glnn.EncodedPart
---@param table_rows integer # of all the parts
---@param indices glnn.View # a list
---@param unsigned? boolean # otherwise negative indices count from the end
---@param target glnn.Target
function encoded.gather(schedule, part, table_rows, indices, unsigned, target)
  local launch = reading(schedule, "gather_encoded", part, target)
  local uniforms = assert(launch.uniforms)
  uniforms.slices = views.slices(target.view)
  launch.can_fault = true
  uniforms.table_rows = table_rows
  uniforms.lowest_index = unsigned and 0 or -table_rows
  uniforms.first_row = part.first_row
  uniforms.part_rows = part.rows
  launch.reads = { indices = assert(views.reshape(indices, list.join(indices.shape, { 1 }))) }
  launch.invocations = views.rows(target.view) * uniforms.slices
  schedule:launch(launch)
end

return encoded
