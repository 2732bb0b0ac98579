-- Attention with no memory for its scores: in one dispatch, or in two where groups share the keys of a few queries.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local map = require "glnn.kernels.map"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local attention = {}

---The kernel's text grows with the features of a query, so wider heads are left to products.
attention.MOST_FEATURES = 256

local NO_WINDOW = 2 ^ 30

---Of a kernel's loops, besides those through the keys.
local TURNS_OUTSIDE_KEYS = 1000

---@class glnn.Attention
---@field scale number
---@field causal? boolean
---@field first_place? glnn.Size # of the first query among the keys, from 0, unless a tensor gives it
---@field window? integer
---@field softcap? number
---@field boolean_mask? boolean
---@field plain_softmax? boolean # the compiler found it among products: see shaders/common/weighted_sums.glsl

---@class glnn.AttentionViews
---@field queries glnn.View # batch x heads x queries x features
---@field keys glnn.View # batch x shared heads x keys x features
---@field values glnn.View
---@field mask? glnn.View # broadcasts to batch x heads x queries x keys
---@field position? glnn.View # of the first query, from 1

---Where bindings are short, the queries and then the mask go through textures, since a sampler takes none.
---@param schedule glnn.Schedule
---@param reads glnn.AttentionViews
---@return glnn.Schedule # for the launch
local function fit_bindings(schedule, reads)
  local excess = #list.keys(reads) + 1 - schedule:most_bindings()
  if excess <= 0 then return schedule end
  local sampling = schedule:branch(setmetatable({ sampled = true }, { __index = schedule.profile }))
  sampling.steps = schedule.steps
  sampling.storage = "texture"
  sampling.buffered = false
  for _, name in ipairs(list.slice({ "queries", "mask" }, 1, excess)) do
    local view = reads[name]
    if view.slot.kind ~= "texture" then
      local code = "  vec4 result = vec4(load_operand1(row, slice));\n"
      reads[name] = sampling:allocate(view.shape, "float32", true)
      map.run(sampling, reads[name], { code = code, declarations = "", operands = { view }, scalars = {} })
    end
  end
  return sampling
end

---The sizes that both kernels go by.
---@class glnn.AttentionSizes
---@field heads glnn.Size # of the keys, in the whole batch
---@field rows glnn.Size # of queries, for each of those
---@field keys glnn.Size
---@field depth_slices integer
---@field value_slices integer

---An invocation on a processor holds this many vectors of queries and sums. Wider values are made in parts, each of
---which works out the scores again. More queries would share each load of a key, but take much longer to compile.
local HELD_VECTORS, MOST_HELD_SLICES, MOST_HELD_QUERIES, MOST_EAGER_QUERIES = 128, 16, 4, 2

local TURNS_FOR_KEY = 3

---A smaller team would leave lanes of a processor's vector idle.
local LEAST_TEAM = 8

---@param schedule glnn.Schedule
---@param invocations glnn.Size # without teams
---@param key_count glnn.Size
---@param member_bytes integer # of shared memory
---@return integer
local function team_size(schedule, invocations, key_count, member_bytes)
  local most = math.min(schedule.limits.shared_bytes / member_bytes, 64)
  local is_idle = 4 * sizes.estimate(invocations) < schedule.profile.busy_invocations
  local wanted = is_idle and math.max(schedule.profile.team_size, LEAST_TEAM) or 1
  local keys_each = math.floor((schedule.MOST_TURNS - TURNS_OUTSIDE_KEYS) / TURNS_FOR_KEY)
  local size = 1
  while 2 * size <= most and (size < wanted or sizes.less(size * keys_each, key_count)) do
    size = 2 * size
  end
  if sizes.less(size * keys_each, key_count) then
    errors.unsupported("size: attention over more than %d keys on this device", size * keys_each)
  end
  return size
end

---See shaders/attention.glsl.
---@param schedule glnn.Schedule
---@param launch glnn.Launch
---@param size glnn.AttentionSizes
local function launch_in_registers(schedule, launch, size)
  local parameters, uniforms = assert(launch.parameters), assert(launch.uniforms)
  uniforms.value_parts = shapes.pieces(size.value_slices, MOST_HELD_SLICES)
  local slices = shapes.pieces(size.value_slices, uniforms.value_parts)
  local fitting = math.floor(HELD_VECTORS / (size.depth_slices + slices))
  local most = math.min(schedule.packs and MOST_HELD_QUERIES or MOST_EAGER_QUERIES, schedule.profile.tiles[1][1])
  local tile = math.min(fitting, most, sizes.estimate(size.rows))
  uniforms.tiles = shapes.pieces(size.rows, tile)
  local invocations = size.heads * uniforms.tiles * uniforms.value_parts
  local member_bytes = tile * (16 * slices + 8) -- a query's sums, with its largest score and its total
  local team = team_size(schedule, invocations, size.keys, member_bytes)
  uniforms.members = team
  parameters.tile = tile
  parameters.waiting = tile - 1
  parameters.slices = slices
  parameters.depth_slices = size.depth_slices
  parameters.team = team
  parameters.teamed = team > 1
  launch.kernel = "attention"
  launch.invocations = invocations * team
  launch.group_size = team > 1 and team or nil
  launch.work = shapes.pieces(size.keys, team) * 4 * tile * (size.depth_slices + slices)
  schedule:launch(launch)
end

local GROUP_SIZE = 64

---Fewer rows would leave most of a group's teams idle, so the whole group is one team.
local FEWEST_ROWS_FOR_TEAMS = 16

---@param count integer
---@param most integer # a power of two
---@return integer # the largest power of two that divides the count
local function even_share(count, most) return count % most == 0 and most or even_share(count, math.floor(most / 2)) end

---How a group shares its work: the parameters of shaders/attention_tiled.glsl.
---@param profile glnn.Profile
---@param size glnn.AttentionSizes
---@return table
local function arrange_group(profile, size)
  local rows, loads = sizes.estimate(size.rows), assert(profile.attention_loads)
  local most_rows, most_slices = list.unpack(profile.attention_tile)
  local group ---@type table
  if rows < FEWEST_ROWS_FOR_TEAMS then
    local across = size.value_slices <= 16 and 16 or size.value_slices <= 32 and 32 or 64
    group = { team = GROUP_SIZE, across = across, keys = 1, rows = shapes.pieces(rows, shapes.pieces(rows, most_rows)) }
  elseif profile.staged then
    group = { team = 8, across = 8, keys = 4, rows = most_rows, staged = true }
  else
    group = { team = 16, across = 16, keys = 2, rows = most_rows }
  end
  group.layers = math.floor(group.team / group.across)
  group.layered = group.layers > 1
  group.radix = group.team == 16 and 4 or 8
  group.levels = group.team == group.radix and 1 or 2

  local slices = shapes.pieces(size.value_slices, group.across)
  group.slices = shapes.pieces(slices, shapes.pieces(slices, most_slices))
  group.slices_a_turn = even_share(group.slices, loads >= 16 and 2 or 1)
  group.passes = math.floor(group.slices / group.slices_a_turn)
  group.copies = 4 * group.slices_a_turn
  group.depth_a_turn = even_share(size.depth_slices, math.ceil(loads / (2 * group.keys)))
  group.keys_a_turn = group.staged and group.keys or math.max(loads, group.keys)
  return group
end

---A part of the keys is at least this many blocks: for one team, and for several, which leave more rows to be joined.
local SHORTEST_PART, SHORTEST_PART_OF_TEAMS = 1, 4

---A group of attention takes the registers of several of a product's, so this much fewer invocations fill a GPU.
local INVOCATION_WEIGHT = 4

---How many groups may share a tile's keys: as many as keep the GPU busy, and their loops short enough.
---@param schedule glnn.Schedule
---@param groups glnn.Size # if none did
---@param shortest_parts glnn.Size # how many the keys would make
---@param longest_parts glnn.Size
---@return glnn.Size
local function count_parts(schedule, groups, shortest_parts, longest_parts)
  local busy_groups = math.floor(schedule.profile.busy_invocations / (INVOCATION_WEIGHT * GROUP_SIZE))
  local pays = 2 * sizes.estimate(groups) <= busy_groups and sizes.estimate(shortest_parts) > 2
  if not pays and sizes.at_most(longest_parts, 1) then return 1 end
  return sizes.max(sizes.min(sizes.quotient(busy_groups, groups), shortest_parts), longest_parts)
end

---@param schedule glnn.Schedule
---@param launch glnn.Launch
---@param size glnn.AttentionSizes
local function launch_tiled(schedule, launch, size)
  local uniforms, target = assert(launch.uniforms), assert(launch.target)
  local group = arrange_group(schedule.profile, size)
  local block = group.team * group.keys
  uniforms.key_slices = size.depth_slices
  uniforms.block_keys = block
  uniforms.tiles = shapes.pieces(size.rows, math.floor(GROUP_SIZE / group.team) * group.rows)
  uniforms.value_parts = shapes.pieces(size.value_slices, group.across * group.slices)
  uniforms.shortest_part = group.team == GROUP_SIZE and SHORTEST_PART or SHORTEST_PART_OF_TEAMS

  local groups, blocks = size.heads * uniforms.tiles * uniforms.value_parts, shapes.pieces(size.keys, block)
  local turns_for_block = 2 * size.depth_slices + group.passes * (block + 1) + 4
  local longest_part = math.floor((schedule.MOST_TURNS - TURNS_OUTSIDE_KEYS) / turns_for_block)
  local parts =
    count_parts(schedule, groups, shapes.pieces(blocks, uniforms.shortest_part), shapes.pieces(blocks, longest_part))
  uniforms.parts = parts
  group.split = parts ~= 1
  for name, value in pairs(group) do
    launch.parameters[name] = value
  end
  launch.kernel = "attention_tiled"
  launch.invocations = groups * parts * GROUP_SIZE
  launch.group_size = GROUP_SIZE
  launch.work = shapes.pieces(blocks, parts) * 4 * group.rows * group.keys * (size.depth_slices + size.value_slices)
  if not group.split then return schedule:launch(launch) end

  local rows = views.rows(target.view)
  local partial = schedule:allocate({ rows * parts, 4 * (size.value_slices + 1) }, "float32", true)
  launch.target = { view = partial }
  schedule:launch(launch)
  schedule:launch {
    kernel = "attention_join",
    invocations = rows * size.value_slices,
    work = 8 * parts,
    parameters = {
      parts_a_turn = math.min(schedule.profile.attention_loads, 8),
      plain_softmax = launch.parameters.plain_softmax,
    },
    uniforms = { slices = size.value_slices, parts = parts },
    reads = { source = partial },
    target = target,
  }
end

---@param schedule glnn.Schedule
---@param how glnn.Attention
---@param reads glnn.AttentionViews
---@param target glnn.Target # batch x queries x heads x the values' features
function attention.run(schedule, how, reads, target)
  schedule = fit_bindings(schedule, reads)
  local batches, heads, query_count = list.unpack(reads.queries.shape)
  local key_heads, key_count = reads.keys.shape[2], reads.keys.shape[3]
  local sharing = sizes.quotient(heads, key_heads)
  if reads.mask then reads.mask = views.broadcast(reads.mask, { batches, heads, query_count, key_count }) end
  local size = {
    heads = batches * key_heads,
    rows = query_count * sharing,
    keys = key_count,
    depth_slices = sizes.fix(views.slices(reads.keys)),
    value_slices = sizes.fix(views.slices(reads.values)),
  }
  local launch = {
    kernel = "",
    invocations = 0,
    parameters = {
      causal = how.causal or false,
      capped = how.softcap ~= nil,
      positioned = reads.position ~= nil,
      masked = reads.mask ~= nil,
      plain_softmax = how.plain_softmax or false,
      boolean_mask = how.boolean_mask or false,
    },
    uniforms = {
      query_count = query_count,
      key_count = key_count,
      key_heads = key_heads,
      sharing = sharing,
      value_slices = size.value_slices,
      first_place = how.first_place or 0,
      window = math.min(how.window or NO_WINDOW, NO_WINDOW),
      scale = how.scale,
      softcap = how.softcap,
    },
    reads = reads,
    masked = { queries = true, keys = true },
    target = target,
  }
  local launch_kernel = schedule.profile.tiled_attention and launch_tiled or launch_in_registers
  launch_kernel(schedule, launch, size)
end

return attention
