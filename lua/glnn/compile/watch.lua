-- Gives each run of an instance a fault word. A few words take turns, so that repeated runs allocate nothing.
local faults = require "glnn.device.faults"
local verdicts = require "glnn.device.verdicts"

---@class glnn.Watch
---@field context glnn.Context
---@field layers table<integer, glnn.Layer> # of the steps that can fault
---@field recent glnn.Verdict[]
---@field latest? glnn.Verdict # its word is bound
local Watch = {}
Watch.__index = Watch

---One for the present run, one that the last run's results still hold, and one for an earlier read-back.
local MOST_WORDS = 3

---@return glnn.Verdict
function Watch:add_word()
  local word = self.context:buffer(faults.NONE)
  local verdict =
    { word = word, context = self.context, layers = self.layers, losses = self.context:losses(), holders = 0 }
  verdict.is_settled = true
  if #self.recent == MOST_WORDS then verdicts.retire(table.remove(self.recent, 1)) end
  self.recent[#self.recent + 1] = verdict
  return verdict
end

---@param context glnn.Context
---@param steps glnn.Step[]
---@return glnn.Watch? # nil if none of the steps can fault
function Watch.new(context, steps)
  local layers, can_fault = {}, false
  for number, step in ipairs(steps) do
    layers[number] = step.bind.Fault and step.layer
    can_fault = can_fault or step.bind.Fault ~= nil
  end
  if not can_fault then return nil end
  local self = setmetatable({ context = context, layers = layers, recent = {} }, Watch)
  self:add_word()
  return self
end

---@return glnn.Verdict
function Watch:find_unused()
  for _, verdict in ipairs(self.recent) do
    if verdict.holders == 0 then return verdict end
  end
  return self:add_word()
end

---A run that goes on from an earlier one of this instance, as through a state, starts with a copy of that one's word.
---So its results hold one verdict, however many runs went unread.
---@param run glnn.VerdictHolder
---@param word glnn.Buffer
---@return boolean # whether there is such a run
function Watch:carry_over(run, word)
  for place = 1, run.verdicts and #run.verdicts or 0 do
    local earlier = run.verdicts[place]
    if earlier.layers == self.layers and verdicts.is_pending(earlier) then
      word:copy(earlier.word)
      verdicts.remove(run.verdicts, place)
      return true
    end
  end
  return false
end

---Whether a verdict's word is known to hold no fault.
---@param verdict glnn.Verdict
---@return boolean
function Watch:is_clear(verdict)
  return verdict.is_settled
    and not verdict.problem
    and not verdict.is_retired
    and verdict.losses == self.context:losses()
end

---@param run glnn.VerdictHolder # it holds the verdicts of its inputs, and gains this one
---@return glnn.Buffer word
function Watch:begin(run)
  local verdict, losses = self:find_unused(), self.context:losses()
  local is_clear, latest = self:is_clear(verdict), self.latest
  -- Two clear words can change places, and the dispatches then keep the one that they have.
  if is_clear and latest and self:is_clear(latest) then
    verdict.word, latest.word = latest.word, verdict.word
  end
  self.latest = verdict
  if not self:carry_over(run, verdict.word) and not is_clear then verdict.word:write(faults.NONE) end
  verdict.losses = losses
  verdict.is_settled = false
  verdict.problem = nil
  verdict.is_told = nil
  verdicts.add(run, verdict)
  return verdict.word
end

---Names the layer of an eager plan, which many layers share.
---@param name string
function Watch:blame(name)
  for number, layer in pairs(self.layers) do
    self.layers[number] = { names = { name }, operators = layer.operators, shape = {}, multiply_adds = 0 }
  end
end

---Makes the word that a second run will need.
function Watch:expect_more_runs()
  if #self.recent == 1 then self:add_word() end
end

function Watch:close()
  for _, verdict in ipairs(self.recent) do
    verdicts.retire(verdict)
  end
end

return Watch
