-- Builds a native vocabulary, and lets a job pause meanwhile.
local jobs = require "glnn.base.jobs"
local tokens = require "glnn.tokens"

---@param parts glnn.tokens.VocabularyParts
---@return glnn.tokens.Vocabulary
return function(parts)
  jobs.checkpoint()
  local vocabulary = tokens.vocabulary(parts)
  repeat
    jobs.checkpoint()
  until vocabulary:build()
  return vocabulary
end
