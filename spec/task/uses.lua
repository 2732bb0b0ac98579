-- What programs ordinarily do with each kind of task, at lengths from the shortest to the longest.
local glnn = require "glnn"
local list = require "glnn.base.list"

local uses = {}

local function words(count) return ("the "):rep(count):sub(1, -2) end

-- Texts of one word and more, up to about a number of tokens.
local function texts(owner, most_tokens)
  local function fits(text) return #owner.tokenizer:encode(text, { max_length = 1000 }) <= most_tokens end
  return list.filter(list.map({ 1, 2, 3, 6, 14, 30, 61, 140, 250 }, words), fits)
end

function uses.generate(llm)
  for _, prompt in ipairs(texts(llm, llm.context_length - 24)) do
    llm:generate(prompt, { max_tokens = 3, temperature = 0 })
  end
  llm:generate("one", { max_tokens = 3, top_k = 5, top_p = 0.9, min_p = 0.1, repeat_penalty = 1.2 })
  llm:generate("one", { schema = { type = "boolean" } })
  for _, count in ipairs { 1, 2, 4, 7 } do
    llm:generate("one", { choices = list.map(list.range(1, count), words) })
  end
end

function uses.chat(llm)
  local parameters = { type = "object", properties = { wide = { type = "boolean" } }, required = { "wide" } }
  local chat = llm:chat { tools = { open = { parameters = parameters, run = function() end } } }
  chat:ask("Hello", { tool = "open", max_tokens = 16 })
  llm:chat():ask("Hello", { choices = { "yes", words(20) } })
end

function uses.embed(embedder)
  local all = texts(embedder, embedder.max_length - 4)
  list.map(all, function(text) return embedder(text) end)
  embedder(all)
  local index = embedder:index()
  for _, count in ipairs { 1, 1, 10, 60, 130 } do
    index:add(list.filled(count, "the cat"))
    index:search "a cat"
    index:search("a cat", { limit = 1 })
  end
  index:close()
end

function uses.read(task)
  local all = texts(task, task.max_length)
  list.map(all, function(text) return task(text) end)
  task(all)
end

function uses.rank(reranker)
  local all = texts(reranker, reranker.max_length - 8)
  reranker("who", { all[1] })
  reranker("who", all)
end

function uses.answer(answerer)
  for _, passage in ipairs(texts(answerer, 300)) do
    answerer("who", passage)
  end
end

-- A buzz, which has the pitch that a listener looks for.
local function buzz(seconds, rate, context)
  local samples = {}
  for frame = 1, math.floor(seconds * rate) do
    samples[frame] = math.abs(frame / rate - seconds / 2) < seconds / 4 and frame * 150 / rate % 1 - 0.5 or 0
  end
  return glnn.tensor(samples, { context = context })
end

function uses.transcribe(recognizer, context)
  local is_whisper = recognizer.languages[1] ~= nil
  local function options(more)
    more.max_tokens = is_whisper and 3 or nil
    return more
  end
  for index, seconds in ipairs { 0.1, 0.5, 1, 2.2, is_whisper and 4 or 21 } do
    local sound = buzz(seconds, 16000, context)
    recognizer:transcribe(sound, options { full_window = index == 3, words = index % 2 == 0 })
  end
  recognizer:transcribe(buzz(1, 16000, context):reshape(2, -1), options { full_window = false, rate = 22050 })
  for _, rate in ipairs { 16000, 44100, 48000 } do
    local listener = recognizer:listen(options { rate = rate, prompt = is_whisper and "Borin" or nil })
    listener:push(buzz(2, rate, context))
    listener:finish()
    listener:result()
  end
end

function uses.speak(voice)
  for _, count in ipairs { 1, 2, 4, 9, 30 } do
    voice:speak(words(count) .. ". A cat.")
  end
  for _, pitch in ipairs { 1, 0.7, 0.85, 0.9, 1.13, 1.25 } do
    local speech = voice:stream { pitch = pitch }
    speech:push "A cat, a hat. And a mat!"
    speech:finish()
    speech:result()
  end
end

function uses.look(task, context)
  for _, size in ipairs { { 8, 8 }, { 33, 47 }, { 224, 224 }, { 500, 375 }, { 720, 1280 } } do
    for channels = 3, 4 do
      local bytes = ("\200\30\90\255"):rep(size[1] * size[2]):sub(1, size[1] * size[2] * channels)
      task(glnn.frombytes(bytes, list.join(size, { channels }), { dtype = "uint8", context = context }))
    end
    task(context:texture { width = size[2], height = size[1], format = "rgba8" })
  end
end

-- Opens a task in a job, on a context that has no programs, and uses it. It gives a traceback for each program
-- that the use adds, and the error of each sample that failed.
function uses.after_loading(use, open, ...)
  local jobs, programs = require "glnn.base.jobs", require "glnn.device.programs"
  local rehearsal, get, samples, sources, added = jobs.rehearsal, programs.get, {}, {}, nil
  function jobs.rehearsal(body)
    table.insert(samples, rehearsal(body))
    return samples[#samples]
  end
  function programs.get(context, source, ...)
    if added and not sources[source] then table.insert(added, debug.traceback "a new program") end
    sources[source] = true
    return get(context, source, ...)
  end
  local succeeded, problem = pcall(function(...)
    local task = glnn.job(open, ...):result()
    added = {}
    use(task, select(-1, ...).context)
  end, ...)
  jobs.rehearsal = rehearsal
  programs.get = get
  assert(succeeded, problem)
  for _, sample in ipairs(samples) do
    added[#added + 1] = jobs.problem(sample)
  end
  return added
end

return uses
