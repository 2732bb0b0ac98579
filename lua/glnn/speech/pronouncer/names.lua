-- An author's names, each with a respelling in ordinary words, or with its phonemes between slashes.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local ipa = require "glnn.speech.pronouncer.ipa"
local terms = require "glnn.speech.pronouncer.terms"
local unicode = require "glnn.base.unicode"

local names = {}

---What a keyboard or a dictionary has in place of the signs that voices know.
local TYPED = { ["'"] = ipa.PRIMARY, [","] = ipa.SECONDARY, [":"] = "ː", g = "ɡ", ["."] = "" }

---@param what string
---@param given any
---@return table<string, string>
function names.check(what, given)
  for name, spelling in pairs(check.type(what, given, "table")) do
    check.type(what .. ": each key", name, "string")
    check.type(("%s: how '%s' is said"):format(what, name), spelling, "string")
    for _, text in ipairs { name, spelling } do
      if not unicode.is_valid(text) then errors.raise("%s: %s is not UTF-8", what, check.describe(text)) end
      local has_terms = terms.split(terms.plain((text:gsub("/", ""))))[1]
      if not has_terms then errors.raise("%s: %s has nothing to say", what, check.describe(text)) end
    end
  end
  return given
end

---@param spelling string
---@return string? # nil if it is a respelling
function names.phonemes(spelling)
  local phonemes = spelling:match "^%s*/(.*)/%s*$"
  return phonemes and (phonemes:gsub("%s", " "):gsub(".", TYPED))
end

return names
