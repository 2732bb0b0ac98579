-- glnn's side of texts.py.
local glnn = require "glnn"
local list = require "glnn.base.list"

local function texts_of(case)
  return list.map(case.texts, function(text) return text:rep(case["repeat"] or 1) end)
end

local function run_on_texts(task, case) return task(texts_of(case), case.options) end

return {
  classifier = { open = glnn.text.classifier, run = run_on_texts },
  tagger = { open = glnn.text.tagger, run = run_on_texts },
  embedder = { open = function(source) return glnn.text.embedder(source, { truncate = true }) end, run = run_on_texts },
  reranker = {
    open = glnn.text.reranker,
    run = function(reranker, case) return reranker:rank(case.query, case.passages, case.options) end,
  },
  answerer = {
    open = glnn.text.answerer,
    run = function(answerer, case)
      local passage = (case.filler or ""):rep(case["repeat"] or 1) .. case.passage
      return answerer:answer(case.question, passage, case.options)
    end,
  },
  writer = {
    open = glnn.text.load,
    run = function(model, case)
      local text, details = model:generate(case.prompt, case.options)
      return { text = text, ids = details.ids }
    end,
  },
}
