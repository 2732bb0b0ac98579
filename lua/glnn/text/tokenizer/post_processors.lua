-- Post-processors, which put special tokens around a text or a pair of texts.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local parts = require "glnn.text.tokenizer.parts"

local post_processors = {}

---A place in a layout: one special token, or text 1 or 2.
---@alias glnn.TokenSlot { id: integer?, text: integer?, type_id: integer }

---@class glnn.TokenLayouts
---@field single glnn.TokenSlot[]
---@field pair glnn.TokenSlot[]

local function token(id, type_id) return { id = parts.id(id), type_id = type_id } end
local function text(number, type_id) return { text = number, type_id = type_id } end

---@param before? integer
---@param after? integer
---@return table # a part that puts those ids around each text
function post_processors.surrounding(before, after) return { type = "Surrounding", before = before, after = after } end

local builders = {}

-- It only adjusts offsets.
function builders.ByteLevel() return nil end

function builders.Surrounding(part)
  local function around(number)
    local before = { part.before and token(part.before, number - 1) }
    return list.join(before, { text(number, number - 1), part.after and token(part.after, number - 1) })
  end
  return { single = around(1), pair = list.join(around(1), around(2)) }
end

function builders.BertProcessing(part)
  local first, separator = parts.setting(part, "cls", "table")[2], parts.setting(part, "sep", "table")[2]
  local single = { token(first, 0), text(1, 0), token(separator, 0) }
  return { single = single, pair = list.join(single, { text(2, 1), token(separator, 1) }) }
end

function builders.RobertaProcessing(part)
  local single = builders.BertProcessing(part).single
  return { single = single, pair = list.join(single, { single[3], text(2, 0), single[3] }) }
end

function builders.TemplateProcessing(part)
  local special = parts.setting(part, "special_tokens", "table")
  local function layout(name)
    local slots = {}
    for _, item in ipairs(parts.setting(part, name, "table")) do
      local slot = parts.setting(item, "Sequence", "table", false) or parts.setting(item, "SpecialToken", "table")
      local label, type_id = parts.setting(slot, "id", "string"), parts.setting(slot, "type_id", "number", 0)
      if item.Sequence then
        slots[#slots + 1] = text(label == "B" and name == "pair" and 2 or 1, type_id)
      else
        local ids = parts.setting(parts.setting(special, label, "table"), "ids", "table")
        list.append(slots, list.map(ids, function(id) return token(id, type_id) end))
      end
    end
    return slots
  end
  return { single = layout("single"), pair = layout("pair") }
end

---@param part? table
---@return glnn.TokenLayouts
function post_processors.build(part)
  local found = {}
  for _, member in ipairs(parts.flatten("post-processor", part, "processors", builders)) do
    found[#found + 1] = builders[member.type](member)
  end
  if #found > 1 then errors.unsupported("tokenizer post-processor: a Sequence of several that add tokens") end
  return found[1] or builders.Surrounding {}
end

---Drops ids from the end of the longer text, or of both, until they fit.
---@param texts integer[][]
---@param room integer
local function truncate(texts, room)
  local first, second = texts[1], texts[2] or {}
  local shorter, longer = first, second
  if #first > #second then
    shorter, longer = second, first
  end
  local function cut(ids, count)
    for index = #ids, count + 1, -1 do
      ids[index] = nil
    end
  end
  if #first + #second <= room then return end
  cut(shorter, math.floor(room / 2))
  cut(longer, room - #shorter)
end

---@param layouts glnn.TokenLayouts
---@param texts integer[][] # the ids of one text or two
---@param with_special boolean
---@param max_length? integer
---@return integer[] ids
---@return integer[] type_ids
function post_processors.apply(layouts, texts, with_special, max_length)
  local layout = texts[2] and layouts.pair or layouts.single
  layout = list.filter(layout, function(slot) return with_special or slot.text ~= nil end)
  if max_length then
    local special_count = #list.filter(layout, function(slot) return slot.id ~= nil end)
    if max_length < special_count then errors.raise("encode: max_length must hold %d special tokens", special_count) end
    truncate(texts, max_length - special_count)
  end

  local ids, type_ids = {}, {}
  for _, slot in ipairs(layout) do
    list.append(ids, texts[slot.text] or { slot.id })
    for index = #type_ids + 1, #ids do
      type_ids[index] = slot.type_id
    end
  end
  return ids, type_ids
end

return post_processors
