-- Usage: lua bench/folders.lua TASK PICTURE CHECKPOINT EXPORT
-- A vision task's time with a folder's checkpoint, against a folder with its ONNX export. TASK is classifier, detector
-- or embedder. It fails if the checkpoint is the slower by more than the noise of a run.
local glnn = require "glnn"
local support = require "bench.support"

local ROUNDS, ALLOWED = 7, 1.05

local open = assert(arg[4] and glnn.vision[arg[1]], "usage: folders.lua TASK PICTURE CHECKPOINT EXPORT")
local picture, tasks = glnn.image.load(arg[2]), { open(arg[3]), open(arg[4]) }
local context = glnn.default_context()
local clock, best = support.clock(context), { math.huge, math.huge }

-- The two take turns, and each keeps its best round.
for _ = 1, ROUNDS do
  for index, task in ipairs(tasks) do
    local start = clock()
    task(picture)
    context:finish()
    best[index] = math.min(best[index], clock() - start)
  end
end

for index, name in ipairs { "checkpoint", "export" } do
  print(("%-10s %7.1f ms, %d dispatches"):format(name, 1000 * best[index], tasks[index].model:stats().dispatches))
end
print(("the checkpoint takes %.2f of the export's time"):format(best[1] / best[2]))
os.exit(best[1] <= ALLOWED * best[2] and 0 or 1)
