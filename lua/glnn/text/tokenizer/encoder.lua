-- The way from text to ids: added tokens, normalising, added tokens again, words, and their spelling.
local added = require "glnn.text.tokenizer.added"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local encoder = {}

---@alias glnn.TextEncoder fun(text: string, allows?: glnn.TokenFilter): integer[]

---A filter that allows markers nowhere.
---@return boolean
function encoder.nowhere() return false end

---Gives a function that encodes UTF-8. Given a filter, markers come only from the places that it allows.
---@param normalize fun(text: string): string
---@param split_words fun(text: string, starts_text: boolean): string[]
---@param entries glnn.AddedToken[]
---@param model glnn.TokenizerModel
---@param is_marker table<glnn.AddedToken, boolean>
---@return glnn.TextEncoder
function encoder.build(normalize, split_words, entries, model, is_marker)
  local function content_of(entry) return entry.content end
  local function normalized_content_of(entry) return normalize(entry.content) end
  local function splitter(keep, spell) return added.splitter(list.filter(entries, keep), spell, is_marker) end
  local split_raw = splitter(function(entry) return not entry.normalized end, content_of)
  local split_normalized = splitter(function(entry) return entry.normalized end, normalized_content_of)
  -- Normalising moves text, so a filter can only be asked before it.
  local split_filtered = splitter(function(entry) return is_marker[entry] or not entry.normalized end, content_of)
  local marker_entries = list.filter(entries, function(entry) return is_marker[entry] end)
  model.reserve(list.map(marker_entries, function(entry) return entry.id end))

  return function(text, allows)
    local ids = {}
    local starts_text = true
    for _, piece in ipairs((allows and split_filtered or split_raw)(text, allows)) do
      jobs.checkpoint()
      local finer = type(piece) == "string" and split_normalized(normalize(piece), allows and encoder.nowhere)
      for _, part in ipairs(finer or { piece }) do
        if type(part) == "string" then
          model.spell(split_words(part, starts_text), allows ~= nil, ids)
        else
          ids[#ids + 1] = part
        end
        starts_text = false
      end
    end
    return ids
  end
end

return encoder
