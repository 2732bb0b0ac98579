-- Orders passages by how well each answers a query, which a cross-encoder reads together with it.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local reading = require "glnn.text.reading"
local results = require "glnn.text.results"
local task = require "glnn.task"
local windows = require "glnn.text.windows"

---Orders passages for a query. Calling it is calling `rank`.
---@class glnn.Reranker: glnn.TextTask
local Reranker = {}

---@class glnn.Ranked
---@field index integer # of the passage, from 1
---@field score number # the model's logit; for a long passage, that of its best window

---@param self glnn.Reranker
---@param query string
---@param passages string[]
---@param truncates boolean
---@return glnn.Ranked[]
local function rank(self, query, passages, truncates)
  local query_ids = self.tokenizer:encode(query, reading.PLAIN)
  local groups = list.map(passages, function(passage)
    local ids = self.tokenizer:encode(passage, reading.PLAIN)
    return truncates and { reading.sequence(self, { query_ids, ids }, true) } or windows.cut(self, ids, query_ids)
  end)
  return results.best_first(list.map(windows.logits(self, groups, 2), function(rows, index)
    if #rows[1] ~= 1 then
      errors.raise("rank: the model gives %d scores, not one; it is for glnn.text.classifier", #rows[1])
    end
    local best = list.ranking(rows, function(logits) return logits[1] end)[1]
    return { index = index, score = rows[best][1] }
  end))
end

---Gives every passage's score, best first.
---@param query string
---@param passages string[]
---@param options? { truncate: boolean? } # true reads only as much of a long pair as fits
---@return glnn.Ranked[]
function Reranker:rank(query, passages, options) return task.run(self, query, passages, options) end

local class = task.class(Reranker, {
  name = "glnn.Reranker",
  what = "reranker",
  options = reading.OPTIONS,
  needs_path = true,
  open = function(self, source, options)
    configs.optional(assert(source.folder), "config_sentence_transformers.json"):expect "default_prompt_name"
    reading.open(self, source, options, { what = "reranker", head = "sequence" })
  end,
  prepare = function(self, query, passages, options)
    check.type("rank: the query", query, "string")
    passages = reading.texts("rank", check.type("rank: the passages", passages, "table"))
    options = check.options("rank", options, { "truncate" })
    return rank, self, query, passages, check.flag("rank", "truncate", options.truncate, false)
  end,
  samples = reading.samples(2),
  describe = reading.describe,
})

---Opens a cross-encoder, which scores a query and a passage together.
---@param source string # a Hugging Face folder, a file, or "hf:owner/name"
---@param options? glnn.TextTaskOptions
---@return glnn.Reranker
local function reranker(source, options) return task.open(class, source, options) end

return reranker
