-- The way from text to ids: added tokens, normalising, added tokens again, words, and their spelling.
local added = require "glnn.text.tokenizer.added"
local aligned = require "glnn.text.tokenizer.aligned"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local spans = require "glnn.text.tokenizer.spans"

local encoder = {}

---Given a filter, markers come only from the places that it allows.
---@class glnn.TextEncoder
---@field ids fun(text: string, allows?: glnn.TokenFilter): integer[] # of UTF-8
---@field spans fun(text: string, allows?: glnn.TokenFilter): glnn.TokenSpan[] # of any bytes

---A filter that allows markers nowhere.
---@return boolean
function encoder.nowhere() return false end

---@param normalizer glnn.NormalizerStep
---@param word_splitter glnn.WordSplitter
---@param entries glnn.AddedToken[]
---@param model glnn.TokenizerModel
---@param is_marker table<glnn.AddedToken, boolean>
---@return glnn.TextEncoder
function encoder.build(normalizer, word_splitter, entries, model, is_marker)
  local function content_of(entry) return entry.content end
  local function normalized_content_of(entry) return normalizer.apply(entry.content) end
  local function splitter(keep, spell) return added.splitter(list.filter(entries, keep), spell, is_marker) end
  local split_raw = splitter(function(entry) return not entry.normalized end, content_of)
  local split_normalized = splitter(function(entry) return entry.normalized end, normalized_content_of)
  -- Normalising moves text, so a filter can only be asked before it.
  local split_filtered = splitter(function(entry) return is_marker[entry] or not entry.normalized end, content_of)
  local marker_entries = list.filter(entries, function(entry) return is_marker[entry] end)
  model.reserve(list.map(marker_entries, function(entry) return entry.id end))

  ---Encodes a text of either kind: a plain string, or one that keeps its origins.
  local function encode(kind, text, allows)
    local found, starts_text = {}, true
    local function add(whole, piece)
      local part = kind.part(whole, piece.first, piece.last)
      if piece.id then
        table.insert(found, kind.token(piece.id, part))
      else
        kind.spell(kind.split(part, starts_text), allows ~= nil, found)
      end
      starts_text = false
    end
    for _, piece in ipairs((allows and split_filtered or split_raw)(kind.text(text), allows)) do
      jobs.checkpoint()
      if piece.id then
        add(text, piece)
      else
        local normalized = kind.normalize(kind.part(text, piece.first, piece.last))
        for _, finer in ipairs(split_normalized(kind.text(normalized), allows and encoder.nowhere)) do
          add(normalized, finer)
        end
      end
    end
    return found
  end

  local plain = {
    text = tostring,
    part = string.sub,
    normalize = normalizer.apply,
    split = word_splitter.apply,
    token = function(id) return id end,
    spell = model.spell,
  }
  local located = {
    text = function(text) return text.text end,
    part = aligned.part,
    normalize = normalizer.align,
    split = word_splitter.align,
    token = spans.whole,
    spell = function(words, literal, found) spans.spell(model, words, literal, found) end,
  }
  return {
    ids = function(text, allows) return encode(plain, text, allows) end,
    spans = function(text, allows) return encode(located, aligned.of(text), allows) end,
  }
end

return encoder
