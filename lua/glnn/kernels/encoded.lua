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
encoded.MOST_VECTORS = 2

---A fixed number of rows up to this is a batch, and each invocation takes all. A matrix's tile would be half empty.
local LARGEST_BATCH = 4

---Each member of a vector's team reads its own cache line of the vector. And at least this share of them should have
---work in a turn, on average.
local LARGEST_VECTOR_TEAM, LEAST_BUSY_SHARE = 16, 0.75

---Of a matrix product's teams. A member should have enough turns to repay its share of the reduction, and may have
---half as many where the device would otherwise be mostly idle.
local GROUP_SIZE, LARGEST_TEAM, ENOUGH_TURNS = 64, 16, 8

local TEXEL_BYTES = 16

---Some rows of a matrix, in one buffer or texture.
---@class glnn.EncodedPart
---@field view glnn.View
---@field encoding glnn.Encoding
---@field depth integer
---@field first_row integer # from 0; a multiple of four
---@field rows integer # of each matrix, if a gated product stores two

---The work of its neighbours that a product has taken in.
---@class glnn.EncodedProduct
---@field norm? { kind: "layer"|"root_mean_square", epsilon: number, row: integer } # of its input, and its weight's row
---@field gate? { activations: string[], first_constants: integer } # for each factor; how many rows the first reads
---@field sharing? integer # each row of the result chooses its matrix, and this many have the same input

---How many rows one part can hold.
---@param schedule glnn.Schedule
---@param encoding glnn.Encoding
---@param depth integer
---@param sharing integer # how many matrices have that many in it
---@return integer
function encoded.most_rows(schedule, encoding, depth, sharing)
  local texels = math.floor(storage.most_constant_bytes(schedule.context) / TEXEL_BYTES)
  if schedule.storage == "texture" then
    texels = math.min(texels, storage.TEXTURE_WIDTH * (schedule.limits.texture_size - 1))
  end
  return 4 * math.max(math.floor(texels / sharing / encodings.row_words(encoding, depth)), 1)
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
---@param run integer # the slices of codes that are read at once: 1, 2, 4 or 8
---@return glnn.Launch
local function reading(schedule, kernel, part, run)
  local encoding, is_texture = part.encoding, part.view.slot.kind == "texture"
  local words = encodings.plane_words(encoding, part.depth)
  local low_bits, high_bits = encodings.plane_bits(encoding)
  local parameters = {
    sampled = is_texture and schedule.profile.sampled,
    image = is_texture,
    run = run,
    middle_code = encoding.is_nonlinear and 128 or math.floor(2 ^ math.min(encoding.bits - 1, 7)),
    nonlinear = encoding.is_nonlinear,
    two_bits = encoding.bits == 2,
    low_bits = low_bits,
    low_words = shapes.pieces(run * low_bits, 8),
    splits_low_word = run * low_bits < 8,
    high_bits = high_bits > 0 and high_bits,
    high_words = shapes.pieces(run * high_bits, 8),
    splits_high_word = run * high_bits % 8 ~= 0,
    bytes = encoding.bits == 8,
    sixteen_bits = encoding.bits == 16,
    scaled = encoding.scaling ~= nil,
  }
  parameters[encoding.dtype or encoding.scaling] = true
  local uniforms = {
    depth = part.depth,
    group_words = encodings.row_words(encoding, part.depth),
    plane_start = { 0, words[1], words[1] + words[2], words[1] + words[2] + words[3] },
    block_shift = math.floor(math.log(encoding.elements, 2) + 0.5) - 2,
  }
  local memory = { weights_memory = part.view }
  return { kernel = kernel, invocations = 0, parameters = parameters, uniforms = uniforms, updates = memory }
end

---@param encoding glnn.Encoding
---@return integer # how many slices have one scale, or 8 if more do
local function scale_span(encoding)
  local has_short_blocks = encoding.scaling == "nested_scale"
    or encoding.scaling == "nested_nibbles"
    or encoding.elements == 16
  return has_short_blocks and 4 or 8
end

---Whether decoding takes so many of the registers that an invocation must do less, and cannot gate.
---@param profile glnn.Profile
---@param encoding glnn.Encoding
---@return boolean
function encoded.is_cramped(profile, encoding)
  local has_two_planes = select(2, encodings.plane_bits(encoding)) > 0
  local has_two_steps = encoding.scaling == "nested" or encoding.scaling == "nested_nibbles"
  return profile.few_registers and (has_two_planes or has_two_steps or encoding.is_nonlinear == true)
end

---Adds what shaders/common/encoded_product.glsl needs.
---@param launch glnn.Launch
---@param part glnn.EncodedPart
---@param how glnn.EncodedProduct
---@param sums integer # that an invocation can keep for each row
---@return integer # how many tiles a row of the result has
local function describe_product(launch, part, how, sums)
  local parameters, uniforms = assert(launch.parameters), assert(launch.uniforms)
  parameters.factors = how.gate and 2 or 1
  parameters.tile_slices = math.max(math.floor(sums / parameters.factors), 1)
  parameters.sums = parameters.factors * parameters.tile_slices
  parameters.ragged = part.depth % (4 * parameters.run) ~= 0
  if how.gate then
    parameters.gated = true
    parameters.first_activation = how.gate.activations[1]
    parameters.second_activation = how.gate.activations[2]
    parameters.first_constants = how.gate.first_constants
  end
  uniforms.slices = shapes.pieces(part.rows, 4)
  uniforms.first_slice = math.floor(part.first_row / 4)
  return shapes.pieces(uniforms.slices, parameters.tile_slices)
end

---@param schedule glnn.Schedule
---@param tiles glnn.Size
---@param runs integer # in the depth
---@return integer
local function vector_team(schedule, tiles, runs)
  local size = math.min(team.size(schedule, tiles, math.huge), LARGEST_VECTOR_TEAM)
  while runs < LEAST_BUSY_SHARE * size * shapes.pieces(runs, size) do
    size = math.floor(size / 2)
  end
  return size
end

---@param schedule glnn.Schedule
---@param how glnn.EncodedProduct
---@param reads table
---@param part glnn.EncodedPart
---@param target glnn.Target
local function multiply_vectors(schedule, how, reads, part, target)
  local profile, rows = schedule.profile, views.rows(reads.choices or reads.source)
  local is_short = how.gate and profile.few_registers or encoded.is_cramped(profile, part.encoding)
  local run = is_short and 2 or profile.vector_run
  local launch = reading(schedule, "matvec", part, run)
  local parameters, uniforms = assert(launch.parameters), assert(launch.uniforms)
  local tiles = describe_product(launch, part, how, profile.vector_slices)
  if how.sharing then
    parameters.chosen = true
    uniforms.sharing = how.sharing
    uniforms.matrix_slices = views.slices(target.view)
    tiles = shapes.pieces(uniforms.matrix_slices, parameters.tile_slices)
  end
  parameters.span = math.min(scale_span(part.encoding), run)
  parameters.spans = math.floor(run / parameters.span)
  if how.norm then
    parameters[how.norm.kind] = true
    uniforms.epsilon = how.norm.epsilon
    uniforms.norm_row = how.norm.row
  end
  local size = vector_team(schedule, rows * tiles, shapes.pieces(part.depth, 4 * run))
  uniforms.tiles = tiles
  uniforms.stripe = shapes.pieces(tiles, 8)
  launch.reads = reads
  launch.target = target
  launch.invocations = rows * (size > 1 and tiles or 8 * uniforms.stripe)
  launch.work = 4 * parameters.sums * part.depth
  team.launch(schedule, launch, size)
end

---@param schedule glnn.Schedule
---@param how glnn.EncodedProduct
---@param reads table<string, glnn.View>
---@param part glnn.EncodedPart
---@param target glnn.Target
local function multiply_batch(schedule, how, reads, part, target)
  local profile = schedule.profile
  local run = encoded.is_cramped(profile, part.encoding) and 1 or math.floor(profile.vector_run / 2)
  local launch = reading(schedule, "matvec_batch", part, run)
  local parameters, uniforms = assert(launch.parameters), assert(launch.uniforms)
  local tiles = describe_product(launch, part, how, profile.vector_slices)
  local size = vector_team(schedule, tiles, shapes.pieces(part.depth, 4 * run))
  parameters.vectors = sizes.simplest(views.rows(reads.source))
  uniforms.stripe = shapes.pieces(tiles, 8)
  launch.reads = reads
  launch.target = target
  launch.invocations = size > 1 and tiles or 8 * uniforms.stripe
  launch.work = 4 * parameters.vectors * parameters.sums * part.depth
  team.launch(schedule, launch, size)
end

---@param schedule glnn.Schedule
---@param members integer
---@param runs integer # in the depth
---@return integer # the most tiles for which teams of that size pay
local function most_tiles(schedule, members, runs)
  local profile, turns = schedule.profile, runs / members
  if members > math.min(profile.team_size, LARGEST_TEAM) or 2 * turns < ENOUGH_TURNS then return 0 end
  return math.floor(profile.busy_invocations / members / (turns < ENOUGH_TURNS and 4 or 1))
end

---One plan serves short and long prompts, so the size of a team follows that of each run.
---@param schedule glnn.Schedule
---@param tiles glnn.Size
---@param runs integer # in the depth
---@param sums integer # of four floats, in a tile
---@return glnn.Size members # a power of two
---@return glnn.Size levels # its logarithm
local function matrix_team(schedule, tiles, runs, sums)
  local fits = 16 * GROUP_SIZE * sums <= schedule.limits.shared_bytes
  if not fits or sizes.estimate(tiles) > most_tiles(schedule, 2, runs) then return 1, 0 end
  local members, levels = 2, 1
  for level = 2, team.levels(LARGEST_TEAM) do
    local size = math.floor(2 ^ level)
    local pays = sizes.min(sizes.quotient(most_tiles(schedule, size, runs), tiles), 1)
    members = members + pays * math.floor(size / 2)
    levels = levels + pays
  end
  return members, levels
end

---@param schedule glnn.Schedule
---@param how glnn.EncodedProduct
---@param reads table
---@param part glnn.EncodedPart
---@param target glnn.Target
local function multiply_matrix(schedule, how, reads, part, target)
  local profile, rows, factors = schedule.profile, views.rows(reads.source), how.gate and 2 or 1
  local tile = tiling.choose(profile.encoded_tiles or profile.tiles, rows, factors * shapes.pieces(part.rows, 4))
  if tile.slices < factors then tile.rows = profile.few_registers and 1 or shapes.pieces(tile.rows, factors) end
  if encoded.is_cramped(profile, part.encoding) then tile.rows = math.min(tile.rows, 2) end
  local run = profile.matrix_run
  local launch = reading(schedule, "matmul_encoded", part, run)
  local parameters, uniforms = assert(launch.parameters), assert(launch.uniforms)
  uniforms.slice_tiles = describe_product(launch, part, how, tile.slices)
  uniforms.rows = rows
  local tiles = shapes.pieces(rows, tile.rows) * uniforms.slice_tiles
  -- Scales are decoded once for a span, unless runs are long enough to repay that, or a gate's would not fit.
  local may_span = tile.slices >= factors
  local turn = may_span and run == 1 and scale_span(part.encoding) or run
  local members, levels = matrix_team(schedule, tiles, shapes.pieces(part.depth, 4 * turn), tile.rows * parameters.sums)

  parameters.tile_rows = tile.rows
  parameters.results = tile.rows * parameters.tile_slices
  parameters.waiting_sums = (tile.rows - 1) * parameters.sums
  parameters.one_block = part.encoding.scaling == "zero_point" and part.encoding.elements >= part.depth
  parameters.in_multiples = parameters.one_block and reads.source.slot.grid ~= nil and views.is_aligned(reads.source)
  parameters.teamed = members ~= 1
  parameters.spanned = may_span and (run == 1 or members == 1)
  parameters.span = parameters.one_block and members == 1 and encoded.MOST_DEPTH or scale_span(part.encoding)
  launch.reads = reads
  launch.target = target
  launch.invocations = tiles
  launch.work = 4 * tile.rows * parameters.sums * shapes.pieces(part.depth, members)
  if parameters.teamed then
    parameters.group_size = GROUP_SIZE
    uniforms.team_bits = levels
    uniforms.last_tile = tiles - 1
    launch.group_size = GROUP_SIZE
    launch.invocations = shapes.pieces(tiles * members, GROUP_SIZE) * GROUP_SIZE
  else
    launch.held_slices = parameters.tile_slices
  end
  schedule:launch(launch)
end

---@param schedule glnn.Schedule
---@param how glnn.EncodedProduct
---@param reads { source: glnn.View, constants: glnn.View?, choices: glnn.View? } # the source is aligned
---@param part glnn.EncodedPart # a row for each of its columns of the result
---@param target glnn.Target
function encoded.multiply(schedule, how, reads, part, target)
  local rows = sizes.simplest(views.rows(reads.source))
  local by_vectors = how.norm or how.sharing or sizes.estimate(rows) <= encoded.MOST_VECTORS
  local is_batch = not sizes.is_open(rows) and rows <= LARGEST_BATCH
  local multiply = by_vectors and multiply_vectors or is_batch and multiply_batch or multiply_matrix
  multiply(schedule, how, reads, part, target)
end

---@param schedule glnn.Schedule
---@param part glnn.EncodedPart
---@param table_rows integer # of all the parts
---@param indices glnn.View # a list
---@param unsigned? boolean # otherwise negative indices count from the end
---@param target glnn.Target
function encoded.gather(schedule, part, table_rows, indices, unsigned, target)
  local launch = reading(schedule, "gather_encoded", part, 1)
  local uniforms = assert(launch.uniforms)
  uniforms.slices = views.slices(target.view)
  launch.can_fault = true
  uniforms.table_rows = table_rows
  uniforms.lowest_index = unsigned and 0 or -table_rows
  uniforms.first_row = part.first_row
  uniforms.part_rows = part.rows
  launch.target = target
  launch.reads = { indices = assert(views.reshape(indices, list.join(indices.shape, { 1 }))) }
  launch.invocations = views.rows(target.view) * uniforms.slices
  schedule:launch(launch)
end

return encoded
