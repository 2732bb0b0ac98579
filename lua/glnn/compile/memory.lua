-- Shares memory between activations whose lifetimes do not overlap.
local list = require "glnn.base.list"
local regions = require "glnn.compile.regions"
local sizes = require "glnn.sizes"

local memory = {}

---@param step glnn.Step
---@param role glnn.SlotRole
---@return glnn.Slot[]
function memory.slots(step, role)
  return list.filter(list.pick(step.bind, list.keys(step.bind)), function(slot) return slot.role == role end)
end

---The smallest free pool that holds the slot, or else the largest, which will grow.
---@param free glnn.Slot[]
---@param slot glnn.Slot
---@return glnn.Slot?
local function take_best(free, slot)
  local best, needed = nil, sizes.present(slot.elements)
  for index, pool in ipairs(free) do
    local current, offered = best and sizes.present(free[best].elements), sizes.present(pool.elements)
    local better = not current or current < needed and offered > current or offered >= needed and offered < current
    if better and pool.kind == slot.kind and pool.format == slot.format then best = index end
  end
  return best and table.remove(free, best)
end

---@alias glnn.Lifetime { slot: glnn.Slot, first: integer, last: integer }

---What is used both inside and outside a loop must last through all its turns.
---@param lifetimes glnn.Lifetime[]
---@param spans glnn.Span[]
local function extend_over_loops(lifetimes, spans)
  for _, span in ipairs(spans) do
    for _, life in ipairs(span.loop and lifetimes or {}) do
      local overlaps = life.first <= span.last and life.last >= span.first
      if overlaps and (life.first < span.first or life.last > span.last) then
        life.first, life.last = math.min(life.first, span.first), math.max(life.last, span.last)
      end
    end
    if span.spans then extend_over_loops(lifetimes, span.spans) end
  end
end

---@param steps glnn.Step[]
---@return glnn.Lifetime[]
local function find_lifetimes(steps)
  local lifetimes, of_slot = {}, {}
  for index, step in ipairs(steps) do
    for _, slot in ipairs(memory.slots(step, "activation")) do
      if not of_slot[slot] then
        of_slot[slot] = { slot = slot, first = index }
        lifetimes[#lifetimes + 1] = of_slot[slot]
      end
      of_slot[slot].last = index
    end
  end
  extend_over_loops(lifetimes, regions.spans(steps))
  return lifetimes
end

---@param lifetimes glnn.Lifetime[]
---@param edge "first"|"last"
---@return table<integer, glnn.Slot[]>
local function slots_by_step(lifetimes, edge)
  local by_step = {}
  for _, life in ipairs(lifetimes) do
    by_step[life[edge]] = list.append(by_step[life[edge]] or {}, { life.slot })
  end
  return by_step
end

---Tables and journals outlast a run, so each is a pool of its own.
---@param steps glnn.Step[]
---@return glnn.Slot[] pools
---@return table<glnn.Slot, glnn.Slot> pool_of
function memory.plan(steps)
  local lifetimes = find_lifetimes(steps)
  local starting, ending = slots_by_step(lifetimes, "first"), slots_by_step(lifetimes, "last")
  local pools, pool_of, free, counted = {}, {}, {}, {}
  for index, step in ipairs(steps) do
    for _, slot in ipairs(starting[index] or {}) do
      local pool = take_best(free, slot)
      if not pool then
        pool = { kind = slot.kind, format = slot.format, elements = 0, role = "activation" }
        pools[#pools + 1] = pool
        counted[pool] = {}
      end
      if not counted[pool][slot.elements] then pool.elements = sizes.max(pool.elements, slot.elements) end
      pool_of[slot], counted[pool][slot.elements] = pool, true
    end
    list.append(free, list.pick(pool_of, ending[index] or {}))

    local journal = step.journal and memory.slots(step.journal.save, "journal")
    for _, slot in ipairs(list.join(memory.slots(step, "table"), journal or {})) do
      if not pool_of[slot] then pools[#pools + 1] = slot end
      pool_of[slot] = slot
    end
  end
  return pools, pool_of
end

return memory
