-- Runs a file's loop in the best way that it allows: as a region that the device repeats, unrolled, or turn by turn
-- between two segments.
local class = require "glnn.tensor.class"
local control = require "glnn.tensor.control"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"
local tracing = require "glnn.tensor.tracing"

local loops = {}

local MOST_UNROLLED = 256

---@class glnn.FileLoop
---@field initial any[] # tensors, or ONNX's sequences
---@field turn fun(values: any[], index: glnn.Tensor, items: glnn.Tensor[]): any[], glnn.Tensor[] # values, and to stack
---@field inputs? glnn.Tensor[] # each turn gets one place of their first axis as its items
---@field count? glnn.Size # of turns, where it is known
---@field holds? fun(values: any[], index: integer): glnn.Tensor|boolean # otherwise: whether there is another turn
---@field is_invariant? table<integer, boolean> # the values that no turn changes
---@field stacks integer # how many each turn gives to stack

---@param loop glnn.FileLoop
---@return any[] values
---@return glnn.Tensor[] stacked
local function as_region(loop)
  local invariant = loop.is_invariant or {}
  local changing = list.filter(list.range(1, #loop.initial), function(place) return not invariant[place] end)
  local function with_invariants(carried)
    local values = list.slice(loop.initial)
    for index, place in ipairs(changing) do
      values[place] = carried[index]
    end
    return values
  end
  local carried, stacked = control.scan(function(values, items, number)
    local following, results = loop.turn(with_invariants(values), number - 1, items)
    return list.pick(following, changing), results
  end, { initial = list.pick(loop.initial, changing), inputs = loop.inputs, count = loop.count })
  return with_invariants(carried), stacked
end

---A constant remembers how it was computed, which would keep every turn alive.
local function without_history(value)
  local contents = class.unwrap(value)
  return contents and contents.array and create.constant(contents.array) or value
end

---@param loop glnn.FileLoop
---@return any[] values
---@return glnn.Tensor[] stacked
local function turn_by_turn(loop)
  local index, count = 0, loop.count and sizes.fix(loop.count)
  local columns = list.map(list.range(1, loop.stacks), function() return {} end)
  local function holds(values)
    if count then return index < count end
    return loop.holds(values, index)
  end
  local function turn(values)
    local items = list.map(loop.inputs or {}, function(x) return x:select(1, index + 1) end)
    local following, results = loop.turn(values, create.numbers({ index }, "int32", {}), items)
    index = index + 1
    for place, column in ipairs(columns) do
      column[index] = results[place]
    end
    return list.map(following, without_history)
  end

  local values, is_over = loop.initial, false
  while assert(tracing.scope()).records and index <= MOST_UNROLLED and (count or 0) <= MOST_UNROLLED do
    local answer = holds(values)
    local tensor = class.unwrap(answer) and answer --[[@as glnn.Tensor?]]
    if tensor and not tracing.is_constant(tensor) then break end
    is_over = not answer or tensor ~= nil and not tensor:to("bool"):item()
    if is_over then break end
    values = turn(values)
  end
  if not is_over then values = control.loop_while(holds, turn, values) end
  return values,
    list.map(columns, function(column) return index > 0 and slicing.stack(column) or create.zeros { 0 } end)
end

---@param loop glnn.FileLoop
---@return any[] values # after the last turn
---@return glnn.Tensor[] stacked
function loops.run(loop)
  if loop.count then
    control.check_turns(loop.count)
    -- A body cannot be a region if it changes a shape, or needs its index or its data on the host.
    local is_region, values, stacked = pcall(as_region, loop)
    if is_region then return values, stacked end
    if not errors.is_refusal(values) and errors.kind(values) ~= "needs_contents" then errors.rethrow(values) end
  end
  return turn_by_turn(loop)
end

return loops
