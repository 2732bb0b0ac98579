-- Writing a text, token by token. It is plain blocking code, which a job cuts into steps.
local check = require "glnn.base.check"
local choices = require "glnn.text.model.choices"
local errors = require "glnn.base.errors"
local fields = require "glnn.text.model.fields"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local stops = require "glnn.text.model.stops"
local task = require "glnn.task"

local reply = {}

---The job that writes a text. If it is cancelled, its result is the text so far.
---@class glnn.Reply: glnn.Job
---@field text string # so far; always whole UTF-8
---@field ids integer[] # so far
---@field fields? table<string, string> # of a schema's JSON: each string so far, by its path
---@field thinking? string # in a chat: what the model has thought, which is no part of the text
---@field calls? glnn.ToolCall[] # in a chat that has tools
---@field reason? "stop"|"length"|"cancelled" # nil until it ends

---@class glnn.GenerateDetails
---@field ids integer[] # of the new tokens, without one that ends the text
---@field reason "stop"|"length"|"cancelled" # "length" is max_tokens, or the end of the context
---@field scores? number[] # each whole choice's log-probability, in their order; a choice's text is an index too
---@field thinking? string # in a chat: what the model thought, if it did
---@field calls? glnn.ToolCall[] # in a chat that has tools: those that it made, in order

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
    local is_word = check.whole("a token's id", id, 0) < network.vocabulary
    if not (is_word or network.eyes and network.eyes:picture_of(id)) then
      errors.raise("the id %d is outside the model's vocabulary of %d", id, network.vocabulary)
    end
  end
end

---What a reply is written with.
---@class glnn.Writer
---@field options table # checked
---@field least_room integer # the places that it needs after the prompt
---@field network glnn.TextNetwork
---@field reply glnn.Reply
---@field stream glnn.TokenStream
---@field constraint? glnn.Constraint
---@field choices? glnn.Choice[]
---@field held string # it may be the start of a stop
---@field package seed number
---@field package stop_ids integer[]
---@field package follow_fields? fun(piece: string)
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
    self.follow_fields = fields.follower(function(path, piece) Writer.add_to_field(self, path, piece) end)
    after = tokenizer:encode("a", { special = false }) -- a constraint counts every leading space
  end
  self.stream = tokenizer:stream { after = after }
  return setmetatable(self, Writer)
end

---@param path string
---@param piece string
function Writer:add_to_field(path, piece)
  if self.reply.reason then return end
  self.reply.fields[path] = (self.reply.fields[path] or "") .. piece
  if self.options.on_field then self.options.on_field(path, piece) end
end

---@param piece string
function Writer:release(piece)
  if piece == "" or self.reply.reason then return end
  self.reply.text = self.reply.text .. piece
  if self.options.on_text then self.options.on_text(piece) end
  if self.follow_fields then self.follow_fields(piece) end
end

---Adds text, but keeps back any end of it that may grow into a stop.
---@param piece string
---@return boolean stopped
function Writer:add(piece)
  local text, stop, rest = stops.split(self.held .. piece, self.options.stop)
  if stop and self.constraint then errors.raise("a stop would cut the reply short of its schema") end
  self.held = stop and "" or rest
  self:release(text)
  return stop ~= nil
end

---@param last_piece string
---@param reason "stop"|"length"
---@return "stop"|"length"
function Writer:finish(last_piece, reason)
  local stopped = self:add(last_piece)
  self:release(self.held)
  self.held = ""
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

---@class glnn.DrawRules
---@field constraint? glnn.Constraint
---@field mask? string # for every token, without a constraint
---@field take fun(id: integer): any # is given each token, and gives true to end there

---Draws the tokens after a prompt.
---@param session glnn.Session
---@param prompt integer[]
---@param most integer
---@param rules glnn.DrawRules
---@return "stop"|"length"|"taken"
function Writer:draw(session, prompt, most, rules)
  local constraint, count = rules.constraint, 0
  local tokens = session:continuation(prompt, most, function() return self:settings() end)
  while not (constraint and constraint:finished()) do
    if count == most and not constraint then return "length" end
    if count == most and most > 0 then break end -- the masks have led it to a place where it may end
    local id = tokens:next(constraint and constraint:mask(most - count) or rules.mask)
    if list.find(self.stop_ids, id) then break end
    if constraint then constraint:accept(id) end
    table.insert(self.reply.ids, id)
    count = count + 1
    if rules.take(id) then return "taken" end
    jobs.report(count / most)
  end
  return "stop"
end

---@param session glnn.Session
---@param prompt integer[]
---@param most integer
---@return "stop"|"length"
function Writer:write(session, prompt, most)
  if self.choices then return self:choose(session, prompt) end
  local function take(id) return self:add(self.stream:push(id)) end
  local reason = self:draw(session, prompt, most, { constraint = self.constraint, take = take })
  if reason == "taken" then return "stop" end
  return self:finish(self.stream:finish(), reason --[[@as "stop"|"length"]])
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
  local chosen = spelt[choices.draw(self.network.chooser, scores, self:settings())]
  self.scores = setmetatable(scores, { __index = by_text })
  list.append(self.reply.ids, chosen.spellings[1])
  return self:finish(chosen.text, "stop")
end

---What writes a reply that is more than one text, with a writer's help.
---@class glnn.Author
---@field write fun(self: any, session: glnn.Session, prompt: integer[], most: integer): "stop"|"length"
---@field conclude fun(self: any) # called once, whether it is done, fails or is cancelled

---Makes the job that writes the text after a prompt, as one of a task's.
---@param owner glnn.Task
---@param get_session fun(): glnn.Session # called when its turn comes
---@param prompt integer[]
---@param author? glnn.Author # by default the writer itself
---@return glnn.Reply
function Writer:start(owner, get_session, prompt, author)
  local writing = author or self
  reply.check_prompt(prompt, self.network, self.least_room)
  local most, has_ended = self:room_after(prompt), false
  local function conclude(reason)
    local own = self.reply
    own.reason = own.reason or reason
    if author and not has_ended then author:conclude() end
    has_ended = true
    local details = { ids = own.ids, reason = own.reason, scores = self.scores }
    details.thinking = own.thinking
    details.calls = own.calls
    return own.text, details
  end
  local function work()
    local succeeded, outcome = pcall(writing.write, writing, get_session(), prompt, most)
    if succeeded then return conclude(outcome) end
    conclude(nil)
    errors.rethrow(outcome)
  end
  self.reply = task.start(owner, work) --[[@as glnn.Reply]]
  self.reply.text = ""
  self.reply.ids = {}
  self.reply.fields = self.follow_fields and {}
  jobs.on_cancel(self.reply, function() return conclude "cancelled" end)
  return self.reply
end

return reply
