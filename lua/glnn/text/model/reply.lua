-- Writing a text, token by token. It is plain blocking code, which a job cuts into steps.
local check = require "glnn.base.check"
local choices = require "glnn.text.model.choices"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local task = require "glnn.task"

local reply = {}

---The job that writes a text. If it is cancelled, its result is the text so far.
---@class glnn.Reply: glnn.Job
---@field text string # so far; always whole UTF-8
---@field ids integer[] # so far
---@field reason? "stop"|"length"|"cancelled" # nil until it ends

---@class glnn.GenerateDetails
---@field ids integer[] # of the new tokens, without one that ends the text
---@field reason "stop"|"length"|"cancelled" # "length" is max_tokens, or the end of the context
---@field scores? number[] # each whole choice's log-probability, in their order; a choice's text is an index too

---Seeds reach the device as floats, which hold this many whole numbers.
local SEEDS = 2 ^ 24

---Refuses a prompt that the model cannot read.
---@param ids any[]
---@param network glnn.TextNetwork
---@param spare integer # places to leave in the context
function reply.check_prompt(ids, network, spare)
  if #ids == 0 then errors.raise("the prompt has no tokens") end
  if #ids + spare > network.context_length then
    local message = "the prompt's %d tokens are too long for the context of %d%s; shorten it, or load with a longer "
      .. "context_length"
    errors.raise(message, #ids, network.context_length, spare > 1 and (", with a choice of %d"):format(spare) or "")
  end
  for _, id in ipairs(ids) do
    if check.whole("a token's id", id, 0) >= network.vocabulary then
      errors.raise("the id %d is outside the model's vocabulary of %d", id, network.vocabulary)
    end
  end
end

---What a reply is written with.
---@class glnn.Writer
---@field options table # checked
---@field least_room integer # the places that it needs after the prompt
---@field package network glnn.TextNetwork
---@field package reply glnn.Reply
---@field package held string # it may be the start of a stop
---@field package seed number
---@field package stream glnn.TokenStream
---@field package stop_ids integer[]
---@field package constraint? glnn.Constraint
---@field package choices? glnn.Choice[]
---@field package scores? number[]
local Writer = {}
Writer.__index = Writer

---@param tokenizer glnn.Tokenizer
---@param network glnn.TextNetwork
---@param options table # checked
---@param after? integer[] # the ids of a text that this one continues
---@return glnn.Writer
function reply.writer(tokenizer, network, options, after)
  local self = { options = options, network = network, held = "", stop_ids = tokenizer.stop_ids, least_room = 1 }
  self.seed = (options.seed % SEEDS + math.floor(options.seed / SEEDS) % SEEDS * 40503) % SEEDS
  if options.choices then
    self.choices = list.map(options.choices, function(text) return choices.spell(tokenizer, text, not after) end)
    local longest = choices.longest(self.choices)
    if longest > options.max_tokens then
      errors.raise("a choice takes %d tokens, and max_tokens is %d", longest, options.max_tokens)
    end
    self.least_room = math.max(longest, 1)
  elseif options.schema then
    local rule = { schema = options.schema, size = network.vocabulary }
    self.constraint = require("glnn.text.constraint").new(tokenizer, rule)
    after = tokenizer:encode("a", { special = false }) -- a constraint counts every leading space
  end
  self.stream = tokenizer:stream { after = after }
  return setmetatable(self, Writer)
end

---@param piece string
function Writer:release(piece)
  if piece == "" or self.reply.reason then return end
  self.reply.text = self.reply.text .. piece
  if self.options.on_text then self.options.on_text(piece) end
end

---Adds text, but keeps back any end of it that may grow into a stop.
---@param piece string
---@return boolean stopped
function Writer:add(piece)
  local text = self.held .. piece
  local first_stop, first_held = math.huge, #text + 1
  for _, stop in ipairs(self.options.stop) do
    first_stop = math.min(first_stop, text:find(stop, 1, true) or math.huge)
    for first = math.max(#text - #stop + 2, 1), first_held - 1 do
      if text:sub(first) == stop:sub(1, #text - first + 1) then first_held = math.min(first_held, first) end
    end
  end
  local stopped = first_stop < math.huge
  if stopped and self.constraint then errors.raise("a stop would cut the reply short of its schema") end
  self.held = stopped and "" or text:sub(first_held)
  self:release(text:sub(1, (stopped and first_stop or first_held) - 1))
  return stopped
end

---@param last_piece string
---@param reason "stop"|"length"
---@return "stop"|"length"
function Writer:finish(last_piece, reason)
  local stopped = self:add(last_piece)
  self:release(self.held)
  return stopped and "stop" or reason
end

---@return number[] # for the next draw
function Writer:settings()
  local options = self.options
  self.seed = (self.seed * 1664525 + 1013904223) % SEEDS
  return { options.temperature, options.top_k, options.top_p, options.min_p, self.seed, options.repeat_penalty }
end

---@param prompt integer[]
---@return integer # the tokens that may follow it
function Writer:room_after(prompt)
  local max_length = self.options.max_length or math.huge
  if #prompt >= max_length then
    errors.raise("the prompt's %d tokens reach the model's own max_length of %d; give max_tokens", #prompt, max_length)
  end
  return math.min(self.options.max_tokens, math.min(self.network.context_length, max_length) - #prompt)
end

---@param session glnn.Session
---@param prompt integer[]
---@param most integer
---@return "stop"|"length"
function Writer:write(session, prompt, most)
  local constraint, written = self.constraint, self.reply.ids
  local tokens = session:continuation(prompt, most, function() return self:settings() end)
  while not (constraint and constraint:finished()) do
    if #written == most and not constraint then return self:finish(self.stream:finish(), "length") end
    if #written == most and most > 0 then break end -- the masks have led it to a place where it may end
    local id = tokens:next(constraint and constraint:mask(most - #written))
    if list.find(self.stop_ids, id) then break end
    if constraint then constraint:accept(id) end
    table.insert(written, id)
    if self:add(self.stream:push(id)) then return "stop" end
    jobs.report(#written / most)
  end
  return self:finish(self.stream:finish(), "stop")
end

---@param session glnn.Session
---@param prompt integer[]
---@return "stop"|"length"
function Writer:choose(session, prompt)
  local spelt = assert(self.choices)
  local scores, by_text = choices.score(session, prompt, spelt, self.stop_ids), {}
  for index, choice in ipairs(spelt) do
    by_text[choice.text] = scores[index]
  end
  local chosen = spelt[choices.draw(scores, self:settings(), session.context)]
  self.scores = setmetatable(scores, { __index = by_text })
  list.append(self.reply.ids, chosen.spellings[1])
  return self:finish(chosen.text, "stop")
end

---Makes the job that writes the text after a prompt, as one of a task's.
---@param owner glnn.Task
---@param get_session fun(): glnn.Session # called when its turn comes
---@param prompt integer[]
---@param on_end? fun(reply: glnn.Reply) # called once, whether it is done, fails or is cancelled
---@return glnn.Reply
function Writer:start(owner, get_session, prompt, on_end)
  reply.check_prompt(prompt, self.network, self.least_room)
  local most, has_ended = self:room_after(prompt), false
  local function conclude(reason)
    local own = self.reply
    own.reason = own.reason or reason
    if on_end and not has_ended then on_end(own) end
    has_ended = true
    return own.text, { ids = own.ids, reason = own.reason, scores = self.scores }
  end
  local function work()
    local succeeded, outcome = pcall(self.choices and self.choose or self.write, self, get_session(), prompt, most)
    if succeeded then return conclude(outcome) end
    conclude(nil)
    errors.rethrow(outcome)
  end
  self.reply = task.start(owner, work) --[[@as glnn.Reply]]
  self.reply.text = ""
  self.reply.ids = {}
  jobs.on_cancel(self.reply, function() return conclude "cancelled" end)
  return self.reply
end

return reply
