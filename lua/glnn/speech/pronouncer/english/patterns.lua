-- The parts that the rules for English text share, in PCRE2's syntax.
local list = require "glnn.base.list"

local patterns = {}

---A pattern, and what becomes of the text that it matches.
---@alias glnn.ReadingRule { [1]: string, [2]: string|fun(text: string): string }

---Stand around a number that is no part of a longer one.
patterns.START, patterns.END = [=[(?<![\d.,:/])]=], [=[(?![\p{L}\d]|[.,:/]\d)]=]

---Its digits may be in groups of three, or of two as in India.
patterns.AMOUNT = [=[(?:\d{1,3}(?:,\d\d(?=,))*+(?:,\d{3}){1,9}(?!\d)|\d{1,40}+)(?:\.\d{1,40}+){0,9}+]=]

---Follows a number that counts something, and so is no year or fraction.
patterns.COUNTED_THINGS =
  [=[ (?:(?!was|his|this)\p{Ll}{3,20}s|men|gold|silver|copper|people|feet|damage|health|mana|[HMX]P)\b]=]

---@param names table
---@return string # a pattern for any of its keys
function patterns.any_of(names)
  local sorted = list.keys(names)
  table.sort(sorted, function(a, b) return #a > #b end)
  return "(?:\\Q" .. table.concat(sorted, "\\E|\\Q") .. "\\E)"
end

return patterns
