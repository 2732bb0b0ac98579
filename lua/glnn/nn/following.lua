-- Has a compiled function notice when a layer that it uses is given another tensor or layer. Lua reports no assignment
-- to a field that has a value, so the fields are compared with a survey of them before each run.
local class = require "glnn.tensor.class"
local parameters = require "glnn.tensor.parameters"
local tracing = require "glnn.tensor.tracing"
local tree = require "glnn.nn.tree"

local following = {}

---What a layer, or a plain table within one, held. It has numbers for the members, so that it keeps none alive.
---@class glnn.Survey
---@field length integer
---@field members table<any, integer|glnn.Survey>

---@type table<any, integer>
local identities = setmetatable({}, { __mode = "k" })
local identity_count = 0

---How many members each layer has been given in fields that had none.
---@type table<glnn.Module, integer>
local additions = setmetatable({}, { __mode = "k" })

---@type table<glnn.Module, boolean>
local sealed = setmetatable({}, { __mode = "k" })

---Spares each run the comparison, for a layer whose fields nobody else can reach. A language model has hundreds.
---@param layer glnn.Module
function following.seal(layer)
  sealed[layer] = true
  for _, member in ipairs(tree.walk(layer)) do
    sealed[member.item] = true
  end
end

---@param item any
---@return integer
local function identify(item)
  if not identities[item] then
    identity_count = identity_count + 1
    identities[item] = identity_count
  end
  return identities[item]
end

---@param holder table
---@param seen table<table, boolean>
---@return glnn.Survey
local function survey(holder, seen)
  local members = {}
  seen[holder] = true
  for key, item in pairs(holder) do
    local contents = class.unwrap(item)
    local is_weight = tree.is_public(key) and not (contents and contents.scope)
    if is_weight and tree.is_member(key, item) then
      members[key] = identify(item)
    elseif is_weight and tree.is_plain(item) and not seen[item] then
      local inner = survey(item, seen)
      members[key] = next(inner.members) and inner or nil
    end
  end
  return { length = #holder, members = members }
end

---@param holder any
---@param surveyed glnn.Survey
---@return boolean
local function agrees(holder, surveyed)
  if type(holder) ~= "table" or #holder ~= surveyed.length then return false end
  for key, member in pairs(surveyed.members) do
    local item = rawget(holder, key)
    if identities[item] ~= member and not (type(member) == "table" and agrees(item, member)) then return false end
  end
  return true
end

---Has the function that is being traced depend on a layer's own fields, as they are now.
---@param layer glnn.Module
function following.settle(layer)
  local captured = (tracing.scope() or {}).captured
  if not captured or sealed[layer] then return end
  local surveyed, added = survey(layer, {}), additions[layer]
  parameters.guard(captured, layer, function(own) return additions[own] == added and agrees(own, surveyed) end)
end

---The same for a layer and all within it, when the function first uses it.
---@param layer glnn.Module
function following.note_use(layer)
  local scope = tracing.scope()
  if not (scope and scope.captured) or sealed[layer] or parameters.is_guarded(scope.captured, layer) then return end
  following.settle(layer)
  for _, member in ipairs(tree.members(layer, { [layer] = true })) do
    parameters.adopt(member.item)
    if tree.fields[member.item] then following.note_use(member.item) end
  end
end

---@param layer glnn.Module
---@param key any # of a field that had no value
---@param item any
function following.note_field(layer, key, item)
  if tree.is_public(key) and tree.is_member(key, item) then additions[layer] = (additions[layer] or 0) + 1 end
end

return following
