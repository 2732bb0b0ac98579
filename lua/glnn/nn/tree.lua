-- What a layer holds: tensors and other layers, in its fields or in plain tables there, under PyTorch's names.
local class = require "glnn.tensor.class"
local list = require "glnn.base.list"

local tree = {}

---The names of each layer's fields, in the order that they were first set.
---@type table<glnn.Module, string[]>
tree.fields = setmetatable({}, { __mode = "k" })

---@class glnn.Member
---@field name string
---@field item any

---@param key any
---@return boolean # whether weights may be kept under it
function tree.is_public(key) return type(key) == "number" or type(key) == "string" and key:sub(1, 1) ~= "_" end

---@param key any
---@param item any
---@return boolean # whether it is a tensor, a layer or a listed function
function tree.is_member(key, item)
  return (class.unwrap(item) or tree.fields[item]) ~= nil or type(key) == "number" and type(item) == "function"
end

---@param item any
---@return boolean
function tree.is_plain(item) return type(item) == "table" and not getmetatable(item) end

---@param holder table
---@return string[]
local function public_keys(holder)
  local present = {}
  for key in pairs(holder) do
    if type(key) == "string" and tree.is_public(key) then present[key] = true end
  end
  return list.filter(list.join(tree.fields[holder] or {}, list.keys(present)), function(key)
    local is_first = present[key]
    present[key] = nil
    return is_first
  end)
end

---A holder's tensors, layers and listed functions. Places in lists are named from 0, as in PyTorch's files.
---@param holder table
---@param ancestors table<table, boolean> # a field that points back at one of these is not a member
---@return glnn.Member[]
function tree.members(holder, ancestors)
  local members = {}
  local function add(name, key, item)
    if ancestors[item] then return end
    if tree.is_member(key, item) then
      members[#members + 1] = { name = name, item = item }
    elseif tree.is_plain(item) then
      for _, member in ipairs(tree.members(item, setmetatable({ [item] = true }, { __index = ancestors }))) do
        members[#members + 1] = { name = name .. "." .. member.name, item = member.item }
      end
    end
  end
  for index, item in ipairs(holder) do
    add(("%d"):format(index - 1), index, item)
  end
  for _, key in ipairs(public_keys(holder)) do
    add(key, key, holder[key])
  end
  return members
end

---Everything within a layer, each layer before its own members.
---@param layer glnn.Module
---@return { name: string, item: any, own_name: string, depth: integer }[]
function tree.walk(layer)
  local found, ancestors = {}, {}
  local function visit(holder, prefix, depth)
    ancestors[holder] = true
    for _, member in ipairs(tree.members(holder, ancestors)) do
      found[#found + 1] = { name = prefix .. member.name, item = member.item, own_name = member.name, depth = depth }
      if tree.fields[member.item] then visit(member.item, prefix .. member.name .. ".", depth + 1) end
    end
    ancestors[holder] = nil
  end
  visit(layer, "", 1)
  return found
end

---@param layer glnn.Module
---@return glnn.Member[]
function tree.tensors(layer)
  return list.filter(tree.walk(layer), function(member) return class.unwrap(member.item) end)
end

return tree
