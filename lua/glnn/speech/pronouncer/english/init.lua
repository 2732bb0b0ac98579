-- Writes an English clause as it is said: its amounts, dates, times and abbreviations become words and small numbers.
local amounts = require "glnn.speech.pronouncer.english.amounts"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local spellings = require "glnn.speech.pronouncer.english.spellings"
local terms = require "glnn.speech.pronouncer.terms"
local times = require "glnn.speech.pronouncer.english.times"
local tokens = require "glnn.tokens"

local english = {}

---What espeak-ng spells out or no rule could read, in the form of an author's names.
-- stylua: ignore
english.NAMES = {
  hm = "hmm", hmmm = "hmm", mm = "/ˈʌm/", mmm = "/ˈʌm/", mhm = "/əmhˈʌm/", hmph = "/hˈʌmf/", sh = "/ʃ/", shh = "/ʃ/",
  shhh = "/ʃ/", pst = "/pst/", psst = "/pst/", pff = "/pf/", pfft = "/pft/", tsk = "/tˈɪsk/", grr = "gur", grrr = "gur",
  brr = "bur", brrr = "bur", zzz = "/z/", heh = "/hˈɛ/", nth = "/ˈɛnθ/", www = "W-W-W",
  tis = "/tˈɪz/", twas = "/twˈʌz/", ["y'all"] = "yawl", ["o'er"] = "ore", ["e'er"] = "air", ["ne'er"] = "nair",
  ["d'you"] = "do you", ["α"] = "alpha", ["β"] = "beta", ["γ"] = "gamma", ["δ"] = "delta", ["θ"] = "theta",
  ["λ"] = "lambda", ["μ"] = "mew", ["π"] = "pie", ["σ"] = "sigma", ["ω"] = "omega",
}

---@param text string
---@return string
local function spelled(text) return (text:upper():gsub("%.", ""):gsub(".", "-%0"):sub(2)) end

---@type glnn.ReadingRule[]
local LETTERS = {
  { [=[(?<![\p{L}\d.])[A-Za-z](?:\.[A-Za-z]){1,9}+(?!\p{L})\.?]=], spelled },
  { [=[\b(?:HMS?|MMS?|PST|SH)\b]=], spelled }, -- these are none of the sounds above
  { [=[(?<=\p{L})\.(?=\p{Ll}{2})]=], "dot" },
}

---They apply in this order.
local RULES = list.join(spellings, times, amounts, LETTERS)

---@type glnn.tokens.Pattern[]
local patterns = {}

---@param language string # as espeak-ng names it
---@return boolean
function english.is_meant(language) return language:lower():find "^en%f[%A]" ~= nil end

---@param text string
---@return string
local function trimmed(text) return (text:gsub(" +", " "):gsub(" 's%f[%A]", "'s"):gsub("^ ", ""):gsub(" $", "")) end

---@param text string
---@return string
function english.read(text)
  text = trimmed(text)
  for index, rule in ipairs(RULES) do
    jobs.checkpoint()
    patterns[index] = patterns[index] or tokens.pattern(rule[1])
    local reading = rule[2]
    local read = terms.replace(
      text,
      patterns[index],
      function(match) return " " .. (type(reading) == "string" and reading or reading(match)) .. " " end
    )
    if read ~= text then text = trimmed(read) end
  end
  return text
end

return english
