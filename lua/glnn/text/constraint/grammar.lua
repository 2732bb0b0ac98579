-- Regular grammars over bytes. A rule is a function: given the state that follows it, it gives its own first state.
-- A state has `edges`, each a first byte, a last byte and a target, and `also`, the states that it stands for too.
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local grammar = {}

---@alias glnn.GrammarState { edges: any[][], also: table[], number: integer }
---@alias glnn.Grammar fun(after: glnn.GrammarState, new: fun(): glnn.GrammarState): glnn.GrammarState

grammar.MOST_STATES = 60000

---@return any # never
function grammar.refuse_size()
  return errors.unsupported(
    "constraint: it needs over %d states; lower a maxLength or maxItems, or simplify a pattern",
    grammar.MOST_STATES
  )
end

---@param rule glnn.Grammar
---@return glnn.GrammarState first
---@return glnn.GrammarState last
function grammar.build(rule)
  local count = 0
  local function new()
    jobs.checkpoint()
    count = count + 1
    if count > 2 * grammar.MOST_STATES then grammar.refuse_size() end
    return { edges = {}, also = {}, number = count }
  end
  local last = new()
  return rule(last, new), last
end

---@param state glnn.GrammarState
---@param first integer
---@param last integer
---@param target glnn.GrammarState
---@return glnn.GrammarState state
function grammar.connect(state, first, last, target)
  state.edges[#state.edges + 1] = { first, last, target }
  return state
end

---@param text string
---@return glnn.Grammar
function grammar.text(text)
  return function(after, new)
    for index = #text, 1, -1 do
      after = grammar.connect(new(), text:byte(index), text:byte(index), after)
    end
    return after
  end
end

---@param rules glnn.Grammar[]
---@return glnn.Grammar
function grammar.sequence(rules)
  return function(after, new)
    for index = #rules, 1, -1 do
      after = rules[index](after, new)
    end
    return after
  end
end

---@param rules glnn.Grammar[]
---@return glnn.Grammar
function grammar.any_of(rules)
  return function(after, new)
    local state = new()
    for index, rule in ipairs(rules) do
      state.also[index] = rule(after, new)
    end
    return state
  end
end

---From `least` to `most` items, with a separator between them.
---@param items glnn.Grammar[] # the last serves for any more
---@param separator glnn.Grammar
---@param least integer
---@param most? integer
---@return glnn.Grammar
function grammar.list(items, separator, least, most)
  if most and most < least then return grammar.any_of {} end
  return function(after, new)
    local count = most or math.max(least, #items)
    local following -- the start of the next item
    for index = count, 1, -1 do
      local ending = new()
      local start = items[math.min(index, #items)](ending, new)
      if not most and index == count then following = start end
      ending.also[1] = following and separator(following, new)
      if index >= least then table.insert(ending.also, after) end
      following = start
    end
    local state = new()
    state.also[1] = following
    if least == 0 then table.insert(state.also, after) end
    return state
  end
end

---From `least` to `most` of some items, in any order, but none twice.
---@param items glnn.Grammar[]
---@param separator glnn.Grammar
---@param least integer
---@param most? integer
---@return glnn.Grammar
function grammar.each_once(items, separator, least, most)
  return function(after, new)
    local made = {}
    ---`used` has a bit for each item so far.
    local function rest(used, count)
      if made[used] then return made[used] end
      local unused = new()
      for index, item in ipairs(count ~= most and items or {}) do
        local bit = 2 ^ (index - 1)
        if used % (2 * bit) < bit then table.insert(unused.also, item(rest(used + bit, count + 1), new)) end
      end
      made[used] = new()
      made[used].also = { count > 0 and separator(unused, new) or unused, count >= least and after or nil }
      return made[used]
    end
    return rest(0, 0)
  end
end

---Gives a trie with one more label, which shares with the old one all but the states along that label.
---@param trie? glnn.GrammarState
---@param label string
---@param target glnn.GrammarState
---@param new fun(): glnn.GrammarState
---@return glnn.GrammarState
local function with_label(trie, label, target, new)
  local root = new()
  local state = root
  for position = 1, #label + 1 do
    local byte, old = label:byte(position), trie or state
    state.also = list.slice(old.also)
    trie = nil
    for _, edge in ipairs(list.slice(old.edges)) do
      if edge[1] == byte then
        trie = edge[3]
      else
        table.insert(state.edges, edge)
      end
    end
    if byte then
      local child = new()
      grammar.connect(state, byte, byte, child)
      state = child
    end
  end
  table.insert(state.also, target)
  return root
end

---From `least` to `most` of some members, in their order. The labels that may come next are kept as a trie, so the
---work is linear however many may be left out.
---@param members { label: string, rule: glnn.Grammar, is_required: boolean? }[]
---@param separator glnn.Grammar
---@param least integer
---@param most? integer
---@return glnn.Grammar
function grammar.in_order(members, separator, least, most)
  local top = math.min(most or math.max(least, 1), #members) -- higher counts need not be told apart
  return function(after, new)
    local tries, may_end = {}, true -- for the members from `index` on; a trie for each count of those before

    local function rest(count)
      local state = new()
      state.also[1] = tries[count] and count > 0 and separator(tries[count], new) or tries[count]
      if may_end and count >= least then table.insert(state.also, after) end
      return state
    end

    for index = #members, 1, -1 do
      local member = members[index]
      local starts = list.map(list.range(1, top), function(count) return member.rule(rest(count), new) end)
      for count = 0, top do
        local start = starts[most and count + 1 or math.min(count + 1, top)]
        local later = not member.is_required and tries[count] or nil
        tries[count] = start and with_label(later, member.label, start, new) or later
      end
      may_end = may_end and not member.is_required
    end
    return rest(0)
  end
end

return grammar
