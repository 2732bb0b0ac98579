-- Usage: lua bench/soak.lua [INFERENCES [CYCLES]], from the repository's root, on Linux
-- Long runs: it fails unless memory and object counts stay flat. Nothing is closed by hand, and the collector is
-- forced only to take a reading, so the peak shows whether device memory drives it.
local glnn = require "glnn"

local INFERENCES, CYCLES, READINGS = tonumber(arg[1]) or 100000, tonumber(arg[2]) or 500, 5
local FILES = { "open.onnx", "quantized.tflite", "version1_composed.glnn" }

-- How much each figure may grow between the first reading and the last.
local COLUMNS = {
  { "buffers", 0 },
  { "textures", 0 },
  { "programs", 0 },
  { "bytes", 0 },
  { "lua_kb", 512 },
  { "resident_kb", 8192 },
  { "peak_bytes", math.huge },
}

local context = glnn.default_context()

local function reading()
  for _ = 1, 3 do
    collectgarbage()
  end
  context:collect()
  local figures, status = context:stats(), assert(io.open "/proc/self/status")
  figures.lua_kb, figures.resident_kb = collectgarbage "count", tonumber(status:read("*a"):match "VmRSS:%s*(%d+)")
  status:close()
  return figures
end

local function print_row(label, format, cell)
  io.write(("%10s"):format(label))
  for _, column in ipairs(COLUMNS) do
    io.write(format:format(cell(column[1])))
  end
  io.write("\n")
  io.flush()
end

local function soak(title, count, body)
  print(title)
  print_row("after", "%13s", tostring)
  local first, last
  for part = 1, READINGS do
    for _ = 1, count / READINGS do
      body()
    end
    last = reading()
    first = first or last
    print_row(("%.0f"):format(part * count / READINGS), "%13.0f", function(name) return last[name] end)
  end
  for _, column in ipairs(COLUMNS) do
    assert(last[column[1]] - first[column[1]] <= column[2], column[1] .. " grew")
  end
end

local function load_with_input(file)
  local model, shape = glnn.load("spec/fixtures/glnn/" .. file), {}
  for axis, size in ipairs(model.inputs[1].shape) do
    shape[axis] = size < 0 and 4 or size
  end
  return model, glnn.ones(shape, model.inputs[1].dtype)
end

local model, input = load_with_input(FILES[2])
local runner, expected = model:runner(), model(input):tobytes()
runner:bind(1, input)
soak("Inferences, each both by a call and by a runner", INFERENCES, function()
  runner:execute()
  repeat
  until runner:ready()
  assert(model(input):tobytes() == expected and runner:output():tobytes() == expected, "the result changed")
end)

soak("Cycles of load, run and drop, each of three models", CYCLES, function()
  for _, file in ipairs(FILES) do
    local loaded, x = load_with_input(file)
    local stepper = loaded:runner()
    loaded(x):tobytes()
    stepper:bind(1, x)
    repeat
    until stepper:step(0.01)
  end
end)
