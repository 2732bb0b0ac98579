-- Draws a token from logits, and leaves it on the device, where the next token's run can read it.
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

---@class glnn.SamplerModels
---@field draw glnn.Model
---@field mark glnn.Model # adds a token to those that were seen

---@class glnn.Sampler
---@field token glnn.Tensor # the latest that was drawn
---@field package drawer glnn.Runner
---@field package marker glnn.Runner
---@field package inputs table<string, glnn.Tensor>
---@field package logits? glnn.Tensor # those that are bound
---@field package mask? string|false # the one on the device; false allows all
local Sampler = {}
Sampler.__index = Sampler

local FLOAT_ONE = "\0\0\128\63"

---Compiles the draw of a token: a penalty on those seen before, then a mask of bits, then the draw itself.
---@param vocabulary integer
---@param context glnn.Context
---@return glnn.SamplerModels
function Sampler.compile(vocabulary, context)
  local function draw(logits, seen, allowed, settings)
    local temperature, top_k, top_p, min_p, seed, penalty = list.unpack(settings:split(1))
    local penalised = glnn.where(logits:gt(0), logits / penalty, logits * penalty):where(seen:gt(0), logits)
    local bits = allowed:unsqueeze(2):bitwise_right_shift(glnn.arange(0, 32, 1, { dtype = "int32" })):bitwise_and(1)
    local kept = penalised:where(bits:flatten():narrow(1, 1, vocabulary):eq(1), -math.huge)
    return kept:sample { temperature = temperature, top_k = top_k, top_p = top_p, min_p = min_p, seed = seed }
  end
  local function mark(seen, token)
    return seen:masked_fill(glnn.arange(0, vocabulary, 1, { dtype = "int32" }):eq(token), 1)
  end
  local seen, options = { "seen", { vocabulary } }, { context = context }
  local inputs = {
    { "logits", { 1, vocabulary } },
    seen,
    { "allowed", { math.ceil(vocabulary / 32) }, "int32" },
    { "settings", { 6 } },
  }
  return {
    draw = glnn.compile(draw, inputs, options),
    mark = glnn.compile(mark, { seen, { "token", { 1 }, "int32" } }, options),
  }
end

---@param models glnn.SamplerModels
---@return glnn.Sampler
function Sampler.new(models)
  local self, context = { inputs = {} }, models.draw.context
  self.token = glnn.zeros({ 1 }, { dtype = "int32", context = context })
  self.drawer = models.draw:runner { isolated = false }
  for _, port in ipairs(list.slice(models.draw.inputs, 2)) do
    self.inputs[port.name] = glnn.zeros(port.shape, { dtype = port.dtype, context = context })
    self.drawer:bind(port.name, self.inputs[port.name])
  end
  self.drawer:bind("output1", self.token)
  self.marker = models.mark:runner { isolated = false }
  self.marker:bind("seen", self.inputs.seen)
  self.marker:bind("token", self.token)
  self.marker:bind("output1", self.inputs.seen)
  return setmetatable(self, Sampler)
end

---Starts to continue a text.
---@param penalised integer[] # the ids that the repeat penalty begins with
function Sampler:begin(penalised)
  self.mask = nil
  local seen = self.inputs.seen:buffer()
  seen:fill()
  for _, id in ipairs(penalised) do
    seen:write(FLOAT_ONE, 4 * id)
    jobs.checkpoint()
  end
end

---@param logits glnn.Tensor
---@param settings number[] # temperature, top k, top p, min p, seed and repeat penalty
---@param mask? string # a bit for each token; by default all are allowed
---@return glnn.Readback # of the token
function Sampler:draw(logits, settings, mask)
  if not rawequal(logits, self.logits) then self.drawer:bind("logits", logits) end
  self.logits = logits
  if (mask or false) ~= self.mask then
    local allowed = self.inputs.allowed:buffer()
    allowed:write(mask or ("\255"):rep(allowed:size()))
    self.mask = mask or false
  end
  self.inputs.settings:write(settings)
  self.drawer:execute()
  if settings[#settings] ~= 1 then self.marker:execute() end
  return self.token:read_async()
end

function Sampler:close()
  self.drawer:close()
  self.marker:close()
  self.token:close()
  for _, input in pairs(self.inputs) do
    input:close()
  end
end

---@return integer # for one token, without a penalty
function Sampler:dispatches() return self.drawer:stats().dispatches end

return Sampler
