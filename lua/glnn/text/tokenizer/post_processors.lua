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
---@field cuts_start? boolean # a text that is too long loses its start, and not its end
---@field trimming? table # the part by which a token's span leaves out its spaces

local function token(id, type_id) return { id = parts.id(id), type_id = type_id } end
local function text(number, type_id) return { text = number, type_id = type_id } end

---@param before? integer
---@param after? integer
---@return table # a part that puts those ids around each text
function post_processors.surrounding(before, after) return { type = "Surrounding", before = before, after = after } end

local builders = {}

-- It only trims spans.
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
---@param truncation? table
---@return glnn.TokenLayouts
function post_processors.build(part, truncation)
  local found, trimming = {}, nil
  for _, member in ipairs(parts.flatten("post-processor", part, "processors", builders)) do
    found[#found + 1] = builders[member.type](member)
    local can_trim = member.type == "ByteLevel" or member.type == "RobertaProcessing"
    if can_trim and member.trim_offsets ~= false then trimming = member end
  end
  if #found > 1 then errors.unsupported("tokenizer post-processor: a Sequence of several that add tokens") end
  local layouts = found[1] or builders.Surrounding {}
  layouts.cuts_start = parts.setting(truncation or {}, "direction", "string", "Right") == "Left"
  layouts.trimming = trimming
  return layouts
end

---Drops ids from the longer text, or from both, until they fit.
---@param texts integer[][] # is changed
---@param room integer
---@param cuts_start? boolean
local function truncate(texts, room, cuts_start)
  local lengths = { #texts[1], #(texts[2] or {}) }
  if lengths[1] + lengths[2] <= room then return end
  local shorter = lengths[1] > lengths[2] and 2 or 1
  lengths[shorter] = math.min(lengths[shorter], math.floor(room / 2))
  lengths[3 - shorter] = room - lengths[shorter]
  for index, ids in ipairs(texts) do
    local first = cuts_start and #ids - lengths[index] + 1 or 1
    texts[index] = list.slice(ids, first, first + lengths[index] - 1)
  end
end

---@param layouts glnn.TokenLayouts
---@param texts any[][] # the ids of one text or two, or their spans
---@param with_special boolean
---@param max_length? integer
---@return any[] ids
---@return integer[] type_ids
---@return integer[] starts # the position of each text
function post_processors.apply(layouts, texts, with_special, max_length)
  local layout = texts[2] and layouts.pair or layouts.single
  layout = list.filter(layout, function(slot) return with_special or slot.text ~= nil end)
  if max_length then
    local special_count = #list.filter(layout, function(slot) return slot.id ~= nil end)
    if max_length < special_count then errors.raise("encode: max_length must hold %d special tokens", special_count) end
    truncate(texts, max_length - special_count, layouts.cuts_start)
  end

  local ids, type_ids, starts = {}, {}, {}
  for _, slot in ipairs(layout) do
    if slot.text then starts[slot.text] = #ids + 1 end
    list.append(ids, texts[slot.text] or { slot.id })
    for index = #type_ids + 1, #ids do
      type_ids[index] = slot.type_id
    end
  end
  return ids, type_ids, starts
end

return post_processors
