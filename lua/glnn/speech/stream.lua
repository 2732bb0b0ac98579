-- Says a text while its pieces still come, a clause or a few at a time.
local check = require "glnn.base.check"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local live = require "glnn.task.live"
local markup = require "glnn.speech.markup"
local timing = require "glnn.speech.timing"
local split_clauses = require("glnn.speech.clauses").split

local stream = {}

---@class glnn.SoundDetails
---@field text string # the words in the sound
---@field start number # the seconds of the stream's sound before it
---@field stop number
---@field words glnn.SpeechSegment[] # timed from the start of this sound
---@field phonemes glnn.TimedPhoneme[] # likewise

---Plays sounds one after another.
---@class glnn.Player
---@field play fun(self: any, samples: glnn.Tensor, rate: integer)
---@field remaining fun(self: any): number # the seconds that it has yet to play
---@field stop fun(self: any)

---@class glnn.StreamOptions: glnn.SpeakOptions
---@field on_sound? fun(samples: glnn.Tensor, rate: integer, details: glnn.SoundDetails)
---@field player? glnn.Player # such as glnn.love.player gives; the job then ends when all has been played
---@field max_sentences? integer # any more of the text is left unsaid

---A job that says what it is given. Its result is the text that was said, also if it is cancelled.
---@class glnn.Speech: glnn.LiveJob
---@field is_full boolean # it has been given its `max_sentences`
---@field is_busy boolean # not public; it is in the middle of making a sound
---@field max_sentences? integer # not public
---@field package pieces string[] # that have not been read
---@field package sounds glnn.SoundDetails[]
---@field package spacings string[] # what comes between each sound's text and the next
---@field package player? glnn.Player
---@field package stopped_at? number
local Speech = {}

stream.OPTIONS = { "on_sound", "player", "max_sentences" }

local WHAT = "stream"

---A voice's memory grows with its longest sound. So clauses are joined into one only up to so many bytes, and a text
---without punctuation is cut at about so many.
local LONGEST_JOINED, LONGEST_TEXT = 60, 100

---No more is made while a player has this many seconds left, since an interruption would waste it.
local MOST_SECONDS_AHEAD = 10

---Adds a piece of the text, which may end anywhere. It is ignored once the stream has been interrupted.
---@param piece string
function Speech:push(piece)
  if live.accepts(WHAT, self) then table.insert(self.pieces, (check.type("push: the piece", piece, "string"))) end
end

---Tells that the text is complete, so that its end is said and the job ends.
function Speech:finish()
  live.check(WHAT, self)
  self.is_finished = true
end

---@param self glnn.Speech
---@return number # seconds
local function length_of(self) return self.sounds[1] and self.sounds[#self.sounds].stop or 0 end

---@param self glnn.Speech
---@return number # the seconds that have been played; without a player, all that were made
local function position_of(self)
  local is_playing = self.player and self.status ~= "done"
  return self.stopped_at or math.max(length_of(self) - (is_playing and self.player:remaining() or 0), 0)
end

---@param self glnn.Speech
---@param seconds number
---@return string
local function said_by(self, seconds)
  local texts = {}
  for index, sound in ipairs(self.sounds) do
    local said = timing.said(sound.words, seconds - sound.start)
    if said ~= "" then list.append(texts, { self.spacings[index - 1] or "", said }) end
  end
  return table.concat(texts)
end

---Gives the words that have been said so far, for subtitles.
---@return string
function Speech:said()
  live.check(WHAT, self)
  return said_by(self, position_of(self))
end

---Stops speaking, and gives the text that was really said.
---@param seconds? number # of its sound that were played; by default the player's count, or without one all of it
---@return string
function Speech:interrupt(seconds)
  live.check(WHAT, self)
  self.stopped_at = seconds == nil and position_of(self) or check.within("interrupt: seconds", seconds, 0, math.huge)
  self:cancel()
  return said_by(self, self.stopped_at)
end

---Gives the phoneme that is being said, for moving lips, or nil in a silence.
---@param seconds? number # from the start of its sound; by default where its player is
---@return string?
function Speech:phoneme(seconds)
  live.check(WHAT, self)
  if seconds == nil and self.status == "cancelled" then return nil end
  seconds = seconds == nil and position_of(self) or check.type("phoneme: seconds", seconds, "number")
  for _, sound in ipairs(self.sounds) do
    for _, timed in ipairs(seconds < sound.stop and sound.phonemes or {}) do
      local elapsed = seconds - sound.start
      if elapsed < timed.stop then return elapsed >= timed.start and timed.phoneme or nil end
    end
  end
  return nil
end

---@param parts glnn.Clause[]
---@param clause glnn.Clause # is cut at spaces, if it is too long for one sound
local function add_in_parts(parts, clause)
  local first = 1
  while #clause.text - first > LONGEST_TEXT do
    local words = clause.text:sub(first, first + LONGEST_TEXT):match "^.+ "
    if not words then break end
    parts[#parts + 1] = { text = words, words = words, mark = "", ends_sentence = false }
    first = first + #words
  end
  clause.text = clause.text:sub(first)
  parts[#parts + 1] = clause
end

---@param self glnn.Speech
---@return fun(): glnn.Clause[] # gives those that have been completed since it was last called
local function clause_reader(self)
  local filter, rest = markup.filter(), ""
  return function()
    if not (self.pieces[1] or self.is_finished) then return {} end
    local text = rest .. filter(table.concat(self.pieces), self.is_finished)
    self.pieces = {}
    local clauses, unfinished = split_clauses(text, not self.is_finished)
    local overlong = #unfinished > LONGEST_TEXT and unfinished:match "^.+ " or ""
    rest = unfinished:sub(#overlong + 1)
    local parts = {}
    for _, clause in ipairs(list.join(clauses, (split_clauses(overlong)))) do
      add_in_parts(parts, clause)
    end
    return parts
  end
end

---Takes the clauses of one sound. The first is said alone, to be heard sooner; later ones sound better together.
---@param waiting glnn.Clause[]
---@param is_first boolean
---@return string text
---@return glnn.Clause last
local function take_text(waiting, is_first)
  local clause = table.remove(waiting, 1)
  local text = clause.text
  while not (is_first or clause.ends_sentence) and waiting[1] and #text + #waiting[1].text < LONGEST_JOINED do
    clause = table.remove(waiting, 1)
    text = text .. clause.text
  end
  return text, clause
end

---@alias glnn.Sayer fun(text: string, pause_share: number): glnn.Tensor, glnn.SoundDetails

---@param self glnn.Speech
---@param rate integer
---@param say glnn.Sayer
---@param options glnn.StreamOptions
---@return string
local function run(self, rate, say, options)
  local read_clauses, waiting, pause_share, player = clause_reader(self), {}, 0, self.player
  local sentences = 0
  local function add(clause)
    if self.is_full then return end
    table.insert(waiting, clause)
    if clause.ends_sentence then sentences = sentences + 1 end
    self.is_full = sentences == self.max_sentences
  end
  local function say_next()
    local text, last = take_text(waiting, not self.sounds[1])
    local samples, details = say(text:match "^ ?(.-) ?$", pause_share)
    if samples:numel() == 0 then return end
    if player then player:play(samples, rate) end
    details.start = length_of(self)
    details.stop = details.start + samples:size(2) / rate
    table.insert(self.sounds, details)
    table.insert(self.spacings, text:match " ?$")
    pause_share = last.ends_sentence and 1 or 0.5
    if options.on_sound then options.on_sound(samples, rate, details) end
  end

  while true do
    for _, clause in ipairs(read_clauses()) do
      add(clause)
    end
    local remaining = player and player:remaining() or 0
    self.is_busy = waiting[1] ~= nil and remaining < MOST_SECONDS_AHEAD
    if self.is_busy then
      say_next()
      jobs.checkpoint()
    elseif self.is_finished and remaining == 0 then
      return said_by(self, math.huge)
    else
      jobs.end_step()
    end
  end
end

---@param self glnn.Speech
---@return string said
local function fall_silent(self)
  self.stopped_at = position_of(self)
  if self.player then self.player:stop() end
  return said_by(self, self.stopped_at)
end

---@param voice glnn.Voice
---@param options glnn.StreamOptions
---@param say glnn.Sayer
---@return glnn.Speech
function stream.start(voice, options, say)
  live.check_callbacks(WHAT, options, { "on_sound" })
  if options.max_sentences ~= nil then check.whole("stream: max_sentences", options.max_sentences, 1) end
  options = list.copy(options)
  local player = options.player
  if player ~= nil then live.check_methods("stream: a player", player, { "play", "remaining", "stop" }) end
  local self = live.start(voice, WHAT, Speech, function(job) return run(job, voice.rate, say, options) end, fall_silent)
  self.max_sentences = options.max_sentences
  self.is_full = false
  self.is_busy = false
  self.pieces = {}
  self.sounds = {}
  self.spacings = {}
  self.player = player
  return self
end

return stream
