-- Regular grammars over bytes. A rule is a function: given the state that follows it, it gives its own first state.
-- A state has `edges`, each a first byte, a last byte and a target, and `also`, the states that it stands for too.
local errors = require "glnn.base.errors"

local grammar = {}

---@alias glnn.GrammarState { edges: any[][], also: table[], number: integer }
---@alias glnn.Grammar fun(after: glnn.GrammarState, new: fun(): glnn.GrammarState): glnn.GrammarState

grammar.MOST_STATES = 60000

function grammar.refuse_size()
  errors.unsupported("constraint: it needs over %d states; lower its maxLength or maxItems", grammar.MOST_STATES)
end

---@param rule glnn.Grammar
---@return glnn.GrammarState first
---@return glnn.GrammarState last
function grammar.build(rule)
  local count = 0
  local function new()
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
---@param item_at fun(index: integer): glnn.Grammar # without `most`, the same for every index from `least` on
---@param separator glnn.Grammar
---@param least integer
---@param most? integer
---@return glnn.Grammar
function grammar.list(item_at, separator, least, most)
  return function(after, new)
    local count = most or math.max(least, 1)
    local following -- the start of the next item
    for index = count, 1, -1 do
      local ending = new()
      local start = item_at(index)(ending, new)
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

return grammar
