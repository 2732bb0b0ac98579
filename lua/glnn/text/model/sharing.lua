-- What one session of a model has read, another copies: a system message, or any other start that their texts share.
local jobs = require "glnn.base.jobs"
local verdicts = require "glnn.device.verdicts"

local sharing = {}

---Fewer tokens are read about as soon as they are copied.
local FEWEST_TOKENS = 8

---A reader that has had no turn in this many of the waiter's is no longer being stepped.
local PATIENCE = 8

---@param a integer[]
---@param b integer[]
---@param most integer
---@return integer # how many tokens both begin with
function sharing.common_start(a, b, most)
  local count = 0
  while count < most and a[count + 1] ~= nil and a[count + 1] == b[count + 1] do
    count = count + 1
  end
  return count
end

---@param session glnn.Session
---@param ids integer[]
---@param most integer
---@return integer # the longest start of a text that another session has too
function sharing.longest_in_common(session, ids, most)
  local longest = 0
  for other in pairs(session.network.sessions) do
    if other ~= session then longest = math.max(longest, sharing.common_start(other.ids, ids, most)) end
  end
  return longest
end

---Lets a session that is scheduled with this one get through the part of its prompt that both need.
---@param session glnn.Session
---@param ids integer[]
---@param most integer
local function wait_for_reader(session, ids, most)
  for other in pairs(session.network.sessions) do
    local prompt = other.prompt
    local job = prompt and prompt.job
    local common = prompt and job and jobs.shares_steps(job) and sharing.common_start(prompt.ids, ids, most) or 0
    if job and common >= #session.ids + FEWEST_TOKENS and common > #other.ids then
      local idle = 0
      while other.prompt == prompt and #other.ids < common and jobs.shares_steps(job) and idle < PATIENCE do
        local turns = job.turns
        jobs.end_step()
        idle = job.turns == turns and idle + 1 or 0
      end
      return
    end
  end
end

---@param session glnn.Session
---@param ids integer[]
---@param most integer
---@return glnn.Session? # the one that has most of the text, if that is worth copying
---@return integer count
local function find_source(session, ids, most)
  local source, longest = nil, session:reusable(#session.ids) + FEWEST_TOKENS - 1
  for other in pairs(session.network.sessions) do
    local count = other:reusable(sharing.common_start(other.ids, ids, most))
    if count > longest and other.is_long == session.is_long then
      source = other
      longest = count
    end
  end
  return source, longest
end

---Gives a session more of a text than it has, if another has read that.
---@param session glnn.Session # it holds a start of the text
---@param ids integer[]
---@param most integer # tokens
function sharing.catch_up(session, ids, most)
  wait_for_reader(session, ids, most)
  local source, count
  repeat -- while this one grows, the others go on
    source, count = find_source(session, ids, most)
  until not (source and session.cache:grow(count))
  if not source then return end
  local reading, originals = source:describe(count)
  session:adopt(reading, function(block, index) block.buffer:copy(originals[index].buffer, { size = block.size }) end)
  verdicts.inherit(session.runner:state_verdicts(), source.runner:state_verdicts())
end

return sharing
