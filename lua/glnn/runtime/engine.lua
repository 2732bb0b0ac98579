-- What a model and its runners share: the definition, the weights on the device, and a bounded cache of segments.
local list = require "glnn.base.list"
local segments = require "glnn.runtime.segments"
local weights = require "glnn.compile.weights"

---@class glnn.Engine
---@field definition glnn.Definition
---@field context glnn.Context
---@field options glnn.ModelOptions
---@field known_inputs? glnn.Value[] # their shapes and dtypes, if all are known before any run
---@field weights glnn.Weights
---@field captured table<glnn.Value, glnn.Value> # a function's weights as first read, so that all its plans agree
---@field cache glnn.Segment[] # the latest used first
---@field live_names table<integer, string[]>
---@field holders integer
local Engine = {}
Engine.__index = Engine

local MOST_SEGMENTS = 32

---@param definition glnn.Definition
---@param context glnn.Context
---@param options glnn.ModelOptions
---@return glnn.Engine
function Engine.new(definition, context, options)
  local fields = { definition = definition, context = context, options = options }
  fields.weights, fields.cache, fields.live_names, fields.holders = weights.new(), {}, {}, 0
  fields.captured = setmetatable({}, { __mode = "k" })
  return setmetatable(fields, Engine)
end

local function names(ports)
  return list.map(ports, function(port) return port.name end)
end

---The outputs, then the states.
---@return string[]
function Engine:result_names() return names(list.join(self.definition.outputs, self.definition.states)) end

---The names that exist before a layer, and that it or something later needs.
---@param position integer
---@return string[]
function Engine:live(position)
  if self.live_names[position] then return self.live_names[position] end
  local definition, needed = self.definition, {}
  local defined, read = names(list.join(definition.inputs, definition.states)), self:result_names()
  for index, layer in ipairs(definition.layers) do
    list.append(index < position and defined or read, index < position and layer.writes or layer.reads)
  end
  for _, name in ipairs(read) do
    needed[name] = name ~= ""
  end
  self.live_names[position] = list.filter(defined, function(name) return needed[name] end)
  return self.live_names[position]
end

---@param position integer
---@param values glnn.Values
---@return glnn.Segment?
function Engine:cached_segment(position, values)
  for _, segment in ipairs(self.cache) do
    if segments.fits(segment, position, values) then return segment end
  end
end

---The segment that starts at a layer, traced unless one fits these values already.
---@param position integer
---@param values glnn.Values
---@return glnn.Segment?
function Engine:segment(position, values)
  local cached = self:cached_segment(position, values)
  if cached then table.remove(self.cache, list.find(self.cache, cached)) end
  local segment = cached or segments.trace(self, position, values)
  if segment then
    table.insert(self.cache, 1, segment)
    self.cache[MOST_SEGMENTS + 1] = nil
  end
  return segment
end

---Each execution holds the engine; the last to close releases the weights at once.
function Engine:retain() self.holders = self.holders + 1 end

function Engine:release()
  self.holders = self.holders - 1
  if self.holders == 0 then weights.close(self.weights) end
end

return Engine
