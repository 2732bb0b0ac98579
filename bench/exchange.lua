-- Usage: lua bench/exchange.lua LANGUAGE_MODEL WHISPER EMBEDDER VOICE
-- A spoken exchange on one scheduler, at 8 ms in each frame of a 60 Hz game: a recording reaches a listener as fast as
-- it was said, its words are looked up in a memory, and a chat calls a tool and streams its reply into a voice.
-- Checkpoints are quantized to 8 bits. A first process fills the caches and makes the recordings; a second loads the
-- tasks in a job, and is timed from its first word. It fails unless 99% of the steps are under 12 ms and all under 33.
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local support = require "bench.support"

local BUDGET, FRAME = 0.008, 1 / 60
local MOST_USUAL, MOST_WORST, LEAST_COUNTED = 0.012, 0.033, 0.001

local MICROPHONE_RATE = 48000
local QUESTIONS = {
  { text = "Good evening. I have a letter for the captain, so please open the gate.", tool = "open_gate" },
  { text = "Thank you. What can you tell me about the wolves?", tool = "none" },
}
local MEMORIES = {
  "The captain is waiting for a letter from the king.",
  "The inn is called the Green Dragon, and stands by the well.",
  "Wolves were seen on the north road.",
  "The gate is shut at dusk.",
}

local TOOLS = {
  open_gate = {
    description = "Open the gate for a traveller.",
    parameters = { type = "object", properties = { side = { enum = { "north", "south" } } }, required = { "side" } },
    run = function() return "The gate is open." end,
  },
}

local function load_tasks(paths)
  local tasks, quantized = {}, { weights = "q8" }
  tasks.chat =
    glnn.text.load(paths[1], quantized):chat { system = "You guard a town's gate, and love to talk.", tools = TOOLS }
  tasks.recognizer = glnn.speech.recognizer(paths[2], quantized)
  tasks.memory = glnn.text.embedder(paths[3], quantized):index()
  tasks.voice = glnn.speech.voice(paths[4])
  tasks.memory:add(MEMORIES)
  tasks.chat:prefill()
  return tasks
end

local function recording_path(stem, index) return ("%s.%d"):format(stem, index) end

local function record(stem, paths)
  local voice = glnn.job(load_tasks, paths):result().voice
  for index, question in ipairs(QUESTIONS) do
    local said = voice:speak(question.text, { noise_scale = 0, noise_w = 0 })
    local sound = glnn.audio.resample(said, voice.rate, MICROPHONE_RATE):pad { MICROPHONE_RATE / 2, 0 }
    files.write(recording_path(stem, index), glnn.audio.tobytes(sound / 2))
  end
end

-- It gives 16-bit samples as their time comes, and then silence.
local function new_microphone(bytes)
  local started, given = glnn.clock(), 0
  local function read()
    local size = 2 * math.floor((glnn.clock() - started) * MICROPHONE_RATE) - given
    local piece = bytes:sub(given + 1, given + size)
    given = given + size
    return glnn.audio.frombytes(piece .. ("\0"):rep(size - #piece))
  end
  return { read = read, stop = function() end }
end

-- It takes the samples as a sound card's queue would.
local function new_player()
  local ends = 0
  local function play(_, samples, rate)
    local frames = #glnn.audio.tobytes(samples) / 2
    ends = math.max(ends, glnn.clock()) + frames / rate
  end
  return { play = play, remaining = function() return math.max(ends - glnn.clock(), 0) end, stop = function() end }
end

local function add_exchange(scheduler, tasks, bytes, tool)
  local listener, heard_at
  local function on_sound(_, _, sound) print(("  after %4.1f s: %s"):format(glnn.clock() - heard_at, sound.text)) end
  local function answer(text)
    local speech = tasks.voice:stream { player = new_player(), pitch = 0.9, on_sound = on_sound }
    scheduler:add(speech, { priority = 2, on_error = error })
    local question = ("%s (You remember: %s)"):format(text, tasks.memory:search(text)[1].text)
    local options = { tool = tool, max_tokens = 32, seed = 1, on_text = function(piece) speech:push(piece) end }
    local _, details = tasks.chat:ask(question, options)
    assert(tool == "none" or details.calls[1].name == tool, "the tool was not called")
    speech:finish()
  end
  local function on_final(text)
    print("heard: " .. text)
    heard_at = glnn.clock()
    listener:finish()
    scheduler:add(glnn.job(answer, text), { on_error = error })
  end
  local options = { microphone = new_microphone(bytes), rate = MICROPHONE_RATE, language = "en", on_final = on_final }
  options.on_partial = function() end
  listener = scheduler:add(tasks.recognizer:listen(options), { on_error = error })
end

-- A step's time includes the device's. One that only waits, for a sound to come or to end, is not counted.
local function add_times(times, scheduler)
  repeat
    local started = glnn.clock()
    local is_idle = scheduler:step(BUDGET)
    glnn.default_context():finish()
    local seconds = glnn.clock() - started
    if seconds > LEAST_COUNTED then times[#times + 1] = seconds end
    support.wait_until(started + FRAME)
  until is_idle
end

local function measure(stem, paths)
  local loading, scheduler, times = glnn.job(load_tasks, paths), glnn.scheduler(), {}
  repeat
  until loading:step(BUDGET)
  local programs = glnn.default_context():stats().programs
  for index, question in ipairs(QUESTIONS) do
    add_exchange(scheduler, loading:result(), files.read(recording_path(stem, index)), question.tool)
    add_times(times, scheduler)
  end
  local usual, worst = support.percentile(times, 0.99), support.percentile(times, 1)
  local line = "%d steps: the median %.1f ms, 99%% within %.1f ms, the worst %.1f ms; %d new programs"
  programs = glnn.default_context():stats().programs - programs
  print(line:format(#times, 1000 * support.median(times), 1000 * usual, 1000 * worst, programs))
  os.exit(usual < MOST_USUAL and worst <= MOST_WORST and 0 or 1)
end

local MODES = { ["--record"] = record, ["--measure"] = measure }
if MODES[arg[1]] then return MODES[arg[1]](arg[2], list.slice(arg, 3)) end
assert(#arg == 4, "usage: exchange.lua LANGUAGE_MODEL WHISPER EMBEDDER VOICE")

local stem = os.tmpname()
local function in_new_process(mode)
  local status =
    os.execute(table.concat(list.map(list.join({ arg[-1], arg[0], mode, stem }, arg), support.quoted), " "))
  return status == true or status == 0
end
local passed = in_new_process "--record" and in_new_process "--measure"
for index in ipairs(QUESTIONS) do
  os.remove(recording_path(stem, index))
end
os.remove(stem)
os.exit(passed and 0 or 1)
