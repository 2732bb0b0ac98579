-- All that the game asks of glnn: people who hear, see, remember and answer aloud, in a few milliseconds of each frame.
local glnn = require "glnn"

local minds = { of = {}, read = glnn.json.load, write = glnn.json.save }

local scheduler = glnn.scheduler()
local llm, voice, embedder, recognizer, eyes
local listener, looking

local function model(name) return glnn.love.path("models/" .. name) end

local function new_mind(person, messages)
  return glnn.character(llm, voice, {
    system = person.role,
    messages = messages or person.manner,
    tools = person.tools,
    knows = person.knows,
    embedder = embedder,
    pitch = person.pitch,
    player = glnn.love.player(),
    max_sentences = 2,
    max_tokens = 60,
    temperature = 0.3,
    repeat_penalty = 1.05,
  })
end

local function load(story, conversations)
  local part = glnn.jobs.part
  recognizer = part(0, 0.2, glnn.speech.recognizer, model "ears.gguf", { precision = "fp16" })
  voice = part(0.2, 0.4, glnn.speech.voice, model "voice.glnn", { names = story.PRONUNCIATIONS, precision = "fp16" })
  collectgarbage() -- those two leave much behind, whose room the others can use
  embedder = part(0.4, 0.45, glnn.text.embedder, model "memory.gguf")
  llm = part(0.45, 0.6, glnn.text.load, model "mind.gguf", { context_length = 1024 })
  if love.filesystem.getInfo "models/eyes.gguf" then
    eyes = glnn.text.load(model "eyes.gguf", { context_length = 256 }):chat()
  end
  for index, person in ipairs(story.PEOPLE) do
    local from = 0.6 + 0.4 * (index - 1) / #story.PEOPLE
    minds.of[person.name] = part(from, from + 0.4 / #story.PEOPLE, new_mind, person, conversations[person.name])
  end
end

---Loads the models between frames, and gives the job, whose `progress` is for a bar.
function minds.load(story, conversations, callbacks)
  return scheduler:add(glnn.job(load, story, conversations), callbacks)
end

---Thinks for half of a frame, which at 60 frames a second is 8 ms.
function minds.update(frame_seconds) scheduler:step(math.min(frame_seconds / 2, 0.05)) end

---Listens to the microphone, or to a recording in its place. Gives whether there is either.
function minds.listen(recording, has_headphones, hearing, callbacks)
  if listener then listener:cancel() end
  hearing.microphone = glnn.love.microphone(recording, { headphones = has_headphones })
  listener = scheduler:add(recognizer:listen(hearing), callbacks)
  return hearing.microphone ~= nil
end

---Stops whoever is answering. They remember only as much as they had said.
function minds.interrupt()
  if looking then looking:cancel() end
  for _, mind in pairs(minds.of) do
    mind:interrupt()
  end
end

---Says something to a person. Without a `tool`, what the words mean chooses one.
function minds.tell(name, words, tool, callbacks)
  minds.interrupt()
  return scheduler:add(minds.of[name]:start(words, { tool = tool }), callbacks)
end

---Puts a picture into words. Without the model that sees, the `fallback` stands for them.
function minds.look(picture, fallback, callbacks)
  minds.interrupt()
  if not eyes then return callbacks.on_done(fallback) end
  local options = { pictures = { picture }, remember = false, temperature = 0, max_tokens = 24, stop = { "." } }
  looking = scheduler:add(eyes:start("What object is this?", options), callbacks)
end

return minds
