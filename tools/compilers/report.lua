-- Usage, by `make check-compilers`: report.lua DIR "GPU..." [CASE_OR_MODEL_FILE...]
-- Compiles the benchmark's kernels, as each GPU's profile makes them, with that GPU's own compiler, and prints a table.
-- It fails if a kernel does not compile, spills, or leaves its halves unpacked.
-- The shaders and their listings stay in DIR/GPU.
local cases = require "tools.compilers.cases"
local core = require "glnn.core"
local description = require "glnn.device.description"
local glnn = require "glnn"
local list = require "glnn.base.list"
local listings = require "tools.compilers.listings"
local quoted = require("bench.support").quoted

local CASES = {
  "mobilenet_v2",
  "squeezenet",
  "resnet18",
  "blazeface",
  "upscaler",
  "minilm",
  "policy",
  "decoder_token",
  "decoder_prompt",
  "attention_heads",
  "sampling",
  "squeezenet_fp16",
  "minilm_fp16",
}

---These are compiled again with the widest fusions that the tuner may choose.
local SEPARABLE_CASES = { "mobilenet_v2", "squeezenet" }

---The kernels whose inner loop is meant to be multiply-adds.
local PRODUCTS = { "matmul", "matmul_staged", "convolution", "convolution_staged", "depthwise", "separable" }

local OTHERS, IN_HALVES = "the others", ", halves"

---The table's rows for each GPU.
local TITLES = list.join(PRODUCTS, list.map(PRODUCTS, function(kernel) return kernel .. IN_HALVES end), { OTHERS })

local store, gpus = arg[1], arg[2]
local chosen_cases = #arg > 2 and list.slice(arg, 3) or CASES

---Plans are made on this device, which may bind more buffers than a GPU does.
local limits = description.of(glnn.default_context()).limits
local OWN_STORAGE_BLOCKS = limits.storage_blocks

local function run(command)
  local status = os.execute(command)
  assert(status == true or status == 0, command)
end

local function read(path)
  local file = io.open(path)
  if not file then return "" end
  local text = file:read "*a"
  file:close()
  return text
end

---Writes out each program that the cases use. Its name has the source's hash, so an earlier listing still holds.
local function write_programs(gpu)
  run("mkdir -p " .. quoted(store .. "/" .. gpu))
  limits.storage_blocks = math.min(listings[gpu].storage_blocks or math.huge, OWN_STORAGE_BLOCKS)
  local programs, by_source = {}, {}
  local function add(case, kernels)
    local load, inputs = (cases[case] or cases.file)(case)
    local model = load { kernels = kernels }
    if not pcall(model.glsl, model) then model(list.unpack(inputs)) end
    for _, shader in ipairs(model:glsl()) do
      local program = by_source[shader.source]
      if not program then
        local path = ("%s/%s/%s-%s.comp"):format(store, gpu, shader.kernel, core.hash(shader.source):sub(1, 8))
        local file = assert(io.open(path, "w"))
        file:write(shader.source)
        file:close()
        program = { kernel = shader.kernel, path = path, dispatches = 0, halves = shader.source:find "mediump" ~= nil }
        by_source[shader.source] = program
        programs[#programs + 1] = program
      end
      program.dispatches = program.dispatches + 1
    end
    model:close()
  end
  for _, case in ipairs(chosen_cases) do
    add(case, { profile = gpu })
    if list.find(SEPARABLE_CASES, case) then add(case, { profile = gpu, separable_slices = 16 }) end
  end
  return programs
end

local function compile(gpu, programs)
  local function figures(program) return listings[gpu].read(read(program.path .. ".log")) end
  local new = list.filter(programs, function(program) return not figures(program) end)
  local paths = table.concat(list.map(new, function(program) return quoted(program.path) end), " ")
  local command = "%s tools/compilers/driver.sh %s %s tools/compilers/compile.lua %s >&2"
  if #new > 0 then run(command:format(listings[gpu].settings, quoted(store), gpu, paths)) end
  for _, program in ipairs(programs) do
    program.figures = figures(program)
  end
end

local function row(...) print(("| %-16s | %-26s | %8s | %9s | %6s | %-14s | %13s |"):format(...)) end

---The worst of the programs' figures, and the share of the one that most dispatches use.
local function print_row(gpu, title, programs)
  if #programs == 0 then return end
  local registers, spilling, occupancy, commonest = 0, 0, math.huge, programs[1]
  for _, program in ipairs(programs) do
    registers = math.max(registers, program.figures.registers)
    spilling = spilling + math.min(program.figures.spills, 1)
    occupancy = math.min(occupancy, program.figures.occupancy)
    if program.dispatches > commonest.dispatches then commonest = program end
  end
  local share = title ~= OTHERS and commonest.figures.share
  local percent = share and ("%.0f%%"):format(100 * share) or ""
  row(listings[gpu].name, title, #programs, registers, spilling, listings[gpu].occupancy:format(occupancy), percent)
end

local function fault_of(program)
  if not program.figures then return "does not compile" end
  if program.figures.spills > 0 then return "spills" end
  if program.halves and not program.figures.packs_halves then return "has no packed multiply-add of halves" end
end

local faults = {}
row("GPU", "Kernel", "Programs", "Registers", "Spill", "Occupancy", "Multiply-adds")
row("---", "---", "---:", "---:", "---:", "---", "---:")
for gpu in gpus:gmatch "%S+" do
  assert(listings[gpu], "the GPUs are " .. table.concat(list.keys(listings), ", "))
  local programs, by_kernel = write_programs(gpu), {}
  compile(gpu, programs)
  for _, program in ipairs(programs) do
    local fault = fault_of(program)
    if fault then faults[#faults + 1] = ("%s %s: see its .log\n"):format(program.path, fault) end
    local title = list.find(PRODUCTS, program.kernel) and program.kernel or OTHERS
    if program.halves then title = title .. IN_HALVES end
    by_kernel[title] = by_kernel[title] or {}
    if program.figures then table.insert(by_kernel[title], program) end
  end
  for _, title in ipairs(TITLES) do
    print_row(gpu, title, by_kernel[title] or {})
  end
end
io.stderr:write(table.concat(faults))
os.exit(#faults == 0)
