-- What a model and its runners share: the definition, the weights on the device, and a bounded cache of segments.
local definitions = require "glnn.definition"
local list = require "glnn.base.list"
local parameters = require "glnn.tensor.parameters"
local segments = require "glnn.runtime.segments"
local weights = require "glnn.compile.weights"

---@class glnn.Engine
---@field definition glnn.Definition
---@field context glnn.Context
---@field options glnn.ModelOptions
---@field known_inputs? glnn.Value[] # their shapes and dtypes, if all are known before any run
---@field is_paced? boolean # it was made in a job, so its user wants no call to take long
---@field weights glnn.DeviceWeights
---@field captured table<glnn.DeviceArray, glnn.Value> # a function's weights as first read, so that all its plans agree
---@field seeds integer[] # of the layers that a function makes, likewise
---@field cache glnn.Segment[] # the latest used first
---@field planned_shapes table<string, integer[][]> # of a function's inputs, for each plan that it has had
---@field plans integer # how many it has made
---@field live_names table<integer, string[]>
local Engine = {}
Engine.__index = Engine

local MOST_SEGMENTS = 32

---@param definition glnn.Definition
---@param context glnn.Context
---@param options glnn.ModelOptions
---@param digest? string # of all that the definition was made from, if its plans may be kept on disk
---@return glnn.Engine
function Engine.new(definition, context, options, digest)
  local self = { definition = definition, context = context, options = options, plans = 0 }
  self.weights = definition.weights or weights.of_model(digest, definition.is_in_archive)
  self.cache = {}
  self.live_names = {}
  self.seeds = {}
  self.planned_shapes = {}
  self.captured = setmetatable({}, { __mode = "k" })
  return setmetatable(self, Engine)
end

---@param position integer
---@return string[]
function Engine:live(position)
  self.live_names[position] = self.live_names[position] or definitions.live(self.definition, position)
  return self.live_names[position]
end

---@class glnn.Segment
---@field revision? integer # of the weights that it was traced with

---Whether no layer's weight that the function reads has been written since a segment was traced.
---@param segment glnn.Segment
---@return boolean
function Engine:is_current(segment) return segment.revision == parameters.revision(self.captured) end

---@param frontier glnn.Frontier
---@return glnn.Segment?
---@return glnn.SizeValues?
---@return integer? index # in the cache
function Engine:cached_segment(frontier)
  for index, segment in ipairs(self.cache) do
    local values = self:is_current(segment) and segments.match(segment, frontier)
    if values then return segment, values, index end
  end
end

---The segment that a run goes on with, traced unless one holds for its values already.
---@param frontier glnn.Frontier
---@return glnn.Segment?
---@return glnn.SizeValues
function Engine:segment(frontier)
  local revision = parameters.revision(self.captured)
  self.cache = list.filter(self.cache, function(cached) return self:is_current(cached) end)
  local segment, values, index = self:cached_segment(frontier)
  if index then table.remove(self.cache, index) end
  segment = segment or segments.compile(self, frontier)
  if segment then
    segment.revision = revision
    table.insert(self.cache, 1, segment)
    self.cache[MOST_SEGMENTS + 1] = nil
    if segment.plan and not index then self.plans = self.plans + 1 end
  end
  return segment, values or {}
end

---Each execution holds the weights; the last to close releases them at once.
function Engine:retain() self.weights.holders = self.weights.holders + 1 end

function Engine:release()
  self.weights.holders = self.weights.holders - 1
  if self.weights.holders == 0 then weights.close(self.weights) end
end

return Engine
