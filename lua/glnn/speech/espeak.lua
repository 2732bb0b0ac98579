-- Phonemes from the espeak-ng program. The text reaches it in a file, and never in a command line.
local check = require "glnn.base.check"
local clauses_of = require "glnn.speech.clauses"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local store = core.store --[[@as glnn.core.store]]

---For Mandarin, espeak-ng spells many characters in pinyin first, which its usual voice then reads as English.
local MANDARIN = "cmn-latn-pinyin"
local VOICES = { cmn = MANDARIN, zh = MANDARIN, ["zh-cmn"] = MANDARIN }

---The first bytes of the common Chinese characters, which espeak-ng cannot read in Japanese.
local KANJI = "[\228-\233]"

---Tells of success in a line, since LuaJIT's close does not, and then writes a file to tell that it has ended. Wine's
---`&&` goes on after a failure.
local COMMAND = 'espeak-ng -q -b 1 --ipa -v %s -f "%s" >"%s" 2>"%s" '
  .. (files.windows and '& (if not errorlevel 1 echo done) & echo ended>"%s"' or '&& echo done; echo ended >"%s"')

---After this long, a job stops looking for that file, which a shell that was killed never writes.
local PATIENCE_SECONDS = 10

local REMEDY = "give the voice a function as its option phonemize"

---@return string path
---@return string for_the_shell
local function temporary_file()
  local is_named, path = pcall(os.tmpname)
  if not is_named then errors.raise("there is no temporary folder to run espeak-ng in; %s", REMEDY) end
  if not files.windows then return path, path end
  -- Lua's name may be at the root of the drive, and a command line cannot spell every folder's.
  local name = "\\glnn-" .. path:match "[^\\]*$" .. ".txt"
  return (store.variable "TEMP" or ".") .. name, store.variable "TEMP" and "%TEMP%" .. name or "." .. name
end

---@class glnn.EspeakRun
---@field paths string[] # of its text, its output, its log, and the file that tells of its end
---@field pipe? file*

---@param run glnn.EspeakRun
local function clean_up(run)
  if io.type(run.pipe) == "file" then run.pipe:close() end
  while run.paths[1] do
    store.remove_file(table.remove(run.paths))
  end
end

---A job may be cancelled or dropped while the program runs, and its files hold a player's words.
local JANITOR = {}
function JANITOR.__gc(janitor) clean_up(core.unwrap(JANITOR, janitor)) end

---@param path string
---@return string
local function contents_of(path) return files.size(path) and files.read(path) or "" end

---A job gives up its steps while the program runs.
---@param words string
---@param language string
---@return string
local function run_espeak(words, language)
  if core.android_app() then errors.unsupported("espeak-ng on Android, which has no such program; %s", REMEDY) end
  local run, names = { paths = {} }, {}
  run.janitor = core.wrap(JANITOR, run)
  for index = 1, 4 do
    run.paths[index], names[index] = temporary_file()
  end
  local text_path, output_path, log_path, end_path = list.unpack(run.paths)
  store.replace_file(text_path, words, false)
  run.pipe = io.popen(COMMAND:format(language, list.unpack(names)))
  local deadline = core.clock() + PATIENCE_SECONDS
  while run.pipe and jobs.has_budget() and (files.size(end_path) or 0) == 0 and core.clock() < deadline do
    jobs.end_step()
  end
  local has_worked = run.pipe and run.pipe:read("*a"):find "done"
  local phonemes, log = contents_of(output_path), contents_of(log_path)
  clean_up(run)
  if not has_worked then
    local complaint = (log .. phonemes):match "[^\r\n]*"
    errors.raise("the espeak-ng program failed for '%s' (install it, or %s): %s", language, REMEDY, complaint)
  end
  -- A word from another language comes between two notes such as (en).
  return (phonemes:gsub("%b()", ""):gsub("[ \r\n]+", " "):gsub("^ ", ""):gsub(" $", ""))
end

---Gives each sentence of a text in the International Phonetic Alphabet, with its punctuation. It runs espeak-ng.
---@param text string
---@param language? string # the name of a voice of espeak-ng's; "en-us" by default
---@return string[]
local function phonemize(text, language)
  language = check.type("phonemize: the language", language or "en-us", "string")
  if not language:find "^%w[%w_/+-]*$" or #language > 40 then
    errors.raise("phonemize: %s is not the name of a language", check.describe(language))
  end
  check.type("phonemize: the text", text, "string")
  if language == "ja" and text:find(KANJI) then errors.unsupported "kanji: espeak-ng reads Japanese only in kana" end
  -- espeak-ng would take what is between [[ and ]] for phonemes. It leaves out punctuation, which a voice needs, so
  -- each clause is given to it alone.
  local sentences, sentence = {}, {}
  for _, clause in ipairs((clauses_of((text:gsub("[%[%]]", " "))))) do
    jobs.checkpoint()
    sentence[#sentence + 1] = run_espeak(clause.words, VOICES[language:lower()] or language) .. clause.mark
    if clause.ends_sentence then
      sentences[#sentences + 1] = table.concat(sentence, " ")
      sentence = {}
    end
  end
  return sentences
end

return phonemize
