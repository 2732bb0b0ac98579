-- Attention in one dispatch, with no memory for its scores.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local map = require "glnn.kernels.map"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local views = require "glnn.kernels.views"

local attention = {}

---The kernel's text grows with the features of a query, so wider heads are left to products.
attention.MOST_FEATURES = 256

---Wider values are made in parts, each of which works out the scores again.
local MOST_VALUE_SLICES = 16

---For one invocation. More would share each load of a key, but take much longer to compile.
local MOST_QUERIES, MOST_EAGER_QUERIES = 4, 2

---The kernel's loops make three turns for each key, and more where they also go through its features.
local TURNS_FOR_KEY = 3
local TURNS_OUTSIDE_KEYS = 1000

---A smaller team would leave lanes of a processor's vector idle.
local LEAST_TEAM = 8

local NO_WINDOW = 2 ^ 30

---@class glnn.Attention
---@field scale number
---@field causal? boolean
---@field first_place? glnn.Size # of the first query among the keys, from 0, unless a tensor gives it
---@field window? integer
---@field softcap? number
---@field boolean_mask? boolean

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

---@param schedule glnn.Schedule
---@param invocations glnn.Size # without teams
---@param key_count glnn.Size
---@param member_bytes integer # of shared memory
---@param turns_for_key number
---@return integer
local function team_size(schedule, invocations, key_count, member_bytes, turns_for_key)
  local most = math.min(schedule.limits.shared_bytes / member_bytes, 64)
  local is_idle = 4 * sizes.estimate(invocations) < schedule.profile.busy_invocations
  local wanted = is_idle and math.max(schedule.profile.team_size, LEAST_TEAM) or 1
  local keys_each = math.floor((schedule.MOST_TURNS - TURNS_OUTSIDE_KEYS) / turns_for_key)
  local size = 1
  while 2 * size <= most and (size < wanted or sizes.less(size * keys_each, key_count)) do
    size = 2 * size
  end
  if sizes.less(size * keys_each, key_count) then
    errors.unsupported("size: attention over more than %d keys on this device", size * keys_each)
  end
  return size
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
  local depth_slices, value_slices = sizes.fix(views.slices(reads.keys)), sizes.fix(views.slices(reads.values))
  local vectors = schedule.profile.attention_vectors
  local value_parts = shapes.pieces(value_slices, math.min(MOST_VALUE_SLICES, vectors))
  local slices = shapes.pieces(value_slices, value_parts)

  -- A query that does not fit beside its sums is read again for each key, a few slices to a turn of a loop.
  local queries_in_registers = math.floor(vectors / (depth_slices + slices))
  local held = queries_in_registers > 0
  local slices_a_turn = held and depth_slices or depth_slices % 2 == 0 and 2 or 1
  local most = math.min(schedule.packs and MOST_QUERIES or MOST_EAGER_QUERIES, schedule.profile.tiles[1][1])
  local tile = math.max(math.min(queries_in_registers, most, sizes.estimate(query_count * sharing)), 1)
  local tiles = shapes.pieces(query_count * sharing, tile)
  local invocations = batches * key_heads * tiles * value_parts
  local member_bytes = tile * (16 * slices + 8) -- a query's sums, with its largest score and its total
  local turns_for_key = TURNS_FOR_KEY + (held and 0 or depth_slices / slices_a_turn + 1)
  local team = team_size(schedule, invocations, key_count, member_bytes, turns_for_key)
  if reads.mask then reads.mask = views.broadcast(reads.mask, { batches, heads, query_count, key_count }) end

  schedule:launch {
    kernel = "attention",
    invocations = invocations * team,
    group_size = team > 1 and team or nil,
    work = shapes.pieces(key_count, team) * 4 * tile * (depth_slices + slices),
    parameters = {
      tile = tile,
      waiting = tile - 1,
      slices = slices,
      depth_slices = depth_slices,
      held = held,
      slices_a_turn = slices_a_turn,
      team = team,
      teamed = team > 1,
      causal = how.causal or false,
      capped = how.softcap ~= nil,
      positioned = reads.position ~= nil,
      masked = reads.mask ~= nil,
      boolean_mask = how.boolean_mask or false,
    },
    uniforms = {
      query_count = query_count,
      key_count = key_count,
      key_heads = key_heads,
      sharing = sharing,
      tiles = tiles,
      key_slices = depth_slices,
      members = team,
      value_slices = value_slices,
      value_parts = value_parts,
      first_place = how.first_place or 0,
      window = math.min(how.window or NO_WINDOW, NO_WINDOW),
      scale = how.scale,
      softcap = how.softcap,
    },
    reads = reads,
    masked = { queries = true, keys = true },
    target = target,
  }
end

return attention
