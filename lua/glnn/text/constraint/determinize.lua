-- Turns a grammar into a deterministic automaton, by the subset construction.
local errors = require "glnn.base.errors"
local grammar = require "glnn.text.constraint.grammar"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local MOST_WORK = 4000000

---The states with edges that some states stand for, with the last state if it is among them.
---@param states glnn.GrammarState[]
---@param last glnn.GrammarState
---@return glnn.GrammarState[]
local function closure(states, last)
  local found, seen, waiting = {}, {}, list.slice(states)
  while #waiting > 0 do
    local state = table.remove(waiting)
    if not seen[state] then
      seen[state] = true
      if #state.edges > 0 or state == last then found[#found + 1] = state end
      list.append(waiting, state.also)
    end
  end
  return found
end

local function number_of(state) return state.number end

---The edges of several states, cut so that none overlap. Each then has a list of targets.
---@param states glnn.GrammarState[]
---@return any[][]
local function joint_edges(states)
  local is_cut = {}
  for _, state in ipairs(states) do
    for _, edge in ipairs(state.edges) do
      is_cut[edge[1]] = true
      is_cut[edge[2] + 1] = true
    end
  end
  local cuts, starting_at = list.keys(is_cut), {}
  local joint = {}
  for index = 1, #cuts - 1 do
    joint[index] = { cuts[index], cuts[index + 1] - 1, {} }
    starting_at[cuts[index]] = joint[index]
  end
  for _, state in ipairs(states) do
    for _, edge in ipairs(state.edges) do
      local part = starting_at[edge[1]]
      while part and part[1] <= edge[2] do
        table.insert(part[3], edge[3])
        part = starting_at[part[2] + 1]
      end
    end
  end
  return list.filter(joint, function(edge) return #edge[3] > 0 end)
end

---@param rule glnn.Grammar
---@return table[] # the first is the start
local function explore(rule)
  local first, last = grammar.build(rule)
  local subsets, by_key, by_only_target, work = {}, {}, {}, 0

  local function subset_of(targets)
    local only = #targets == 1 and targets[1]
    if by_only_target[only] then return by_only_target[only] end
    local members = closure(targets, last)
    local numbers = list.map(members, number_of)
    table.sort(numbers)
    local key = table.concat(numbers, " ")
    work = work + #members
    if work > MOST_WORK or #subsets == grammar.MOST_STATES then grammar.refuse_size() end
    if not by_key[key] then
      by_key[key] = { members = members, sources = {}, bytes_left = list.find(members, last) and 0 }
      subsets[#subsets + 1] = by_key[key]
    end
    if only then by_only_target[only] = by_key[key] end
    return by_key[key]
  end

  subset_of { first }
  for _, subset in ipairs(subsets) do
    jobs.checkpoint()
    subset.edges = joint_edges(subset.members)
    for _, edge in ipairs(subset.edges) do
      edge[3] = subset_of(edge[3])
      table.insert(edge[3].sources, subset)
    end
  end
  return subsets
end

---A state of the automaton. An edge is a first byte, a last byte and the index of its target.
---@alias glnn.AutomatonState { bytes_left: integer, edges: integer[] }

---Gives the states from which the text can end, nearest the end first, as glnn.tokens takes them.
---@param rule glnn.Grammar
---@return glnn.AutomatonState[] states
---@return integer start
return function(rule)
  local subsets = explore(rule)
  local ordered = list.filter(subsets, function(subset) return subset.bytes_left == 0 end)
  for index, subset in ipairs(ordered) do
    jobs.checkpoint()
    subset.index = index
    for _, source in ipairs(subset.sources) do
      if not source.bytes_left then
        source.bytes_left = subset.bytes_left + 1
        ordered[#ordered + 1] = source
      end
    end
  end

  local states = list.map(ordered, function(subset)
    jobs.checkpoint()
    local edges = {}
    for _, edge in ipairs(subset.edges) do
      if edge[3].index then list.append(edges, { edge[1], edge[2], edge[3].index }) end
    end
    return { bytes_left = subset.bytes_left, edges = edges }
  end)
  return states, subsets[1].index or errors.raise("no text fits the schema")
end
