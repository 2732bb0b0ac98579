-- Phonemes from the espeak-ng program. The text reaches it in a file, and never in a command line.
local check = require "glnn.base.check"
local clauses = require "glnn.speech.clauses"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

local store = core.store --[[@as glnn.core.store]]

local espeak = {}

---For Mandarin, espeak-ng spells many characters in pinyin first, which its usual voice then reads as English.
local MANDARIN = "cmn-latn-pinyin"
local VOICES = { cmn = MANDARIN, zh = MANDARIN, ["zh-cmn"] = MANDARIN }

---The first bytes of the common Chinese characters, which espeak-ng cannot read in Japanese.
local KANJI = "[\228-\233]"

---Tells of success in a line, since LuaJIT's close does not, and then writes a file to tell that it has ended. Wine's
---`&&` goes on after a failure. The program makes its sound even when it is quiet, so a high speed saves time.
local COMMAND = 'espeak-ng -q -s 440 -b 1 --ipa -v %s -f "%s" >"%s" 2>"%s" '
  .. (files.windows and '& (if not errorlevel 1 echo done) & echo ended>"%s"' or '&& echo done; echo ended >"%s"')

---After this long, a job stops looking for that file, which a shell that was killed never writes.
local PATIENCE_SECONDS = 10

local REMEDY = "give the voice a function as its option phonemize, or pack it with glnn convert"

---A list of phrases is shared among this many programs at a time.
local PROGRAMS, PHRASES_IN_A_RUN = 4, 2000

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
---@field language string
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

---@param text string
---@param language string
---@return glnn.EspeakRun
local function start(text, language)
  if not language:find "^%w[%w_/+-]*$" or #language > 40 then
    errors.raise("phonemize: %s is not the name of a language", check.describe(language))
  end
  if core.android_app() then errors.unsupported("espeak-ng on Android, which has no such program; %s", REMEDY) end
  local run, names = { paths = {}, language = VOICES[language:lower()] or language }, {}
  run.janitor = core.wrap(JANITOR, run)
  for index = 1, 4 do
    run.paths[index], names[index] = temporary_file()
  end
  store.replace_file(run.paths[1], text, false)
  run.pipe = io.popen(COMMAND:format(run.language, list.unpack(names)))
  return run
end

---A job gives up its steps while the program runs.
---@param run glnn.EspeakRun
---@param remedy string # for a failure
---@return string # a line for each clause
local function finish(run, remedy)
  local _, output_path, log_path, end_path = list.unpack(run.paths)
  local deadline = core.clock() + PATIENCE_SECONDS
  while run.pipe and jobs.has_budget() and (files.size(end_path) or 0) == 0 and core.clock() < deadline do
    jobs.end_step()
  end
  local has_worked = run.pipe and run.pipe:read("*a"):find "done"
  local phonemes, log = contents_of(output_path), contents_of(log_path)
  clean_up(run)
  if not has_worked then
    local complaint = (log .. phonemes):match "[^\r\n]*"
    errors.raise("the espeak-ng program failed for '%s' (install it, or %s): %s", run.language, remedy, complaint)
  end
  return phonemes
end

---A word from another language comes between two notes such as (en).
---@param output string
---@return string
local function one_line(output) return (output:gsub("%b()", ""):gsub("[ \r\n]+", " "):gsub("^ ", ""):gsub(" $", "")) end

---Gives the phonemes of many phrases, each said as a clause of its own.
---@param phrases string[] # of letters, digits, symbols and spaces
---@param language string
---@param remedy string # for a failure
---@return string[]
function espeak.phrases(phrases, language, remedy)
  local function start_some(first, last)
    local text = table.concat(phrases, "\n\n", first, last) .. "\n"
    return { first = first, last = last, run = start(text, language) }
  end
  local waiting, answers = {}, {}
  local function finish_some(some)
    local output, lines = finish(some.run, remedy), {}
    for line in output:gmatch "%S[^\n]*" do
      lines[#lines + 1] = one_line(line)
    end
    if some.first == some.last then lines = { one_line(output) } end
    if #lines == some.last - some.first + 1 then return list.append(answers, lines) end
    -- One of them was taken for several clauses, or for none.
    local middle = math.floor((some.first + some.last) / 2)
    finish_some(start_some(some.first, middle))
    finish_some(start_some(middle + 1, some.last))
  end
  for first = 1, #phrases, PHRASES_IN_A_RUN do
    table.insert(waiting, start_some(first, math.min(first + PHRASES_IN_A_RUN - 1, #phrases)))
    if #waiting == PROGRAMS then finish_some(table.remove(waiting, 1)) end
    jobs.report(#answers / #phrases)
  end
  list.map(waiting, finish_some)
  return answers
end

---Gives each sentence of a text in the International Phonetic Alphabet, with its punctuation. It runs espeak-ng.
---@param text string
---@param language? string # the name of a voice of espeak-ng's; "en-us" by default
---@return string[]
function espeak.phonemize(text, language)
  language = check.type("phonemize: the language", language or "en-us", "string")
  check.type("phonemize: the text", text, "string")
  if language == "ja" and text:find(KANJI) then errors.unsupported "kanji: espeak-ng reads Japanese only in kana" end
  -- espeak-ng would take what is between [[ and ]] for phonemes. It leaves out punctuation, which a voice needs, so
  -- each clause is given to it alone.
  return clauses.pronounce(
    text:gsub("[%[%]]", " "),
    function(words) return one_line(finish(start(words, language), REMEDY)) end
  )
end

return espeak
