-- Writes down live sound, an utterance at a time, with partial results when the device has time for them.
local Endpoints = require "glnn.speech.endpoints"
local array = require "glnn.array"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local host = require "glnn.base.host"
local jobs = require "glnn.base.jobs"
local live = require "glnn.task.live"
local samples = require "glnn.audio.samples"

local listener = {}

---Gives the sound that it has recorded.
---@class glnn.Microphone
---@field read fun(self: any): any # whatever `push` takes, or nil if there is nothing new; the first call starts it
---@field stop fun(self: any)
---@field has_ended? boolean # no more will come, which finishes the listener

---@class glnn.ListenOptions
---@field rate? integer # of samples that are given as tensors; by default the model's, which is usually 16000
---@field microphone? glnn.Microphone # such as glnn.love.microphone gives; it is read at each step
---@field silence? number # the seconds that end an utterance; 0.6 by default
---@field on_start? fun() # somebody has begun to speak
---@field on_partial? fun(text: string) # all of the utterance so far, which replaces the last
---@field on_final? fun(text: string, details: { start: number, stop: number, language: string? })
---@field full_window? boolean # true has Whisper compute all of its 30 seconds for each utterance
---@field prompt? string|string[] # this and the rest are as for transcribe
---@field language? string
---@field task? "transcribe"|"translate"

---A job that hears what it is given. Its result is all of its final texts, also if it is cancelled.
---@class glnn.Listener: glnn.LiveJob
---@field is_speaking boolean # an utterance has begun, and not ended
---@field package options glnn.ListenOptions
---@field package context glnn.Context
---@field package rate? integer # of the sound that has come
---@field package inputs (string|glnn.Readback)[] # float32, not yet looked at
local Listener = {}

listener.OPTIONS = { "microphone", "silence", "on_start", "on_partial", "on_final" }

local WHAT = "listener"

---A partial result needs this many seconds that the last did not have.
local PARTIAL_SECONDS = 0.5

---Even the shortest step looks through this many frames, which is cheap, and more than come between two steps.
local FRAMES_AT_ONCE = 10

---@param self glnn.Listener
---@param sound any
local function take(self, sound)
  local held, rate = host.sound(sound)
  rate = rate or self.options.rate
  if rate ~= (self.rate or rate) then
    errors.raise("push: a sound at %d Hz cannot follow one at %d", rate, self.rate)
  end
  if held and held.shape[1] == 1 then
    table.insert(self.inputs, array.bytes(held))
  else
    local rows = samples.check("push", sound, self.context)
    table.insert(self.inputs, rows:numel() == 0 and "" or (#rows == 1 and rows or rows:mean(1)):read_async())
  end
  self.rate = rate
end

---Adds sound of any length. It is ignored once the listener has been cancelled.
---@param sound glnn.Tensor|userdata # channels x frames, just frames, or LÖVE's SoundData
function Listener:push(sound)
  if live.accepts(WHAT, self) then take(self, sound) end
end

---@param self glnn.Listener
---@param is_last? boolean
local function read_microphone(self, is_last)
  local microphone = not self.is_finished and self.options.microphone
  local sound = microphone and microphone:read()
  if sound then take(self, sound) end
  if microphone and (is_last or microphone.has_ended) then
    microphone:stop()
    self.is_finished = true
  end
end

---Tells that no more sound will come, so that the last utterance is written down and the job ends.
function Listener:finish()
  live.check(WHAT, self)
  if self.is_finished or self.status ~= "running" then return end
  read_microphone(self, true)
  self.is_finished = true
end

---What a listener's job keeps between steps.
---@class glnn.Listening
---@field listener glnn.Listener
---@field start_work fun(bytes: string, rate: integer): glnn.Job
---@field endpoints? glnn.Endpoints
---@field rest string # less than a frame
---@field ended glnn.HeardSpeech[] # that wait for their final result
---@field work? { job: glnn.Job, speech: glnn.HeardSpeech, is_final: boolean }
---@field partial_at number # the seconds of sound by which the utterance began, or its last partial result did
---@field shown string # that result
---@field texts string[]

---Looks through the new sound. A step waits for no read-back, or sound that keeps coming would hold up the results.
---@param state glnn.Listening
local function find_utterances(state)
  local self, looked_at = state.listener, 0
  while self.inputs[1] do
    local input = self.inputs[1]
    if type(input) ~= "string" then
      if jobs.has_budget() and not input:ready() then return end
      input = input:result "bytes" --[[@as string]]
    end
    local bytes = state.rest .. input
    table.remove(self.inputs, 1)
    local endpoints = state.endpoints or Endpoints.new(assert(self.rate), self.options.silence or 0.6)
    local size = endpoints.frame_bytes
    state.endpoints = endpoints
    state.rest = bytes:sub(#bytes - #bytes % size + 1)
    for last = size, #bytes, size do
      local was_speaking = endpoints.is_speaking
      state.ended[#state.ended + 1] = endpoints:add(bytes:sub(last - size + 1, last))
      self.is_speaking = endpoints.is_speaking
      if self.is_speaking and not was_speaking then
        state.partial_at = endpoints.count * endpoints.frame_seconds
        if self.options.on_start then self.options.on_start() end
      end
      looked_at = looked_at + 1
      if looked_at % FRAMES_AT_ONCE == 0 then jobs.checkpoint() end
    end
  end
  if self.is_finished and state.endpoints then
    state.ended[#state.ended + 1] = state.endpoints:finish()
    self.is_speaking = false
  end
end

---@param state glnn.Listening
---@param text string
local function show(state, text)
  if text == state.shown then return end
  state.shown = text
  state.listener.options.on_partial(text)
end

---A partial result is always of the latest sound, and gives way to a final one. So they never hold the listener back.
---@param state glnn.Listening
local function choose_work(state)
  local self, endpoints = state.listener, state.endpoints
  if state.work and not state.work.is_final and (state.ended[1] or not self.is_speaking) then
    jobs.release(state.work.job)
    state.work.job:cancel()
    state.work = nil
  end
  if state.work or not endpoints then return end
  local speech = table.remove(state.ended, 1)
  local is_final, now = speech ~= nil, endpoints.count * endpoints.frame_seconds
  if not is_final then
    if not self.is_speaking then return show(state, "") end
    if not self.options.on_partial or now - state.partial_at < PARTIAL_SECONDS then return end
    state.partial_at = now
    speech = endpoints:so_far()
  end
  state.work = { job = state.start_work(speech.bytes, assert(self.rate)), speech = speech, is_final = is_final }
  jobs.hold(state.work.job)
end

---@param state glnn.Listening
local function conclude_work(state)
  local work, on_final = assert(state.work), state.listener.options.on_final
  state.work = nil
  jobs.release(work.job)
  local text, _, language = work.job:result()
  if text == "" or not work.is_final then return show(state, text) end
  state.shown = ""
  table.insert(state.texts, text)
  if on_final then on_final(text, { start = work.speech.start, stop = work.speech.stop, language = language }) end
end

---@param state glnn.Listening
local function run(state)
  local self = state.listener
  while true do
    read_microphone(self)
    find_utterances(state)
    choose_work(state)
    if state.work and jobs.share_step(state.work.job) then
      conclude_work(state)
      jobs.checkpoint()
    elseif state.work or self.inputs[1] or self.is_speaking or not self.is_finished then
      jobs.end_step()
    else
      return
    end
  end
end

---@param recognizer glnn.Recognizer
---@param options glnn.ListenOptions # with its rate
---@param start_work fun(bytes: string, rate: integer): glnn.Job # writes down one channel of float32
---@return glnn.Listener
function listener.start(recognizer, options, start_work)
  live.check_callbacks("listen", options, { "on_start", "on_partial", "on_final" })
  if options.silence ~= nil then check.within("listen: silence", options.silence, 0.1, 10) end
  local microphone = options.microphone
  if microphone ~= nil then live.check_methods("listen: a microphone", microphone, { "read", "stop" }) end

  local state = { start_work = start_work, rest = "", ended = {}, partial_at = 0, shown = "", texts = {} }
  local function listen()
    run(state)
    return table.concat(state.texts, " ")
  end
  local function stop()
    state.listener.is_speaking = false
    if microphone then microphone:stop() end
    return table.concat(state.texts, " ")
  end
  local self = live.start(recognizer, WHAT, Listener, listen, stop)
  state.listener = self
  self.options = options
  self.context = recognizer.encoder.context
  self.inputs = {}
  self.is_speaking = false
  return self
end

return listener
