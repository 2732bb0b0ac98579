-- Rotary positions as a config's rope_parameters describe them, with the ways to stretch them over a longer context.
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"
local nn = glnn.nn

local rope = {}

---@param share number
---@return number
local function clamp(share) return math.max(0, math.min(share, 1)) end

---Each kind gives a function from a pair's index, from 0, to the share of its frequency that stays as trained. The
---rest is divided by the settings' factor. A kind may also give a gain.
---@type table<string, fun(settings: glnn.Config, theta: number, size: integer): ...>
local SCALINGS = {}

function SCALINGS.default() return nil end

---It changes nothing within max_position_embeddings, and no context is longer.
SCALINGS.dynamic = SCALINGS.default

function SCALINGS.linear()
  return function() return 0 end
end

---Pairs that turn seldom in the trained context are slowed, those that turn often are kept, and the rest are blended.
function SCALINGS.llama3(settings, theta, size)
  local trained = settings:number "original_max_position_embeddings"
  local few, many = settings:number "low_freq_factor", settings:number "high_freq_factor"
  return function(pair)
    local turns = trained * theta ^ (-2 * pair / size) / (2 * math.pi)
    return turns > many and 1 or turns <= few and 0 or (turns - few) / (many - few)
  end
end

---@param settings glnn.Config
---@return number
local function yarn_gain(settings)
  local function gain(weight) return 1 + 0.1 * weight * math.log(math.max(settings:number "factor", 1)) end
  local over, under = settings:get("mscale", "number", 0), settings:get("mscale_all_dim", "number", 0)
  return settings:number("attention_factor", over ~= 0 and under ~= 0 and gain(over) / gain(under) or gain(1))
end

---Likewise, but the blend is linear in the pair's index, and the scores are sharpened.
function SCALINGS.yarn(settings, theta, size)
  local trained = settings:number "original_max_position_embeddings"
  local function pair_turning(key, default)
    local turns = settings:get(key, "number", 0) == 0 and default or settings:number(key)
    return size * math.log(trained / (2 * math.pi * turns)) / (2 * math.log(theta))
  end
  local first, last = pair_turning("beta_fast", 32), pair_turning("beta_slow", 1)
  if settings:with_defaults({ truncate = true }):get("truncate", "boolean") then
    first, last = math.floor(first), math.ceil(last)
  end
  first, last = math.max(first, 0), math.min(last, size - 1)
  local span = last == first and 0.001 or last - first
  return function(pair) return 1 - clamp((pair - first) / span) end, yarn_gain(settings)
end

---@param settings glnn.Config
---@return string # the key that names the kind of scaling
function rope.kind_key(settings)
  local is_old = settings:has "type" and not settings:has "rope_type"
  return is_old and "type" or "rope_type"
end

---@param settings glnn.Config
---@return string
function rope.kind(settings) return settings:get(rope.kind_key(settings), "string", "default") end

---LongRoPE lists the divisors themselves: one set for a text within the trained length, and one for a longer.
---@param settings glnn.Config
---@param size integer
---@param context_length integer
---@return number[] divisors
---@return number gain
local function listed_divisors(settings, size, context_length)
  local trained = settings:number "original_max_position_embeddings"
  local key = context_length > trained and "long_factor" or "short_factor"
  local divisors = list.map(
    settings:require(key, "table"),
    function(divisor) return settings:with_values({ [key] = divisor }):number(key) end
  )
  if 2 * #divisors ~= size then
    errors.raise("%s in %s has %d numbers, for %d features", key, settings.name, #divisors, size)
  end
  local gain = math.sqrt(1 + math.log(math.max(settings:number "factor", 1)) / math.log(trained))
  return divisors, settings:number("attention_factor", gain)
end

---What each pair's frequency is divided by, if they are scaled, and any gain.
---@param settings glnn.Config
---@param size integer # the features that turn
---@param context_length integer
---@return number[]? divisors
---@return number? gain
function rope.divisors(settings, size, context_length)
  if rope.kind(settings) == "longrope" then return listed_divisors(settings, size, context_length) end
  local scaling = settings:choose(rope.kind_key(settings), SCALINGS, "default")
  local kept_share, gain = scaling(settings, settings:number "rope_theta", size)
  if not kept_share then return nil end
  local factor = settings:number "factor"
  local divisors = list.map(list.range(0, math.floor(size / 2) - 1), function(pair)
    local kept = kept_share(pair)
    return 1 / (kept + (1 - kept) / factor)
  end)
  return divisors, gain
end

---How many of a head's features turn, in a family that honours partial_rotary_factor.
---@param settings glnn.Config
---@param size integer # of a head
---@return integer
function rope.turned(settings, size)
  local turned = math.floor(size * settings:number("partial_rotary_factor", 1))
  if turned > size then settings:refuse "partial_rotary_factor" end
  return turned
end

---The partial_rotary_factor that gives this many features, however its product is rounded.
---@param turned integer
---@param size integer
---@return number
function rope.share(turned, size) return (turned + 0.5) / size end

---LongRoPE where a text may outgrow the trained length. No run sees the whole text, so its caller says whether it has.
---@class glnn.LongRope: glnn.Module
---@field trained_length integer
---@field is_long glnn.State

local LongRope = nn.Module "LongRope" --[[@as any]]

function LongRope:init(settings, size, interleaved)
  self.trained_length = settings:count "original_max_position_embeddings"
  self.is_long = glnn.state {}
  local long, gain = listed_divisors(settings, size, self.trained_length + 1)
  self._long = create.numbers(long, "float32")
  self._short = create.numbers(listed_divisors(settings, size, self.trained_length), "float32")
  self.rotary = nn.Rotary(size, { theta = settings:number "rope_theta", interleaved = interleaved, gain = gain })
end

function LongRope:forward(places)
  local is_long = self.is_long:read():ne(0)
  return self.rotary(places, self._long:where(is_long, self._short))
end

---Whether the factors depend on a text's length, as in transformers. llama.cpp chooses them by the context's.
---@param settings glnn.Config
---@param weights glnn.Weights
---@return boolean
function rope.follows_length(settings, weights)
  return rope.kind(settings) == "longrope"
    and weights.format ~= "gguf"
    and weights:context_length() > settings:number "original_max_position_embeddings"
end

---@class glnn.RopeOptions
---@field interleaved? boolean
---@field stretch? glnn.Tensor # the file's, beyond the settings'
---@field turns_part? boolean # the family honours partial_rotary_factor

---@param settings glnn.Config # one set of rope_parameters
---@param size integer # of a head
---@param weights glnn.Weights
---@param options? glnn.RopeOptions
---@return glnn.Module
function rope.layer(settings, size, weights, options)
  options = options or {}
  if options.turns_part then size = rope.turned(settings, size) end
  local divisors, gain = rope.divisors(settings, size, weights:context_length())
  if divisors and not options.turns_part then settings:expect("partial_rotary_factor", 1) end
  if rope.follows_length(settings, weights) then return LongRope(settings, size, options.interleaved) end
  return nn.Rotary(size, {
    theta = settings:number "rope_theta",
    interleaved = options.interleaved,
    stretch = divisors and create.numbers(divisors, "float32") * (options.stretch or 1) or options.stretch,
    gain = gain,
  })
end

---Gives a set of rope_parameters what it takes from the top of its config.
---@param settings glnn.Config
---@param config glnn.Config
---@param theta number
---@return glnn.Config
function rope.inheriting(settings, config, theta)
  local longest = config:count "max_position_embeddings"
  settings = settings:with_defaults {
    rope_theta = theta,
    original_max_position_embeddings = longest,
    partial_rotary_factor = config:get("partial_rotary_factor", "number"),
  }
  local infers_factor = rope.kind(settings) == "yarn" or rope.kind(settings) == "longrope"
  if not infers_factor or settings:has "factor" then return settings end
  return settings:with_values { factor = longest / settings:number "original_max_position_embeddings" }
end

---@param config glnn.Config
---@return string # the key that holds its rope_parameters, which old configs call rope_scaling
function rope.section_key(config)
  return next(config:get("rope_scaling", "table", {})) ~= nil and "rope_scaling" or "rope_parameters"
end

---The rope_parameters of a model whose layers all have the same, wherever old and new configs keep them.
---@param config glnn.Config
---@return glnn.Config
function rope.settings(config)
  local settings = config:section(rope.section_key(config)) or nn.Config {}
  settings:expect "full_attention"
  settings:expect "sliding_attention"
  local trained = config:get("original_max_position_embeddings", "number")
  settings = settings:with_values { original_max_position_embeddings = trained }
  return rope.inheriting(settings, config, config:number("rope_theta", 10000))
end

return rope
