-- Usage: lua bench/models.lua [--tune] [CASE_OR_MODEL_FILE...]
-- Prints one table of start-up times, latency, memory and share of the device's ceiling. Peers that the Python in
-- $PYTHON has installed take turns with glnn on each convolutional network.
local cases = require "bench.models.cases"
local glnn = require "glnn"
local networks = require "glnn.doctor.networks"
local support = require "bench.support"

local ROUNDS, RUNS = 5, 9
local CASES = {
  "mobilenet_v2",
  "squeezenet",
  "resnet18",
  "blazeface",
  "mobilenet_v2_batch_10",
  "upscaler",
  "minilm",
  "policy",
  "matrix_vector_2048",
  "matmul_256",
  "matmul_1024",
  "matmul_2048",
}
local PEERS = { { "ncnn", "ncnn, Vulkan" }, { "onnxruntime", "ONNX Runtime, CPU" } }

-- Runs a command that prints a name and a value on each line, and adds the values to the lists of those names.
local function collect(command, samples)
  local pipe = assert(io.popen(command))
  for name, value in pipe:read("*a"):gmatch("(%S+) (%S+)") do
    samples[name] = samples[name] or {}
    table.insert(samples[name], tonumber(value))
  end
  pipe:close()
  return samples
end

local function row(...) print(("| %-22s | %-17s | %6s | %6s | %9s | %9s | %6s | %7s |"):format(...)) end

local function cell(format, scale, values, quantile)
  if not values then return "" end
  table.sort(values)
  return format:format(scale * values[math.ceil(#values * (quantile or 0.5))])
end

local function print_result(case, engine)
  local cold, warm = engine.cold, engine.warm
  row(
    case:sub(-22),
    engine.name,
    cell("%.2f", 1, cold.start),
    cell("%.2f", 1, warm.start),
    cell("%.2f", 1e3, warm.run),
    cell("%.2f", 1e3, warm.run, 0.95),
    cell("%.1f", 1e-6, warm.bytes),
    cell("%.1f%%", 100, warm.share)
  )
  io.stdout:flush()
end

-- Each engine starts with empty caches, which that fills. They then take turns, so that a busy machine slows them all.
-- An engine's command takes the number of runs last.
local function measure(case, engines)
  local installed = {}
  for _, engine in ipairs(engines) do
    engine.cache = os.tmpname()
    os.remove(engine.cache)
    os.execute("mkdir " .. support.quoted(engine.cache))
    engine.command = ("XDG_CACHE_HOME=%s GLNN_CACHE= %s"):format(support.quoted(engine.cache), engine.command)
    engine.cold, engine.warm = collect(engine.command .. " 0", {}), {}
    assert(engine.cold.start or engine.is_peer, case .. " failed")
    if engine.cold.start then installed[#installed + 1] = engine end
  end
  for _ = 1, ROUNDS do
    for _, engine in ipairs(installed) do
      collect(("%s %d"):format(engine.command, RUNS), engine.warm)
    end
  end
  for _, engine in ipairs(engines) do
    os.execute("rm -r " .. support.quoted(engine.cache))
  end
  for _, engine in ipairs(installed) do
    print_result(case, engine)
  end
end

local function write_layers(path, net)
  local file = assert(io.open(path, "w"))
  file:write(net.side, "\n")
  for _, layer in ipairs(net) do
    local sizes = ("%d %d %d %d"):format(layer.outputs, layer.size or 0, layer.stride or 0, layer.groups or 0)
    file:write(
      table.concat({ layer.kind, layer.activation or "none", sizes, table.concat(layer.inputs, " ") }, " "),
      "\n"
    )
  end
  file:close()
end

-- glnn starts from a file, as its peers do.
local function save(case, path)
  local load, inputs = cases[case]()
  local model, shapes = load {}, {}
  for index, input in ipairs(inputs) do
    shapes[index] = input.shape
  end
  model:save(path, { shapes = shapes })
  model:close()
  return path
end

local function own_engine(name, path, mode)
  return { name = name, command = ("%s bench/models/worker.lua %s %s"):format(arg[-1], support.quoted(path), mode) }
end

local function add_peers(engines, layers_path)
  local python = os.getenv "PYTHON" or "python3"
  for _, peer in ipairs(PEERS) do
    local command = ("%s 2>/dev/null bench/models/peer.py %s %s"):format(python, peer[1], support.quoted(layers_path))
    engines[#engines + 1] = { name = peer[2], command = command, is_peer = true }
  end
end

local tune = arg[1] == "--tune" and table.remove(arg, 1)
print(glnn.default_context():info().renderer .. "\n")
row("Model", "Engine", "Cold s", "Warm s", "Median ms", "p95 ms", "MB", "Ceiling")
row("---", "---", "---:", "---:", "---:", "---:", "---:", "---:")
for _, case in ipairs(#arg > 0 and arg or CASES) do
  local layers_path, saved_path = os.tmpname(), os.tmpname()
  local path = cases[case] and save(case, saved_path) or case
  local engines = { own_engine("glnn", path, "default"), tune and own_engine("glnn, tuned", path, "tune") or nil }
  if networks[case] then
    write_layers(layers_path, networks[case]())
    add_peers(engines, layers_path)
  end
  measure(case, engines)
  os.remove(layers_path)
  os.remove(saved_path)
end
