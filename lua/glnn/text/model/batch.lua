-- Sessions that one scheduler steps read their next tokens in one run, which goes through the weights once for all.
-- Each asks for its token as it would alone, and whichever is being stepped works on the run.
local Cache = require "glnn.text.model.cache"
local class = require "glnn.tensor.class"
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local verdicts = require "glnn.device.verdicts"

---A session that is writing a text.
---@class glnn.BatchMember
---@field job? glnn.Job # nil while no other waits for it
---@field ticket integer # lower for one that asked earlier
---@field position? integer # of the token that it has asked to have read, until that is done
---@field waited integer # turns, for others to ask too
---@field has_logits? boolean # which it has yet to take

---@class glnn.Batch
---@field package network glnn.TextNetwork
---@field package members table<glnn.Session, glnn.BatchMember> # weak
---@field package tickets integer
---@field package turns integer # that members had while the plan was not ready
---@field package preparation? glnn.Job
---@field package runner glnn.Runner
---@field package inputs table<string, glnn.Tensor>
---@field package spare glnn.Cache # for the rows that no session takes
---@field package bound table[] # the version of each row's cache
---@field package rows? glnn.Session[] # of the run in progress
local Batch = {}
Batch.__index = Batch

---Every run has this many rows, so that one plan serves.
local ROWS = 4

---A member waits this many turns for another that is busy with something else, such as a callback.
local PATIENCE = 8

---A job holds its session, which LuaJIT would never collect if the member held the job.
local WEAK_VALUES = { __mode = "v" }

---@param network glnn.TextNetwork
---@return glnn.Batch
function Batch.new(network)
  local members = setmetatable({}, { __mode = "k" })
  return setmetatable({ network = network, members = members, tickets = 0, turns = 0, inputs = {}, bound = {} }, Batch)
end

---@param self glnn.Batch
---@param sessions glnn.Session[]
local function bind_rows(self, sessions)
  local positions = list.filled(ROWS, 1)
  for row = 1, ROWS do
    local session = sessions[row]
    local cache = session and session.cache or self.spare
    if self.bound[row] ~= cache.version then cache:bind(self.runner, row) end
    self.bound[row] = cache.version
    if session then
      positions[row] = self.members[session].position
      self.inputs.ids:buffer():copy(session.sampler.token:buffer(), { to = 4 * (row - 1), size = 4 })
    end
  end
  self.inputs.position:write(positions)
  self.inputs.wanted:write(list.range(0, ROWS - 1))
end

---Makes the plan. That fails for a family whose layers know nothing of batches, and its sessions then stay apart.
---@param self glnn.Batch
local function prepare(self)
  local transformer = self.network.transformer
  self.spare = Cache.new(self.network.caches, transformer.context)
  self.spare:reserve(0, 1)
  self.runner = transformer:runner { isolated = false }
  for _, name in ipairs { "ids", "position", "wanted" } do
    self.inputs[name] = glnn.tensor(list.filled(ROWS, 0), { dtype = "int32", context = transformer.context })
    self.runner:bind(name, self.inputs[name])
  end
  bind_rows(self, {})
  self.runner:execute()
end

---Gives every other turn to the plan until that is made, so that the replies go on meanwhile.
---@param self glnn.Batch
---@return boolean
local function is_prepared(self)
  self.preparation = self.preparation or jobs.new(prepare, self)
  self.turns = self.turns + 1
  if self.turns % 2 == 1 then jobs.resume(self.preparation, assert(jobs.current()).allowance) end
  return self.preparation.status == "done"
end

---The members that are scheduled with the caller, which is one of them.
---@param self glnn.Batch
---@return glnn.Session[] asking # the earliest first
---@return glnn.Session[] others
local function find_company(self)
  local asking, others = {}, {}
  for session, member in pairs(self.members) do
    local is_company = member.job and jobs.shares_steps(member.job)
    if is_company then table.insert(member.position and asking or others, session) end
  end
  table.sort(asking, function(a, b) return self.members[a].ticket < self.members[b].ticket end)
  return asking, others
end

---@param self glnn.Batch
---@param sessions glnn.Session[]
local function start_run(self, sessions)
  for _, session in ipairs(sessions) do
    session.runner:cancel() -- it may have begun on its own
    session.was_batched = true
  end
  bind_rows(self, sessions)
  self.rows = sessions
end

---Works on the run in progress, and at its end hands each session its row.
---@param self glnn.Batch
local function step_run(self)
  if not self.runner:step() then return end
  local logits, size = self.runner:output(), 4 * self.network.vocabulary
  for row, session in ipairs(self.rows) do
    session.logits = session.logits or glnn.zeros({ 1, self.network.vocabulary }, { context = session.context })
    session.logits:buffer():copy(logits:buffer(), { from = size * (row - 1), size = size })
    verdicts.replace(class.value(session.logits), class.value(logits))
    self.members[session].position = nil
    self.members[session].has_logits = true
  end
  self.rows = nil
  jobs.wake_others()
end

---@param self glnn.Batch
---@param session glnn.Session
---@return boolean
local function is_in_run(self, session) return self.rows ~= nil and list.find(self.rows, session) ~= nil end

---Starts a run once the company has gathered, and works on it.
---@param self glnn.Batch
---@param member glnn.BatchMember
---@return boolean has_company
local function work_in_company(self, member)
  local asking, others = find_company(self)
  if #asking + #others < 2 or not is_prepared(self) then return false end
  if not self.rows and others[1] and #asking < ROWS then
    member.waited = member.waited + 1
    if member.waited <= PATIENCE then return true end
    for _, late in ipairs(others) do
      self.members[late].job = nil
    end
    if #asking < 2 then return false end
  end
  if not self.rows then start_run(self, list.slice(asking, 1, ROWS)) end
  step_run(self)
  return true
end

---Spends the rest of the job's step on reading the token that a session drew last, if others are scheduled with it.
---@param session glnn.Session # its cache has room for the token
---@param position integer
---@return boolean is_batched # if not, the session is to read it alone
---@return glnn.Tensor? logits # once the whole run is queued
function Batch:step_token(session, position)
  local member = self.members[session]
  if not member and not jobs.has_company() then return false end
  if not member then
    self.members[session] = setmetatable({ job = jobs.current(), ticket = 0, waited = 0 }, WEAK_VALUES)
    jobs.wake_others() -- those that have yet to begin may join it
    return true
  end
  member.job = assert(jobs.current())
  if not (member.position == position or member.has_logits) then
    self.tickets = self.tickets + 1
    member.ticket = self.tickets
    member.position = position
    member.waited = 0
  end
  if is_in_run(self, session) then
    step_run(self)
  elseif not member.has_logits and not work_in_company(self, member) then
    member.position = nil
    return false
  end
  if not member.has_logits then return true end
  member.has_logits = false
  return true, session.logits
end

---Takes a session out, before its cache changes. The others of its run then begin that again.
---@param session glnn.Session
function Batch:withdraw(session)
  if is_in_run(self, session) then
    self.runner:cancel()
    self.rows = nil
  end
  self.members[session] = nil
end

function Batch:close()
  if self.preparation then self.preparation:cancel() end
  if self.runner then self.runner:close() end
  if self.spare then self.spare:close() end
  for _, input in pairs(self.inputs) do
    input:close()
  end
end

return Batch
