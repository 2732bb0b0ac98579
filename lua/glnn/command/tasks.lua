-- The tasks that `glnn run` knows: how each takes its inputs, and shows its results.
local glnn = require "glnn"
local list = require "glnn.base.list"
local terminal = require "glnn.command.terminal"

---@class glnn.CommandTask
---@field inputs string # as help shows them; "TEXT" is all the words, or else standard input
---@field open fun(source: string, options: table): glnn.Task
---@field open_options? string[] # of the command's, which go to `open`
---@field options? string[] # and those that go to `run`
---@field needs_output? boolean
---@field extension? string # that its output must have
---@field run fun(task: any, inputs: string[], options: table): table # gives the report's fields
---@field show fun(report: table)

---@type table<string, glnn.CommandTask>
local tasks = {}

local PICTURE_OPTIONS = { "mean", "std", "channels", "fit" }
local CLASS_OPTIONS = list.join(PICTURE_OPTIONS, { "labels" })
local SHOWN_VALUES = 8

local function percent(share) return ("%5.1f%%"):format(100 * share) end

local function one_line(text) return (text:gsub("%s+", " ")) end

---@param row_of fun(result: table): string[]
---@return fun(report: table)
local function as_table(row_of)
  return function(report)
    if not report.results[1] then print "nothing was found" end
    terminal.columns(list.map(report.results, row_of))
  end
end

local show_classes = as_table(function(class) return { percent(class.score), class.label } end)

local function show_text(report) print(terminal.printable(report.text)) end

---@param vector glnn.Tensor
---@param options table
---@return table
local function report_vector(vector, options)
  if not options.output then return { values = vector:totable() } end
  glnn.npy.save(options.output, vector)
  return { file = options.output }
end

local function show_vector(report)
  if report.file then return print("saved as " .. report.file) end
  local first = list.slice(report.values, 1, math.min(#report.values, SHOWN_VALUES))
  local shown = table.concat(list.map(first, function(value) return ("%.4f"):format(value) end), " ")
  print(("%d values: %s%s"):format(#report.values, shown, #first < #report.values and " ..." or ""))
end

tasks.classify = {
  inputs = "TEXT",
  open = glnn.text.classifier,
  options = { "candidates", "truncate" },
  run = function(classifier, inputs, options) return { results = classifier:classify(inputs[1], options) } end,
  show = show_classes,
}

tasks.rank = {
  inputs = "QUERY PASSAGE...",
  open = glnn.text.reranker,
  options = { "truncate" },
  run = function(reranker, inputs, options)
    local results = reranker:rank(inputs[1], list.slice(inputs, 2), options)
    for _, result in ipairs(results) do
      result.text = inputs[result.index + 1]
    end
    return { results = results }
  end,
  show = as_table(function(result) return { ("%7.3f"):format(result.score), one_line(result.text) } end),
}

tasks.tag = {
  inputs = "TEXT",
  open = glnn.text.tagger,
  run = function(tagger, inputs) return { results = tagger:tag(inputs[1]) } end,
  show = as_table(function(entity) return { percent(entity.score), entity.label, one_line(entity.text) } end),
}

tasks.answer = {
  inputs = "QUESTION PASSAGE",
  open = glnn.text.answerer,
  run = function(answerer, inputs) return { results = { answerer:answer(inputs[1], inputs[2]) } } end,
  show = as_table(function(answer) return { percent(answer.score), one_line(answer.text) } end),
}

tasks.embed = {
  inputs = "TEXT",
  open = glnn.text.embedder,
  options = { "output", "truncate" },
  extension = "npy",
  run = function(embedder, inputs, options)
    return report_vector(embedder:embed(inputs[1], { truncate = options.truncate == true }), options)
  end,
  show = show_vector,
}

tasks.generate = {
  inputs = "TEXT",
  open = glnn.text.load,
  options = { "max_tokens" },
  run = function(model, inputs, options)
    if model.tokenizer.chat_template then return { text = (model:chat():ask(inputs[1], options)) } end
    return { text = (model:generate(inputs[1], options)) }
  end,
  show = show_text,
}

tasks["classify-picture"] = {
  inputs = "PICTURE",
  open = glnn.vision.classifier,
  open_options = CLASS_OPTIONS,
  run = function(classifier, inputs) return { results = classifier:classify(glnn.image.load(inputs[1])) } end,
  show = show_classes,
}

tasks.detect = {
  inputs = "PICTURE",
  open = glnn.vision.detector,
  open_options = CLASS_OPTIONS,
  options = { "output" },
  run = function(detector, inputs, options)
    local picture = glnn.image.load(inputs[1])
    local results = detector:detect(picture)
    if options.output then glnn.image.save(options.output, glnn.vision.draw(picture, results)) end
    return { results = results, file = options.output }
  end,
  show = as_table(
    function(found)
      return { percent(found.score), found.label, ("(%.0f, %.0f) to (%.0f, %.0f)"):format(list.unpack(found.box)) }
    end
  ),
}

tasks["embed-picture"] = {
  inputs = "PICTURE",
  open = glnn.vision.embedder,
  open_options = PICTURE_OPTIONS,
  options = { "output" },
  extension = "npy",
  run = function(embedder, inputs, options)
    local picture = glnn.image.load(inputs[1])
    return report_vector(embedder:embed(picture), options)
  end,
  show = show_vector,
}

tasks.transcribe = {
  inputs = "SOUND",
  open = glnn.speech.recognizer,
  options = { "language" },
  run = function(recognizer, inputs, options)
    local text, segments, language = recognizer:transcribe(inputs[1], options)
    return { text = text, segments = segments, language = language }
  end,
  show = show_text,
}

tasks.speak = {
  inputs = "TEXT",
  open = glnn.speech.voice,
  open_options = { "style", "language" },
  options = { "output" },
  needs_output = true,
  run = function(voice, inputs, options)
    local sound, rate = voice:speak(inputs[1])
    glnn.audio.save(options.output, sound, rate)
    return { file = options.output, seconds = sound:size(2) / rate }
  end,
  show = function(report) print(("saved %.1f seconds as %s"):format(report.seconds, report.file)) end,
}

return tasks
