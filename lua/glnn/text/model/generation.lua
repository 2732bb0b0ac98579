-- Writing a text, token by token. It is plain blocking code, which a job cuts into steps.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local glnn = require "glnn"
local list = require "glnn.base.list"

local generation = {}

---@class glnn.GenerateOptions
---@field max_tokens? integer # 256 by default
---@field temperature? number # 0.7 by default; 0 always takes the likeliest token
---@field top_k? integer # draws among this many of the likeliest tokens
---@field top_p? number # and among the fewest that make up this share of the probability
---@field min_p? number # and among those with this share of the likeliest one's probability
---@field repeat_penalty? number # over 1, it makes the tokens of the prompt and the reply less likely
---@field seed? integer # the same seed and prompt give the same text on the same device
---@field stop? string[] # the text ends before the first of these
---@field choices? string[] # the text is one of these
---@field schema? table # the text is JSON that fits this JSON schema
---@field on_text? fun(piece: string) # called with each new piece, which is whole UTF-8

---@class glnn.GenerateDetails
---@field ids integer[] # of the new tokens, without one that ends the text
---@field reason "stop"|"length"|"cancelled" # "length" is max_tokens, or the end of the context

local NUMBERS = {
  temperature = { default = 0.7, most = 1e30 },
  top_k = { default = 0, most = 2 ^ 31 },
  top_p = { default = 1, most = 1 },
  min_p = { default = 0, most = 1 },
  repeat_penalty = { default = 1, least = 1e-6, most = 1e6 },
}

local OPTIONS = list.join(list.keys(NUMBERS), { "max_tokens", "seed", "stop", "choices", "schema", "on_text" })

---Seeds reach the device as floats, which hold this many whole numbers.
local SEEDS = 2 ^ 24

---A checked copy of the options, with their defaults.
---@param what string
---@param given? glnn.GenerateOptions
---@return table
function generation.options(what, given)
  local options = list.copy(check.options(what, given, OPTIONS))
  for name, rule in pairs(NUMBERS) do
    local value = check.type(what .. ": " .. name, options[name] or rule.default, "number")
    local is_in_range = value >= (rule.least or 0) and value <= rule.most
    if not is_in_range then
      errors.raise("%s: %s must be from %.14g to %.14g, got %.14g", what, name, rule.least or 0, rule.most, value)
    end
    options[name] = value
  end
  check.whole(what .. ": top_k", options.top_k)
  options.max_tokens = check.whole(what .. ": max_tokens", options.max_tokens or 256, 0)
  options.seed = check.whole(what .. ": seed", options.seed or math.floor(glnn.clock() * 1e6))
  options.stop = type(options.stop) == "string" and { options.stop } or options.stop or {}
  for _, stop in ipairs(check.type(what .. ": stop", options.stop, "table")) do
    if check.type(what .. ": a stop", stop, "string") == "" then errors.raise("%s: a stop cannot be empty", what) end
  end
  if options.on_text ~= nil then check.type(what .. ": on_text", options.on_text, "function") end
  return options
end

---Refuses a prompt that the model cannot read.
---@param ids any[]
---@param network glnn.TextNetwork
---@param spare? integer # places to leave in the context; one by default
function generation.check_prompt(ids, network, spare)
  if #ids == 0 then errors.raise("the prompt has no tokens") end
  if #ids + (spare or 1) > network.context_length then
    local message =
      "the prompt's %d tokens are too long for the context of %d; shorten it, or load with a longer context_length"
    errors.raise(message, #ids, network.context_length)
  end
  for _, id in ipairs(ids) do
    if check.whole("a token's id", id, 0) >= network.vocabulary then
      errors.raise("the id %d is outside the model's vocabulary of %d", id, network.vocabulary)
    end
  end
end

---A text in the making.
---@class glnn.Draft: glnn.GenerateDetails
---@field text string
---@field package held string # it may be the start of a stop
---@field package options table
---@field package constraint? table
---@field package stream glnn.TokenStream
---@field package stop_ids integer[]
local Draft = {}
Draft.__index = Draft

---@param tokenizer glnn.Tokenizer
---@param vocabulary integer
---@param options table # checked
---@param after? integer[] # the ids of a text that this one continues
---@return glnn.Draft
function generation.draft(tokenizer, vocabulary, options, after)
  local draft = { text = "", held = "", ids = {}, options = options, stop_ids = tokenizer.stop_ids }
  if options.choices or options.schema then
    local rule = { choices = options.choices, schema = options.schema, size = vocabulary }
    draft.constraint = require("glnn.text.constraint").new(tokenizer, rule)
    after = tokenizer:encode("a", { special = false }) -- a constraint counts every leading space
  end
  draft.stream = tokenizer:stream { after = after }
  return setmetatable(draft, Draft)
end

---@param piece string
function Draft:release(piece)
  self.text = self.text .. piece
  if piece ~= "" and self.options.on_text then self.options.on_text(piece) end
end

---Adds text, but keeps back any end of it that may grow into a stop.
---@param piece string
---@return boolean stopped
function Draft:add(piece)
  local text = self.held .. piece
  local first_stop, first_held = math.huge, #text + 1
  for _, stop in ipairs(self.options.stop) do
    first_stop = math.min(first_stop, text:find(stop, 1, true) or math.huge)
    for first = math.max(#text - #stop + 2, 1), first_held - 1 do
      if text:sub(first) == stop:sub(1, #text - first + 1) then first_held = math.min(first_held, first) end
    end
  end
  local stopped = first_stop < math.huge
  self.held = stopped and "" or text:sub(first_held)
  self:release(text:sub(1, (stopped and first_stop or first_held) - 1))
  return stopped
end

---@param reason "stop"|"length"
function Draft:finish(reason)
  local stopped = self:add(self.stream:finish())
  self:release(self.held)
  self.reason = self.reason or stopped and "stop" or reason
end

---Writes the text that follows a prompt.
---@param session glnn.Session
---@param prompt integer[]
function Draft:write(session, prompt)
  local options, constraint = self.options, self.constraint
  local most = math.min(options.max_tokens, session.network.context_length - #prompt)
  local ids = list.slice(prompt)
  local seed = (options.seed % SEEDS + math.floor(options.seed / SEEDS) % SEEDS * 40503) % SEEDS
  session:forget_seen()
  while not (constraint and constraint:finished()) do
    if #self.ids == most then return self:finish "length" end
    seed = (seed * 1664525 + 1013904223) % SEEDS
    local settings = { options.temperature, options.top_k, options.top_p, options.min_p, seed, options.repeat_penalty }
    local id = session:next_token(ids, settings, constraint and constraint:mask(most - #self.ids))
    if list.find(self.stop_ids, id) then break end
    if constraint then constraint:accept(id) end
    table.insert(ids, id)
    table.insert(self.ids, id)
    if self:add(self.stream:push(id)) then self.reason = "stop" end
    if self.reason then return end
  end
  self:finish "stop"
end

return generation
