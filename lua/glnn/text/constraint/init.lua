-- Holds a reply to some choices or to a JSON schema, by saying which tokens may come next.
local build_vocabulary = require "glnn.text.vocabulary"
local check = require "glnn.base.check"
local determinize = require "glnn.text.constraint.determinize"
local errors = require "glnn.base.errors"
local grammar = require "glnn.text.constraint.grammar"
local jobs = require "glnn.base.jobs"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local schema = require "glnn.text.constraint.schema"
local tokens = require "glnn.tokens"
local values = require "glnn.files.json.values"

local constraint = {}

local MOST_AUTOMATA, MOST_MASKS = 16, 256
local UNBOUNDED = 2 ^ 30

---A table that forgets everything when it is full.
local function new_cache(capacity)
  local entries, count = {}, 0
  return function(key, make)
    if entries[key] then return entries[key] end
    local made = make()
    if count == capacity then
      entries = {}
      count = 0
    end
    entries[key] = made
    count = count + 1
    return made
  end
end

-- By tokenizer: the bytes of its tokens, their trie, and the automata made with it.
local lexicons = setmetatable({}, { __mode = "k" })

---@param tokenizer glnn.Tokenizer
---@param size integer
---@return table
local function lexicon_of(tokenizer, size)
  if lexicons[tokenizer] and lexicons[tokenizer].size == size then return lexicons[tokenizer] end
  local pieces = list.slice(tokenizer:pieces(), 1, math.min(size, tokenizer.size))
  for _, id in ipairs(tokenizer.stop_ids) do
    if pieces[id + 1] then pieces[id + 1] = "" end
  end
  local vocabulary = build_vocabulary { tokens = pieces }
  lexicons[tokenizer] = { size = size, pieces = pieces, vocabulary = vocabulary, automata = new_cache(MOST_AUTOMATA) }
  return lexicons[tokenizer]
end

---How far one reply has come.
---@class glnn.Constraint
---@field package compiled table # not public
---@field package pieces string[] # not public
---@field package size integer # not public
---@field package stop_ids integer[] # not public
---@field package state integer # not public
---@field package stopped? boolean # not public
local Constraint = {}

local metatable = { __index = Constraint }

---@param self glnn.Constraint
---@return boolean
local function may_end(self) return self.compiled.ending[self.state] ~= nil end

---@param self glnn.Constraint
---@param most_left integer
---@return { bits: string, highest_left: integer }
local function mask_within(self, most_left)
  return self.compiled.masks(("%d %d"):format(self.state, most_left), function()
    local stops = may_end(self) and self.stop_ids or {}
    local bits, highest_left = self.compiled.automaton:mask(self.state, most_left, self.size, stops)
    return { bits = bits, highest_left = highest_left }
  end)
end

---Gives a bit for each id, from the lowest bit of the first byte, in whole 32-bit words: set if it may come next.
---Given the tokens that are left, it allows only those that leave enough to finish, and raises an error if none does.
---@param tokens_left? integer # this one included
---@return string
function Constraint:mask(tokens_left)
  local unbounded = mask_within(self, UNBOUNDED)
  if not tokens_left then return unbounded.bits end
  local needed = self:tokens_needed()
  local most_left = check.whole("mask: the tokens left", tokens_left, 0) - 1
  if tokens_left < needed then
    errors.raise("a whole answer needs %d more tokens, and max_tokens or the context leaves %d", needed, tokens_left)
  end
  return most_left >= unbounded.highest_left and unbounded.bits or mask_within(self, most_left).bits
end

---Gives the fewest tokens that can finish the reply.
---@return integer
function Constraint:tokens_needed() return self.compiled.automaton:tokens_left(self.state) end

---Moves past a token that the mask allowed.
---@param id integer
function Constraint:accept(id)
  if list.find(self.stop_ids, check.whole("a token's id", id, 0)) and may_end(self) then
    self.stopped = true
    return
  end
  local piece, automaton = self.pieces[id + 1] or "", self.compiled.automaton
  local state = piece ~= "" and not self.stopped and automaton:follow(self.state, piece)
  if not state or not automaton:tokens_left(state) then
    errors.raise("the constraint does not allow token %d here", id)
  end
  self.state = state --[[@as integer]]
end

---Says whether the reply is complete, and nothing more can follow.
---@return boolean
function Constraint:finished() return self.stopped or self.compiled.ending[self.state] == "must" end

---@param choices any
---@return glnn.Grammar
local function choices_rule(choices)
  if #check.type("choices", choices, "table") == 0 then
    errors.raise("choices must be a list of at least one string")
  end
  return grammar.any_of(
    list.map(choices, function(choice) return grammar.text(check.type("a choice", choice, "string")) end)
  )
end

local function compile(vocabulary, rule)
  local states, start = determinize(rule)
  local automaton, ending = tokens.automaton(vocabulary, #states), {}
  for index, state in ipairs(states) do
    jobs.checkpoint()
    automaton:add(state)
    if state.bytes_left == 0 then ending[index] = #state.edges == 0 and "must" or "may" end
  end
  if not automaton:tokens_left(start) then errors.raise("the model's vocabulary cannot spell the choices or schema") end
  return { automaton = automaton, start = start, ending = ending, masks = new_cache(MOST_MASKS) }
end

---@class glnn.ConstraintOptions
---@field choices? string[] # the reply is one of these
---@field schema? table|string # or it is JSON that fits this schema
---@field stop_ids? integer[] # allowed where the reply may end; the tokenizer's by default
---@field size? integer # how many logits the model gives; the tokenizer's size by default
---@field layout? glnn.ArgumentLayout|"json" # not public; the schema is that of a tool's arguments

---Starts holding one reply to choices or a schema. The work is kept for later replies with the same ones.
---@param tokenizer glnn.Tokenizer
---@param options glnn.ConstraintOptions
---@return glnn.Constraint
function constraint.new(tokenizer, options)
  options = check.options("constraint", options, { "choices", "schema", "stop_ids", "size", "layout" })
  local choices, described = options.choices, options.schema
  if (choices == nil) == (described == nil) then errors.raise("give either choices or a schema") end
  if type(described) == "string" then described = json.decode(described) end
  local size = check.whole("constraint: the size", options.size or tokenizer.size, 1)
  local stop_ids = list.filter(options.stop_ids or tokenizer.stop_ids, function(id) return id < size end)

  local lexicon = lexicon_of(tokenizer, size)
  local is_ordered = type(described) == "table" and values.order(described) ~= nil
  local layout = options.layout
  local key =
    json.encode { choices = choices, schema = described, stop_ids = stop_ids, is_ordered = is_ordered, layout = layout }
  local function rule() return choices and choices_rule(choices) or schema.rule(described, layout) end
  local compiled = lexicon.automata(key, function() return compile(lexicon.vocabulary, rule()) end)
  local self =
    { compiled = compiled, pieces = lexicon.pieces, size = size, stop_ids = stop_ids, state = compiled.start }
  return setmetatable(self, metatable)
end

return constraint
