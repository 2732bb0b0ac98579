-- The kernels' parameters: defaults for each kind of GPU, and the changes that a user or the tuner may make.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local families = require "glnn.device.families"
local list = require "glnn.base.list"

local profiles = {}

---@alias glnn.GroupSizeChooser fun(kernel: string, invocations: integer, default: integer, limit: integer): integer?

---@class glnn.KernelOptions
---@field profile? string # whose defaults to start from, such as "nvidia" or "mali"
---@field group_size? integer|glnn.GroupSizeChooser
---@field tile? integer[] # of a product, for one invocation: rows (1, 2, 4, 8 or 16), slices of 4 channels (1 to 8)
---@field window_tile? integer # pixels of a depthwise convolution, for one invocation: 1 to 8
---@field separable_slices? integer # a 1x1 convolution that makes at most this many slices joins the window before it
---@field staged_separable? boolean # a small one joins it whatever its width, through shared memory
---@field staged? boolean # matrix products and convolutions go through shared memory
---@field half_arithmetic? boolean # they multiply in halves where the precision is fp16
---@field team_size? integer # invocations that share a reduction through shared memory: a power of two up to 128
---@field winograd_channels? number # the fewest channels for which 3x3 convolutions use Winograd's method
---@field sampled? boolean # textures are read through samplers rather than as images
---@field texel_buffers? boolean # buffers are read as images where the driver can, and then hold the activations
---@field byte_activations? boolean # a quantized model's activations are stored in 8 bits
---@field busy_invocations? integer # long sums are split until there are about this many

---@class glnn.Profile
---@field storage "buffer"|"texture" # of activations and weights
---@field tiles integer[][] # the preferred first
---@field convolution_tiles integer[][] # a convolution also keeps each row's window in registers
---@field small_model_tiles? integer[][] # for all products, where compiling takes longer than very many runs
---@field encoded_tiles? integer[][] # where `tiles` leave no room to decode weights
---@field vector_run 2|4|8 # the slices of encoded weights that a product with a vector loads before it uses any
---@field few_registers boolean # kernels that join layers must keep little at a time
---@field vector_slices integer # that an invocation makes of such a product
---@field matrix_run 1|2 # as `vector_run`, for a product with a matrix
---@field staged_tile integer[]
---@field finished_rows integer # of a tile, for each copy of its epilogue
---@field group_size integer
---@field choose_group_size? glnn.GroupSizeChooser
---@field window_tile integer
---@field separable_slices integer
---@field most_separable_slices integer # more would spill registers
---@field separable_sums integer # of four floats: a tile has as many pixels as these allow
---@field staged_separable boolean
---@field staged boolean
---@field half_arithmetic boolean # only where a half that overflows becomes infinite: Adreno's saturate
---@field team_size integer
---@field winograd_channels number
---@field blocked_weights number # constant weights of this many elements are stored in blocks of columns
---@field winograd_bytes number # of transformed tiles at a time
---@field winograd_columns 3|6 # of a patch, for one invocation; all six take 144 registers
---@field tiled_attention boolean # a work group shares each block of keys, and the next two fields apply
---@field attention_tile? integer[] # that an invocation sums when there are many queries: rows, and the most slices
---@field attention_loads? integer # of keys or values, that it can have in flight: a power of two
---@field sampled boolean
---@field texel_buffers boolean
---@field byte_activations boolean
---@field busy_invocations integer

local SMALL_TILES = { { 2, 2 }, { 2, 1 }, { 1, 1 } }
local MEDIUM_TILES = { { 4, 2 }, { 4, 1 }, { 1, 2 } }
local INTEL_TILES = { { 4, 4 }, { 4, 2 }, { 1, 2 } }
local LARGE_TILES = { { 8, 4 }, { 8, 2 }, { 1, 4 } }

---Registers are scarce on phones, and shared memory is no faster than the cache on most of them.
local PHONE = {
  storage = "buffer",
  tiles = { { 4, 1 }, { 1, 1 } },
  convolution_tiles = SMALL_TILES,
  vector_run = 4,
  few_registers = true,
  vector_slices = 1,
  matrix_run = 1,
  staged_tile = { 8, 2 },
  finished_rows = 16,
  group_size = 64,
  window_tile = 2,
  separable_slices = 0,
  most_separable_slices = 4,
  separable_sums = 4,
  staged_separable = true,
  staged = false,
  half_arithmetic = false,
  team_size = 16,
  winograd_channels = math.huge,
  blocked_weights = math.huge,
  winograd_bytes = 16 * 2 ^ 20,
  winograd_columns = 3,
  tiled_attention = true,
  attention_tile = { 2, 1 },
  attention_loads = 2,
  sampled = true,
  texel_buffers = false,
  byte_activations = true,
  busy_invocations = 4096,
}

---@param base table
---@param changes table
---@return glnn.Profile
local function derive(base, changes) return setmetatable(changes, { __index = base }) end

local ROOMY = derive(PHONE, {
  tiles = MEDIUM_TILES,
  convolution_tiles = MEDIUM_TILES,
  vector_run = 8,
  few_registers = false,
  most_separable_slices = 16,
  separable_sums = 8,
  attention_tile = { 4, 2 },
  attention_loads = 4,
})
local DESKTOP = derive(ROOMY, {
  encoded_tiles = { { 8, 2 }, { 4, 2 } },
  matrix_run = 2,
  window_tile = 4,
  staged = true,
  team_size = 64,
  winograd_channels = 64,
  attention_tile = { 4, 4 },
  attention_loads = 16,
})

---Only llvmpipe's are timed. docs/performance.md says what each of the others rests on.
---@type table<string, glnn.Profile>
profiles.named = {
  llvmpipe = {
    storage = "texture",
    tiles = LARGE_TILES,
    convolution_tiles = LARGE_TILES,
    small_model_tiles = { { 8, 2 }, { 1, 4 } },
    vector_run = 8,
    few_registers = false,
    vector_slices = 2,
    matrix_run = 1,
    staged_tile = { 8, 4 },
    finished_rows = 2,
    group_size = 32,
    window_tile = 7,
    separable_slices = 0,
    most_separable_slices = 16,
    separable_sums = 48,
    staged_separable = false,
    staged = false,
    half_arithmetic = false,
    team_size = 1,
    winograd_channels = 32,
    blocked_weights = 65536,
    winograd_bytes = 2 ^ 20,
    winograd_columns = 6,
    tiled_attention = false,
    sampled = false,
    texel_buffers = true,
    byte_activations = true,
    busy_invocations = 64,
  },
  nvidia = derive(DESKTOP, { group_size = 128, team_size = 32, busy_invocations = 65536 }),
  amd = derive(DESKTOP, { half_arithmetic = true, busy_invocations = 32768 }),
  intel = derive(DESKTOP, {
    tiles = INTEL_TILES,
    encoded_tiles = MEDIUM_TILES,
    staged_tile = { 4, 4 },
    attention_tile = { 3, 2 },
    attention_loads = 8,
    team_size = 16,
    busy_invocations = 8192,
  }),
  apple = derive(DESKTOP, { team_size = 32, busy_invocations = 8192 }),
  mali = derive(PHONE, { half_arithmetic = true, most_separable_slices = 6 }),
  adreno = derive(ROOMY, { storage = "texture", group_size = 128 }),
  powervr = derive(PHONE, { storage = "texture", group_size = 32, team_size = 32, busy_invocations = 2048 }),
  videocore = derive(PHONE, {
    encoded_tiles = { { 2, 1 }, { 1, 1 } },
    vector_run = 2,
    group_size = 16,
    team_size = 1,
    busy_invocations = 512,
  }),
  other = derive(PHONE, { team_size = 1, busy_invocations = 1024 }),
}

---@param info { renderer: string, vendor: string } # from `context:info()`
---@return glnn.Profile
function profiles.for_device(info) return profiles.named[families.of(info)] or profiles.named.other end

---Under this many multiply-adds, a run gains a fraction of a millisecond from tiles that take twice as long to compile.
local SMALL_MODEL = 1e8

---@param base glnn.Profile
---@param multiply_adds number # of a whole run
---@return glnn.Profile
function profiles.for_work(base, multiply_adds)
  local tiles = base.small_model_tiles
  if not tiles or multiply_adds >= SMALL_MODEL then return base end
  return derive(base, { tiles = tiles, convolution_tiles = tiles })
end

local function one_of(choices)
  return function(what, value) return math.floor(check.choice(what, value, choices)) end
end

local function of_type(expected)
  return function(what, value) return check.type(what, value, expected) end
end

local function positive(what, value) return check.whole(what, value, 1) end

---Each option's check, which gives the value to keep.
local CHECKS = {
  profile = function(what, value) return check.choice(what, value, list.keys(profiles.named)) end,
  group_size = function(what, value) return type(value) == "function" and value or positive(what, value) end,
  window_tile = one_of(list.range(1, 8)),
  separable_slices = one_of(list.range(0, 16)),
  staged_separable = of_type "boolean",
  staged = of_type "boolean",
  half_arithmetic = of_type "boolean",
  team_size = one_of { 1, 2, 4, 8, 16, 32, 64, 128 },
  winograd_channels = of_type "number",
  sampled = of_type "boolean",
  texel_buffers = of_type "boolean",
  byte_activations = of_type "boolean",
  busy_invocations = positive,
  tile = function(what, value)
    if type(value) ~= "table" or #value ~= 2 then errors.raise("%s must be { rows, slices }", what) end
    return {
      one_of { 1, 2, 4, 8, 16 }(what .. "'s rows", value[1]),
      one_of(list.range(1, 8))(what .. "'s slices", value[2]),
    }
  end,
}

---A profile with some of its parameters changed.
---@param base glnn.Profile
---@param options glnn.KernelOptions
---@return glnn.Profile
function profiles.change(base, options)
  local changes = {}
  for name, value in pairs(check.options("kernels", options, list.keys(CHECKS))) do
    changes[name] = CHECKS[name]("kernels: " .. name, value)
  end
  changes.tiles = changes.tile and { changes.tile }
  changes.convolution_tiles = changes.tiles
  changes.encoded_tiles = changes.tiles
  changes.small_model_tiles = changes.tiles
  changes.staged_tile = changes.tile
  if type(changes.group_size) == "function" then
    changes.choose_group_size, changes.group_size = changes.group_size, nil
  end
  return derive(profiles.named[changes.profile] or base, changes)
end

return profiles
