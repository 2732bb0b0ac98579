-- The promises of docs/tasks.md. A new task gets them by being listed here.
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local packing = require "glnn.packing"
local scratch = require "spec.support.scratch"(teardown)
local support = require "spec.vision.support"
local uses = require "spec.task.uses"

local function saved(model)
  local path = scratch { ["model.glnn"] = "" } .. "/model.glnn"
  model:save(path)
  return path
end

local function picture(colour) return { support.plain(colour, 8, 8) } end
local PICTURES = { picture { 255, 0, 0 }, picture { 0, 40, 255 } }

-- A model whose output is some fixed guesses, scaled by how red the picture is.
local function guessing(guesses)
  return saved(glnn.compile(function(x) return guesses * (0.8 + x[1][1]:mean() / 1e4) end, { { 1, 3, 64, 64 } }))
end

local LLAMA, GREEDY = "spec/fixtures/language_models/llama", { max_tokens = 4, temperature = 0 }

local TEXT_MODELS = "spec/fixtures/text_models/"

local PHONEMES = { _ = { 0 }, ["^"] = { 1 }, ["$"] = { 2 }, a = { 4 } }

local function with_alignment_heads(folder)
  local contents = {}
  for _, file in ipairs(require("glnn.core").store.list_files(folder)) do
    contents[file.name] = files.read(folder .. "/" .. file.name)
  end
  contents["generation_config.json"] = contents["generation_config.json"]:gsub("{", '{ "alignment_heads": [[0, 1]],', 1)
  return scratch(contents)
end

local function tone(pitch) return { (glnn.arange(4000) * pitch):sin() / 3, { max_tokens = 3 } } end

-- `source` gives what `open` takes, `calls` are the arguments of two calls with different results, and `wrong` those
-- of one that is refused. `use` names what programs do with it.
local TASKS = {
  {
    name = "text.load",
    source = function() return LLAMA end,
    options = { kernels = { tile = { 2, 1 } } },
    method = "generate",
    use = "generate",
    calls = { { "one", GREEDY }, { "other", GREEDY } },
    wrong = { "one", { top_p = 2 } },
  },
  {
    name = "text.embedder",
    source = function() return "spec/fixtures/embedders/bert" end,
    method = "embed",
    use = "embed",
    calls = { { "my cat" }, { { "a kitten", "is napping ." } } },
    wrong = { { "my cat", 3 } },
  },
  {
    name = "text.classifier",
    source = function() return TEXT_MODELS .. "distilbert_classifier" end,
    method = "classify",
    use = "read",
    calls = { { "the cat" }, { "a sword", { multi_label = true } } },
    wrong = { "the cat", { candidates = { "a cat" } } },
  },
  {
    name = "text.reranker",
    source = function() return TEXT_MODELS .. "bert_reranker" end,
    method = "rank",
    use = "rank",
    calls = { { "who", { "the cat", "Borin" } }, { "where", { "north", "a gate" } } },
    wrong = { "who", "Borin" },
  },
  {
    name = "text.tagger",
    source = function() return TEXT_MODELS .. "bert_tagger" end,
    method = "tag",
    use = "read",
    calls = { { "Borin the smith" }, { "the north gate" } },
  },
  {
    name = "text.answerer",
    source = function() return TEXT_MODELS .. "distilbert_answerer" end,
    method = "answer",
    use = "answer",
    calls = { { "who", "Borin the smith" }, { "where", "the north gate" } },
    wrong = { "who" },
  },
  {
    name = "speech.recognizer",
    source = function() return with_alignment_heads "spec/speech/fixtures/whisper" end,
    method = "transcribe",
    use = "transcribe",
    calls = { tone(0.1), { glnn.zeros { 4000 } } },
    wrong = { glnn.zeros { 4000 }, { language = "none" } },
  },
  {
    name = "speech.voice",
    source = function()
      local inputs = { { "input", { 1, -1 }, "int64" }, { "input_lengths", { 1 }, "int64" }, { "scales", { 3 } } }
      return saved(glnn.compile(function(ids) return ids:float():sin() end, inputs))
    end,
    options = {
      config = { audio = { sample_rate = 10 }, phoneme_id_map = PHONEMES },
      phonemize = function(text) return list.filled(4, text) end,
    },
    method = "speak",
    use = "speak",
    calls = { { "a" }, { "aaa" } },
    wrong = { "a", { speed = 0 } },
  },
  {
    name = "vision.classifier",
    source = function() return "spec/vision/fixtures/classifier_ultralytics.onnx" end,
    method = "classify",
  },
  {
    name = "vision.detector",
    source = function() return guessing(support.rows(84, 6, { { 32, 32, 32, 16, 0, 0.9 } }):transpose(2, 3)) end,
    method = "detect",
  },
  {
    name = "vision.embedder",
    source = function() return "spec/fixtures/vision_models/dinov2" end,
    method = "embed",
  },
  {
    name = "vision.pose_estimator",
    source = function() return guessing(glnn.full({ 1, 1, 17, 3 }, 0.5)) end,
    method = "estimate",
  },
  {
    name = "vision.face_detector",
    source = function()
      local function faces(x) return support.rows(896, 16, {}, 9) + x:mean(), support.rows(896, 1, { { 3 } }, -9) end
      return saved(glnn.compile(faces, { { 1, 128, 128, 3 } }))
    end,
    method = "detect",
  },
  {
    name = "vision.segmenter",
    source = function()
      return saved(glnn.compile(function(x) return x * 40 - 20 end, { { 1, 3, 8, 8 } }))
    end,
    options = { std = 1 },
    method = "segment",
  },
}

-- Results as plain data, so that they can be compared.
local function plain(value)
  if type(value) == "userdata" then return value:totable() end
  if type(value) ~= "table" then return value end
  local copy = {}
  for key, item in pairs(value) do
    copy[key] = plain(item)
  end
  return copy
end

local function same_but_for_rounding(expected, actual)
  if type(expected) == "number" then return assert.near(expected, actual, 1e-3) end
  if type(expected) ~= "table" then return assert.equal(expected, actual) end
  assert.equal(#expected, #actual)
  for key, item in pairs(expected) do
    same_but_for_rounding(item, actual[key])
  end
end

local function results_of(job) return plain { job:result() } end

local function step_in_turn(jobs)
  repeat
    local unfinished = list.filter(jobs, function(job) return not job:step(0) end)
  until #unfinished == 0
end

it("every task is listed", function()
  local listed = list.map(TASKS, function(case) return "glnn." .. case.name end)
  local is_task = { Task = true }
  for _ = 1, 3 do
    for _, entry in ipairs(require "glnn.reference") do
      local name, parent = entry.text:match "^glnn%.(%a+): glnn%.(%a+)"
      if name then is_task[name] = is_task[parent] end
    end
  end
  is_task.Character = nil -- like a chat, it is made of other tasks, and has no source
  local openers = list.filter(
    require "glnn.reference",
    function(entry) return is_task[entry.text:match "^glnn%.[^\n]*%) %-> glnn%.(%a+)"] end
  )
  table.sort(listed)
  local names = list.map(openers, function(entry) return entry.name end)
  table.sort(names)
  assert.same(names, listed)
end)

for _, case in ipairs(TASKS) do
  describe("glnn." .. case.name, function()
    local group, name = case.name:match "(.*)%.(.*)"
    local calls, wrong = case.calls or PICTURES, case.wrong or { 7 }
    local source, task, wanted

    local function open(more, other_source)
      local options = list.copy(case.options or {})
      for key, value in pairs(more or {}) do
        options[key] = value
      end
      return glnn[group][name](other_source or source, options)
    end
    local function start(index) return task:start(list.unpack(calls[index])) end
    local function call(index) return plain { task[case.method](task, list.unpack(calls[index])) } end

    setup(function()
      source = case.source()
      local opening = glnn.job(open)
      assert.is_false(opening:step(0))
      task = opening:result()
      wanted = { call(1), call(2) }
      assert.are_not.same(wanted[1], wanted[2])
    end)
    teardown(function() task:close() end)

    it("checks its source, and takes one flat table of options", function()
      expect.error(function() glnn[group][name](3) end, "path")
      expect.error(function() glnn[group][name] "no/such/model" end, "no/such/model")
      expect.error(function() open { load = {} } end, "unknown option 'load'", "precision")
      expect.error(function() open { precision = "fp8" } end, "precision")
    end)

    it("gives the same from a packed folder", function()
      local folder = source
      if not files.is_folder(source) then folder = scratch { ["model.glnn"] = files.read(source) } end
      local path = scratch { ["packed.gguf"] = "" } .. "/packed.gguf"
      packing.pack(folder, path, "stored")
      local packed = open({ weights = "stored" }, path)
      same_but_for_rounding(wanted[1], plain { packed(list.unpack(calls[1])) })
      packed:close()
    end)

    it("checks its arguments at the call, and asks for a colon", function()
      expect.error(function() task:start(list.unpack(wrong)) end)
      for _, method in ipairs { case.method, "start", "close" } do
        expect.error(function() task[method](calls[1][1]) end, "colon")
      end
    end)

    it("gives the same from its method, from a call, and from a job", function()
      assert.same(wanted[1], plain { task(list.unpack(calls[1])) })
      local job = start(2)
      assert.same({ "glnn.Job", "running" }, { getmetatable(job).__name, job.status })
      step_in_turn { job }
      assert.same({ "done", 1, wanted[2] }, { job.status, job.progress, results_of(job) })
    end)

    it("has its jobs wait their turn, whichever is stepped", function()
      local jobs = { start(1), start(2), glnn.job(call, 1) }
      step_in_turn(jobs)
      assert.same({ wanted[1], wanted[2], wanted[1] }, { results_of(jobs[1]), results_of(jobs[2]), jobs[3]:result() })

      local neglected = start(1)
      assert.is_false(neglected:step(0))
      neglected:step(0)
      assert.same(wanted[2], call(2))
      assert.same({ "done", wanted[1] }, { neglected.status, results_of(neglected) })
    end)

    it("is not harmed by a job that is cancelled or dropped", function()
      for _, steps in ipairs { 0, 1, 2, 5 } do
        local doomed, next_in_line = start(1), start(2)
        for _ = 1, steps do
          doomed:step(0)
        end
        local had_ended = doomed.status == "done"
        doomed:cancel()
        assert.same({ true, had_ended and "done" or "cancelled" }, { doomed:step(0), doomed.status })
        assert.same(wanted[2], results_of(next_in_line))
      end
      do
        local dropped = start(1)
        dropped:step(0)
        dropped:step(0)
      end
      collectgarbage()
      assert.same(wanted[2], call(2))
    end)

    it("compiles nothing after it was opened in a job", function()
      local context = glnn.context()
      finally(function() context:close() end)
      assert.same({}, uses.after_loading(uses[case.use or "look"], open, { context = context }))
    end)

    it("cancels its jobs when it closes, frees its memory, and refuses more", function()
      local context = glnn.context()
      finally(function() context:close() end)
      local placed = open { context = context }
      local held = context:stats().bytes
      placed:close()
      collectgarbage()
      context:collect()
      assert.is_true(context:stats().bytes <= held / 4)

      local begun, waiting = start(1), start(2)
      begun:step(0)
      task:close()
      task:close()
      assert.same({ "cancelled", "cancelled" }, { begun.status, waiting.status })
      assert.matches("^glnn%.%a+ %(closed%)$", tostring(task))
      expect.error(function() call(1) end, "is closed")
      expect.error(function() start(1) end, "is closed")
    end)
  end)
end
