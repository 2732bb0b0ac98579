-- The most memory that a process takes to load and run a network from a 256 MiB checkpoint: from nn.Weights, and by
-- drawing its weights and loading over them. It reads the peak from Linux's /proc. A software driver's device memory
-- is the process's too, so there the weights themselves are in every figure.
local glnn = require "glnn"
local support = require "bench.support"

local nn = glnn.nn

local LAYERS, WIDTH = 16, 2048

local function write_checkpoint(path)
  local tensors, matrix = {}, glnn.randn { WIDTH, WIDTH } / math.sqrt(WIDTH)
  for index = 0, LAYERS - 1 do
    tensors[index .. ".weight"] = matrix:roll(index, 1)
  end
  glnn.safetensors.save(path, tensors)
end

local function from_weights(path, options)
  local weights, net = nn.Weights(path, options), nn.Sequential()
  for index = 0, LAYERS - 1 do
    net:add(nn.Linear(weights:within(tostring(index)), WIDTH, WIDTH))
  end
  weights:refuse_unread()
  return net
end

local function drawn_and_loaded(path)
  local net = nn.Sequential()
  for _ = 1, LAYERS do
    net:add(nn.Linear(WIDTH, WIDTH, { bias = false }))
  end
  return net:load(path)
end

local WAYS = {
  { "nn.Weights", from_weights },
  { "nn.Weights, q8", function(path) return from_weights(path, { quantize = "q8" }) end },
  { "Module:load", drawn_and_loaded },
}

local function measure(way, path)
  local x = glnn.ones { 1, WIDTH }
  local size = glnn.compile(way[2](path), { x })(x):norm():item()
  local status = assert(io.open "/proc/self/status")
  local peak = tonumber(status:read("*a"):match "VmHWM:%s*(%d+)") / 1024
  status:close()
  print(
    ("%-15s peak %4.0f MiB, %5.2f s of processor time; the result's norm is %.2f"):format(
      way[1],
      peak,
      os.clock(),
      size
    )
  )
end

-- A peak never falls, so each way has a process of its own.
if arg[1] then return measure(WAYS[tonumber(arg[1])], arg[2]) end
local path = os.tmpname()
write_checkpoint(path)
for index = 1, #WAYS do
  os.execute(("%s %s %d %s"):format(support.quoted(arg[-1]), support.quoted(arg[0]), index, support.quoted(path)))
end
os.remove(path)
