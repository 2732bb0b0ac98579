-- Random tensors. Outside a model they are drawn on the host. Inside one they are drawn on the device at each run, from
-- a stream whose key is a state.
local array = require "glnn.array"
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local state = require "glnn.tensor.state"
local tracing = require "glnn.tensor.tracing"

---@class glnn.Tensor
local Tensor = class.methods

local random = {}

local latest_seed = 0

local function next_seed()
  latest_seed = latest_seed + 1
  return latest_seed
end

---A layer that is made inside a compiled function gets the same weights in each of its traces.
---@param scope? glnn.Scope
---@return integer
local function constant_seed(scope)
  if not scope or not scope.seeds then return next_seed() end
  scope.seeds_taken = (scope.seeds_taken or 0) + 1
  scope.seeds[scope.seeds_taken] = scope.seeds[scope.seeds_taken] or next_seed()
  return scope.seeds[scope.seeds_taken]
end

---@param seed number
---@return glnn.Array # two words of seed, and a counter
local function stream_key(seed)
  local words = { seed % 2 ^ 31, math.floor(seed / 2 ^ 31) % 2 ^ 31, 0 }
  return array.from_list(list.map(words, math.floor), { 3 }, "int32")
end

---A stream that starts from a seed or, without one, from the next of manual_seed's.
---@param seed? number
---@return glnn.State
local function new_stream(seed)
  local stream = state.new({ 3 }, { dtype = "int32", name = "random" })
  local function next_key() return stream_key(jobs.is_rehearsing() and 0 or next_seed()) end
  stream.initial = seed and stream_key(seed) or next_key
  stream.stream = { seed = seed }
  return stream
end

local unseeded = new_stream()

---@type table<number, glnn.State>
local seeded = setmetatable({}, { __mode = "v" })

---Restarts the stream that random tensors and models draw from when they are given no seed.
---@param seed integer
function random.manual_seed(seed)
  latest_seed = check.whole("the seed", seed, 0) % 2 ^ 32 * 2 ^ 20
  unseeded.version = unseeded.version + 1
end

---The stream that the model being traced draws from.
---@param seed? number # a file's; the model's own option comes first
---@return glnn.State
function random.stream_for(seed)
  local options = assert(tracing.scope()).options
  seed = options and options.seed or seed
  if not seed then return unseeded end
  local stream = seeded[seed] or new_stream(seed)
  seeded[seed] = stream
  return stream
end

---Inside a model, float32 numbers that are new at each run.
---@param kind "uniform"|"normal"
---@param shape glnn.Size[]
---@param seed? number # as for stream_for
---@return glnn.Tensor
function random.stream(kind, shape, seed)
  local stream = random.stream_for(seed)
  local key = stream:read()
  stream:write(key + create.numbers({ 0, 0, 1 }, "int32"))
  return tracing.apply("random", { key }, { kind = kind, shape = shapes.check("a random tensor", shape) })
end

---Calls a function whose random tensors are constants even inside a model, as a layer's first weights are.
---@param body function
---@param ... any
function random.constantly(body, ...)
  local scope = tracing.scope()
  if not scope or scope.initialising then return body(...) end
  scope.initialising = true
  local succeeded, problem = pcall(body, ...)
  scope.initialising = false
  if not succeeded then errors.rethrow(problem) end
end

---With a `seed`, the numbers are the same at every call and at every run.
---@alias glnn.RandomOptions glnn.Dtype|{ dtype: glnn.Dtype?, context: glnn.Context?, seed: integer? }

---@param what string
---@param kind "uniform"|"normal"
---@param shape glnn.Size[]
---@param options? glnn.RandomOptions
---@return glnn.Tensor # float32: a constant, unless it is drawn at each run
---@return table options
local function draw(what, kind, shape, options)
  local _, given = create.options(what, options, { "dtype", "context", "seed" })
  local scope = tracing.scope()
  shape = shapes.check(what, shape)
  if scope and scope.states and not scope.initialising and not given.seed then
    return random.stream(kind, shape), given
  end
  shape = sizes.replace(shape, sizes.fix)
  create.check_room(what, shape, "float32", given.context)
  return create.constant(array.random(shape, kind, given.seed or constant_seed(scope))), given
end

---@param drawn glnn.Tensor
---@param dtype glnn.Dtype
---@param context? glnn.Context
---@return glnn.Tensor
local function finished(drawn, dtype, context)
  if not tracing.is_constant(drawn) then return promotion.cast(drawn, dtype) end
  local host = tracing.read(drawn, "a random tensor")
  return create.from_array(dtypes.is_float(dtype) and array.convert(host, dtype) or array.narrow(host, dtype), context)
end

local function as_floats(what, drawn, given)
  local dtype = given.dtype or "float32"
  if not dtypes.is_float(dtype) then errors.raise("%s: the dtype must be a float, got %s", what, dtype) end
  return finished(drawn, dtype, given.context)
end

---Makes a tensor of random numbers, uniform from 0 to 1. In a compiled function they are new at each run.
---@param shape integer[]|integer # a list, or the sizes one by one
---@param ... glnn.RandomOptions|integer
---@return glnn.Tensor
function random.rand(shape, ...)
  local drawn, given = draw("rand", "uniform", create.shape_and_options(shape, ...))
  return as_floats("rand", drawn, given)
end

---Makes a tensor of random numbers, normal with mean 0 and deviation 1.
---@param shape integer[]|integer # a list, or the sizes one by one
---@param ... glnn.RandomOptions|integer
---@return glnn.Tensor
function random.randn(shape, ...)
  return as_floats("randn", draw("randn", "normal", create.shape_and_options(shape, ...)))
end

---Random numbers from `-bound` to `bound`, as a layer's first weights are.
---@param shape integer[]
---@param bound number
---@param options? glnn.RandomOptions
---@return glnn.Tensor
function random.uniform(shape, bound, options)
  local drawn, given = draw("a weight", "uniform", shape, options)
  return as_floats("a weight", (drawn - 0.5) * create.numbers({ 2 * bound }, "float64", {}), given)
end

---Makes a tensor of random whole numbers from `low` up to, but without, `high`.
---@param low integer
---@param high integer
---@param shape integer[]
---@param options? glnn.RandomOptions # int32 by default
---@return glnn.Tensor
function random.randint(low, high, shape, options)
  local count = check.whole("randint: high", high, check.whole("randint: low", low) + 1) - low
  if count > 2 ^ 24 then errors.unsupported("range in randint: it draws from at most 2^24 numbers") end
  local drawn, given = draw("randint", "uniform", shape, options)
  local steps = promotion.cast((promotion.cast(drawn, "float64") * count):floor(), "int64"):minimum(count - 1)
  return finished(steps + low, given.dtype or "int32", given.context)
end

---Makes a tensor of uniform random numbers with another's shape, dtype and context.
---@param tensor glnn.Tensor
---@param options? glnn.RandomOptions
---@return glnn.Tensor
function random.rand_like(tensor, options) return random.rand(create.like("rand_like", tensor, options)) end

---Makes a tensor of normal random numbers with another's shape, dtype and context.
---@param tensor glnn.Tensor
---@param options? glnn.RandomOptions
---@return glnn.Tensor
function random.randn_like(tensor, options) return random.randn(create.like("randn_like", tensor, options)) end

---Draws 1 with each element's probability, and otherwise 0.
---@param options? { seed: integer? }
---@return glnn.Tensor
function Tensor:bernoulli(options)
  local seed = check.options("bernoulli", options, { "seed" }).seed
  return random.rand_like(self, { dtype = "float32", seed = seed }):lt(self):to(self.dtype)
end

---Draws places along the last axis, each as likely as its weight. They count from 1.
---@param count integer # for each row
---@param options? { replacement: boolean?, seed: integer? } # by default no place is drawn twice
---@return glnn.Tensor
function Tensor:multinomial(count, options)
  local shape = class.value(self, "multinomial").shape
  options = check.options(
    "multinomial",
    type(options) == "boolean" and { replacement = options } or options,
    { "replacement", "seed" }
  )
  count = check.whole("multinomial: the count", count, 1)
  if #shape == 0 or not options.replacement and sizes.less(shape[#shape], count) then
    errors.raise("multinomial: cannot draw %d different places from %s", count, shapes.format(shape))
  end
  local weights = self
  if options.replacement then
    weights = self:unsqueeze(-2):expand(list.join(list.with(shape, #shape, count), { shape[#shape] }))
  end
  -- A race: each place arrives after an exponential time over its weight, and the first are drawn.
  local times = -(1 - random.rand_like(weights, { dtype = "float32", seed = options.seed })):log()
  local speeds = weights / times:maximum(1e-10)
  if options.replacement or count == 1 then return speeds:argmax(-1, not options.replacement) end
  return (select(2, speeds:topk(count)))
end

---Gives the indices from 1 to `count`, as int32, in a random order.
---@param count glnn.Size
---@param options? { context: glnn.Context?, seed: integer? }
---@return glnn.Tensor
function random.randperm(count, options)
  local given = check.options("randperm", options, { "context", "seed" })
  return random.rand({ check.size("randperm: the count", count, 0) }, given):argsort()
end

return random
