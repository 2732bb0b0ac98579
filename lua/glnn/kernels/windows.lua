-- Kernels that slide a window over 1 to 3 axes of a channels-last tensor: convolutions and pools.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local tiling = require "glnn.kernels.tiling"
local views = require "glnn.kernels.views"

local windows = {}

---A depthwise kernel is specialised for windows up to this tall.
local TALLEST_SHARED = 7

---Each list has one entry for each spatial axis.
---@class glnn.Window
---@field size integer[]
---@field stride integer[]
---@field dilation integer[]
---@field before integer[] # padding
---@field after integer[]

---A GLSL point, whose x is the innermost axis.
---@param values integer[]
---@param missing integer # for the y of a 1-D window
---@return integer[]
local function point(values, missing)
  local x = #values
  return { values[x], values[x - 1] or missing, values[x - 2] }
end

---A launch with what common/window.glsl needs.
---@param kernel string
---@param source glnn.View
---@param window glnn.Window
---@param target glnn.Target
---@return glnn.Launch
local function window_launch(kernel, source, window, target)
  local last, volume = #source.shape - 1, #window.size == 3
  local steps = list.map(list.range(2, last), function(axis) return views.step(source, axis) end)
  return {
    kernel = kernel,
    invocations = 0,
    parameters = { volume = volume, point = volume and "ivec3" or "ivec2", unsigned = volume and "uvec3" or "uvec2" },
    uniforms = {
      source_size = point(list.slice(source.shape, 2, last), 1),
      result_size = point(list.slice(target.view.shape, 2, last), 1),
      window_size = point(window.size, 1),
      stride = point(window.stride, 1),
      dilation = point(window.dilation, 1),
      padding = point(window.before, 0),
      pixel_steps = point(steps, 0),
      image_step = views.step(source, 1),
      taps = shapes.count(window.size),
      slices = views.slices(target.view),
    },
    reads = { source = source },
    target = target,
    dtype = source.slot.format,
    work = 4 * shapes.count(window.size),
    peels_rows = true,
  }
end

---@param schedule glnn.Schedule
---@param what string
---@param turns integer
local function check_turns(schedule, what, turns)
  if sizes.less(schedule.MOST_TURNS, turns) then
    errors.unsupported("size: %s of %d terms, and the limit is %d", what, turns, schedule.MOST_TURNS)
  end
end

---A staged invocation waits for memory so seldom that this much fewer keep a GPU busy.
local STAGED_GAIN = 16

---The largest tile whose blocks are not half empty and still keep the device busy.
---@param schedule glnn.Schedule
---@param rows glnn.Size
---@param slices glnn.Size
---@param channels glnn.Size # of the source
---@return glnn.Tile?
local function staged_tile(schedule, rows, slices, channels)
  if not schedule.profile.staged or not sizes.is_multiple(channels, 4) then return nil end
  local most_rows, most_slices = list.unpack(schedule.profile.staged_tile)
  local held_slices = schedule.profile.convolution_tiles[1][2] -- beside the windows, which take registers too
  local tile_slices = math.min(most_slices, held_slices, shapes.pieces(sizes.estimate(slices), 8))
  for _, tile_rows in ipairs { most_rows, math.ceil(most_rows / 2) } do
    local tile = tiling.staged(schedule, { tile_rows, tile_slices }, rows, slices)
    local invocations = tile and sizes.estimate((select(3, tiling.cover(tile, rows, slices)))) or 0
    if STAGED_GAIN * invocations >= schedule.profile.busy_invocations then return tile end
  end
end

---@param schedule glnn.Schedule
---@param source glnn.View
---@param weights glnn.View # (taps x channels of a group) x result channels; the taps may have axes of their own
---@param window glnn.Window
---@param groups integer # if there are several, each has whole slices on both sides
---@param target glnn.Target
function windows.convolve(schedule, source, weights, window, groups, target)
  local launch = window_launch("convolution", source, window, target)
  local uniforms = assert(launch.uniforms)
  local rows, depth = views.rows(target.view), sizes.quotient(views.channels(source), groups)
  local slices, depth_slices = sizes.quotient(uniforms.slices, groups), shapes.pieces(depth, 4)
  launch.reads.weights = weights

  local are_weights_even = #views.runs(weights, #weights.shape - 1) <= 1
  local tile = groups == 1 and are_weights_even and staged_tile(schedule, rows, slices, depth)
    or tiling.choose(schedule.profile.convolution_tiles, rows, slices)
  tile.halves = tiling.takes_halves(schedule, tile, launch.reads, target)
  local row_tiles, slice_tiles, each = tiling.cover(tile, rows, slices)
  launch.invocations = groups * each
  uniforms.rows = rows
  uniforms.slices = slices
  uniforms.row_tiles = row_tiles
  uniforms.slice_tiles = slice_tiles
  uniforms.weights_step = views.step(weights, #weights.shape - 1)
  local parts
  if tile.staged then
    launch.kernel = "convolution_staged"
    uniforms.depth = uniforms.taps * depth
    uniforms.pixel_slices = depth_slices
    uniforms.part_length, parts = tiling.split(schedule, tile, launch.invocations, uniforms.taps * depth_slices, 1)
    launch.work = sizes.min(uniforms.part_length, uniforms.taps * depth_slices)
  else
    local turns = depth_slices + 2
    check_turns(schedule, "a convolution with taps", turns)
    uniforms.depth = depth
    uniforms.groups = groups
    tile.team = tiling.team(schedule, tile, launch.invocations, depth_slices, uniforms.taps)
    uniforms.part_length, parts = tiling.split(schedule, tile, launch.invocations, uniforms.taps, turns, depth_slices)
    launch.work = sizes.min(uniforms.part_length, uniforms.taps) * depth_slices
  end
  tiling.launch(schedule, launch, tile, parts)
end

---How many pixels at each end of a tile's column may be padding. Windows with less than the usual share a program.
---@param window glnn.Window
---@param height integer
---@return integer? # nil if that depends on the sizes
local function padded_lines(window, height)
  local before, after = point(window.before, 0)[2], point(window.after, 0)[2]
  if sizes.is_open(before) or sizes.is_open(after) then return nil end
  return math.max(before, after, math.floor(height / 2))
end

---@param schedule glnn.Schedule
---@param source glnn.View
---@param weights glnn.View # taps x channels
---@param window glnn.Window
---@param target glnn.Target
function windows.depthwise(schedule, source, weights, window, target)
  local launch = window_launch("depthwise", source, window, target)
  local uniforms, parameters = assert(launch.uniforms), assert(launch.parameters)
  check_turns(schedule, "a depthwise window", uniforms.taps)
  local height, stride, lines = uniforms.window_size[2], uniforms.stride[2], uniforms.result_size[2]
  local shares = uniforms.dilation[2] == 1 and stride <= height and height <= TALLEST_SHARED
  parameters.tile = lines ~= 1 and schedule.profile.window_tile or 1
  parameters.height, parameters.spacing = shares and height or 1, shares and stride or 1
  parameters.pixels = (parameters.tile - 1) * parameters.spacing + parameters.height
  parameters.whole_columns = shares and not parameters.volume
  parameters.short = parameters.tile > 1 and (sizes.is_open(lines) or lines < parameters.tile)
  parameters.edge = shares and not parameters.short and padded_lines(window, height) or parameters.pixels
  uniforms.line_step = shares and 1 or stride
  uniforms.column_tiles = shapes.pieces(lines, parameters.tile)
  uniforms.weights_step = views.step(weights, 1)
  launch.work = launch.work * parameters.tile
  launch.held_slices = 1
  launch.reads.weights = weights
  launch.invocations = sizes.quotient(views.rows(target.view), lines) * uniforms.column_tiles * uniforms.slices
  schedule:launch(launch)
end

---@class glnn.Separable
---@field window glnn.Window # of two axes, with no dilation along a line
---@field is_pool boolean
---@field activation? string # statements that compute `activated` from `value` and `constant(index, slice)`

---@param schedule glnn.Schedule
---@param layer glnn.Separable
---@param reads table # `source`, `weights`, and any `table`: see shaders/separable.glsl
---@param target glnn.Target
function windows.separable(schedule, layer, reads, target)
  local launch = window_launch("separable", reads.source, layer.window, target)
  local uniforms, parameters = assert(launch.uniforms), assert(launch.parameters)
  local columns, slices = uniforms.result_size[1], uniforms.slices
  local tile = { rows = math.max(math.floor(schedule.profile.separable_sums / slices), 1), slices = slices }
  tile.rows = math.min(tile.rows, schedule.profile.window_tile, columns)
  parameters.is_pool = layer.is_pool
  parameters.activation = layer.activation or false
  parameters.width = uniforms.window_size[1]
  parameters.spacing = uniforms.stride[1]
  parameters.pixels = (tile.rows - 1) * parameters.spacing + parameters.width
  uniforms.rows = views.rows(target.view)
  uniforms.depth = views.channels(reads.source)
  uniforms.line_tiles = shapes.pieces(columns, tile.rows)
  uniforms.weights_step = views.step(reads.weights, 1)
  launch.reads = reads
  launch.invocations = sizes.quotient(uniforms.rows, columns) * uniforms.line_tiles
  launch.work = views.slices(reads.source) * (1 + shapes.pieces(uniforms.taps, 4 * slices))
  tiling.launch(schedule, launch, tile, 1)
end

---The work group of the staged kernel, and so the most slices on either side of its product.
windows.STAGED_GROUP = 64

---The same as `separable`, for a layer so small that its launches take longer than its arithmetic.
---@param schedule glnn.Schedule
---@param layer { window: glnn.Window, is_pool: boolean, activation: string? }
---@param reads { source: glnn.View, weights: glnn.View, table: glnn.View? }
---@param target glnn.Target
function windows.separable_staged(schedule, layer, reads, target)
  local launch = window_launch("separable_staged", reads.source, layer.window, target)
  local uniforms, parameters = assert(launch.uniforms), assert(launch.parameters)
  local has_registers = not schedule.profile.few_registers
  parameters.is_pool = layer.is_pool
  parameters.activation = layer.activation or false
  parameters.group_size = windows.STAGED_GROUP
  parameters.turn = has_registers and 4 or 1
  parameters.unrolled = has_registers
  parameters.width = has_registers and uniforms.window_size[1]
  uniforms.rows = views.rows(target.view)
  uniforms.depth = views.channels(reads.source)
  local turns = shapes.pieces(uniforms.depth, 4 * parameters.turn)
  uniforms.group_tiles = math.floor(windows.STAGED_GROUP / math.max(uniforms.slices, turns * parameters.turn))
  uniforms.tile_members = math.floor(windows.STAGED_GROUP / uniforms.group_tiles)
  uniforms.shares = math.min(math.floor(uniforms.tile_members / uniforms.slices), turns)
  -- Taller tiles share more loads of weights, where they are still enough to keep a large GPU busy.
  local is_busy = sizes.estimate(uniforms.rows) * uniforms.tile_members >= schedule.profile.busy_invocations
  parameters.tile_rows = schedule.profile.staged and is_busy and 4 or 2
  launch.reads = reads --[[@as table]]
  launch.held_slices = 1
  launch.group_size = windows.STAGED_GROUP
  launch.invocations = shapes.pieces(uniforms.rows, uniforms.group_tiles * parameters.tile_rows) * launch.group_size
  launch.work = 4 * parameters.tile_rows * (uniforms.taps + uniforms.depth)
  schedule:launch(launch)
end

---@param schedule glnn.Schedule
---@param kind "max"|"argmax"|"average"
---@param source glnn.View
---@param window glnn.Window
---@param counted? { before: integer[], after: integer[] } # the padding that an average counts
---@param target glnn.Target
function windows.pool(schedule, kind, source, window, counted, target)
  local launch = window_launch("pool", source, window, target)
  check_turns(schedule, "a pooling window", launch.uniforms.taps)
  launch.parameters[kind], launch.dtype = true, kind == "argmax" and "int32" or "float32"
  if counted then
    launch.uniforms.counted_before, launch.uniforms.counted_after = point(counted.before, 0), point(counted.after, 0)
  end
  launch.invocations = views.rows(target.view) * launch.uniforms.slices
  schedule:launch(launch)
end

return windows
