-- Regular languages over characters, with intersection and complement, by Brzozowski's derivatives.
-- The derivative of a language by a character is what may follow that character. Equal unions and intersections are
-- one table, so a language's derivatives are the states of a deterministic automaton.
local grammar = require "glnn.text.constraint.grammar"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local unicode = require "glnn.base.unicode"

local languages = {}

---@class glnn.Language
---@field id integer
---@field members? glnn.Language[]
---@field join? fun(members: glnn.Language[]): glnn.Language # what made it of its members
---@field needs_start? boolean # it matches only at the start of the text
---@field define? fun(): glnn.Language
---@field step? glnn.LanguageStep
---@field first_step? glnn.LanguageStep # at the start of the text

---A language's derivatives: from each code in `starts` up to the next, the one in `targets`.
---@alias glnn.LanguageStep { may_end: boolean, starts: integer[], targets: glnn.Language[] }

local MOST_WORK, MOST_LEVELS = 4000000, 1000

languages.LAST_CODE = 0x10ffff

local count = 0
local interned = setmetatable({}, { __mode = "v" })

---@return glnn.Language
local function new(fields)
  count = count + 1
  fields.id = count
  return fields
end

local function with_step(language, step)
  language.step = step
  language.first_step = step
  return language
end

local NOTHING, EVERYTHING, EMPTY = new {}, new {}, new {}
languages.NOTHING = with_step(NOTHING, { may_end = false, starts = { 0 }, targets = { NOTHING } })
languages.EVERYTHING = with_step(EVERYTHING, { may_end = true, starts = { 0 }, targets = { EVERYTHING } })
languages.EMPTY = with_step(EMPTY, { may_end = true, starts = { 0 }, targets = { NOTHING } })

---A character whose code is in a range, and then a language.
---@param first integer
---@param last integer
---@param after glnn.Language
---@return glnn.Language
function languages.range(first, last, after)
  local step = { may_end = false, starts = { 0, first, last + 1 }, targets = { NOTHING, after, NOTHING } }
  return with_step(new {}, step)
end

local function id_of(language) return language.id end

local function intern(symbol, join, members)
  local ids = list.map(members, id_of)
  table.sort(ids)
  local key = symbol .. table.concat(ids, " ")
  local language = interned[key] or new { join = join, members = members }
  interned[key] = language
  return language
end

local function joining(symbol, neutral, absorbing)
  local function join(operands)
    local members, seen = {}, { [neutral] = true }
    for _, operand in ipairs(operands) do
      if operand == absorbing then return absorbing end
      for _, member in ipairs(operand.join == join and operand.members or { operand }) do
        if not seen[member] then members[#members + 1] = member end
        seen[member] = true
      end
    end
    return members[2] and intern(symbol, join, members) or members[1] or neutral
  end
  return join
end

---@type fun(operands: glnn.Language[]): glnn.Language
languages.any_of = joining("|", NOTHING, EVERYTHING)

---@type fun(operands: glnn.Language[]): glnn.Language
languages.all_of = joining("&", EVERYTHING, NOTHING)

---@param operands glnn.Language[]
---@return glnn.Language
function languages.none_of(operands)
  local union = languages.any_of(operands)
  if union == NOTHING or union == EVERYTHING then return union == NOTHING and EVERYTHING or NOTHING end
  return intern("!", languages.none_of, { union })
end

---@param language glnn.Language
---@return glnn.Language
function languages.at_start(language) return new { needs_start = true, members = { language } } end

---A language that is defined when it is first needed, and so may refer to itself.
---@param define fun(): glnn.Language
---@return glnn.Language
function languages.deferred(define) return new { define = define } end

local function truth_of(step) return step.may_end and EVERYTHING or NOTHING end

---@param join fun(members: glnn.Language[]): glnn.Language
---@param steps glnn.LanguageStep[]
---@param walk table
---@return glnn.LanguageStep
local function join_steps(join, steps, walk)
  local is_start = {}
  for _, step in ipairs(steps) do
    for _, start in ipairs(step.starts) do
      is_start[start] = true
    end
  end
  local joint = { may_end = join(list.map(steps, truth_of)) == EVERYTHING, starts = {}, targets = {} }
  local places, targets = list.filled(#steps, 1), {}
  for _, start in ipairs(list.keys(is_start)) do
    for index, step in ipairs(steps) do
      while (step.starts[places[index] + 1] or math.huge) <= start do
        places[index] = places[index] + 1
      end
      targets[index] = step.targets[places[index]]
    end
    local target = join(targets)
    if target ~= joint.targets[#joint.targets] then
      table.insert(joint.starts, start)
      table.insert(joint.targets, target)
    end
    walk.work = walk.work + #steps
  end
  return joint
end

local function new_walk() return { work = 0, level = 0, cycles = 0, is_open = {} } end

---@param language glnn.Language
---@param which "step"|"first_step"
---@param walk table
---@return glnn.LanguageStep
local function step_of(language, which, walk)
  if language[which] then return language[which] end
  if language.needs_start and which == "step" then return NOTHING.step end
  -- A loop that comes round without a character adds nothing. What was found on the way lacks the loop, so is not kept.
  if walk.is_open[language] then
    walk.cycles = walk.cycles + 1
    return NOTHING.step
  end
  if walk.work > MOST_WORK or walk.level > MOST_LEVELS then grammar.refuse_size() end
  jobs.checkpoint()

  local cycles = walk.cycles
  walk.is_open[language] = language.define ~= nil or nil
  walk.level = walk.level + 1
  language.members = language.members or { language.define() }
  local steps = list.map(language.members, function(member) return step_of(member, which, walk) end)
  local step = language.join and join_steps(language.join, steps, walk) or steps[1]
  walk.level = walk.level - 1
  walk.is_open[language] = nil
  if walk.cycles == cycles then language[which] = step end
  return step
end

---@param language glnn.Language
---@param text string
---@return boolean
function languages.holds(language, text)
  local walk = new_walk()
  local step = step_of(language, "first_step", walk)
  for character in text:gmatch(unicode.CHARACTER) do
    local place = 1
    while (step.starts[place + 1] or math.huge) <= unicode.code(character) do
      place = place + 1
    end
    step = step_of(step.targets[place], "step", walk)
  end
  return step.may_end
end

---An edge is a first code, a last code and the index of a state.
---@alias glnn.LanguageState { may_end: boolean, edges: integer[][] }

---@param language glnn.Language
---@return glnn.LanguageState[] # the first is the start
function languages.automaton(language)
  local walk, states, index_of = new_walk(), {}, {}
  local steps = { step_of(language, "first_step", walk) }
  for index, step in ipairs(steps) do
    if index > grammar.MOST_STATES then grammar.refuse_size() end
    jobs.checkpoint()
    local edges = {}
    for place, target in ipairs(step.targets) do
      local first, last = step.starts[place], (step.starts[place + 1] or languages.LAST_CODE + 1) - 1
      if target ~= NOTHING and first <= last then
        if not index_of[target] then
          table.insert(steps, step_of(target, "step", walk))
          index_of[target] = #steps
        end
        table.insert(edges, { first, last, index_of[target] })
      end
    end
    states[index] = { may_end = step.may_end, edges = edges }
  end
  return states
end

return languages
