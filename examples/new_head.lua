-- Learns your own classes from a few photos of each, with a new head on a pretrained embedder, which stays as it is.
-- MODEL is such as hf:facebook/dinov2-small (Apache-2.0). A photo's class is the name of its folder, and those after
-- the `--` are then classified: new_head.lua MODEL cats/*.jpg dogs/*.jpg -- new.jpg
local glnn = require "glnn"

local nn = glnn.nn

assert(arg[3], "usage: new_head.lua MODEL CLASS/PHOTO... [-- PHOTO...]")
local embed = glnn.vision.embedder(arg[1], { normalize = true })

local vectors, targets, labels, classes, questions = {}, {}, {}, {}, nil
for index = 2, #arg do
  if questions then
    table.insert(questions, arg[index])
  elseif arg[index] == "--" then
    questions = {}
  else
    local label = assert(arg[index]:match "([^/\\]+)[/\\][^/\\]+$", "a photo to learn from must be in a folder")
    if not classes[label] then
      table.insert(labels, label)
      classes[label] = #labels
    end
    table.insert(vectors, embed(arg[index]))
    table.insert(targets, classes[label])
  end
end

local head = nn.Linear(embed.dimensions, #labels)
local trainer = glnn.trainer(head, { loss = "cross_entropy", learning_rate = 0.1 })
glnn.show(trainer:fit(glnn.stack(vectors), targets, { epochs = 100 }))
head:save "head.safetensors"

for _, path in ipairs(questions or {}) do
  local probability, class = head(embed(path)):softmax():max(1)
  print(("%5.1f%%  %s  %s"):format(100 * probability:item(), labels[class:item()], path))
end
