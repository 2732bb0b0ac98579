-- How each GPU's compiler is asked for its listing, and how to read one.
local listings = {}

---@class glnn.CompiledKernel
---@field registers integer
---@field spills integer
---@field occupancy integer # in the GPU's `occupancy` unit; more is better
---@field packs_halves? boolean # it has multiply-adds of two halves at once
---@field share? number # of multiply-adds among the instructions of the inner loop

---@class glnn.ListedLine
---@field label? string|integer
---@field target? string|integer # the label that it may jump to
---@field slots? integer # how many times it issues
---@field multiply_adds? boolean

---The share of multiply-adds in the shortest of the loops that have the most of them.
---@param lines glnn.ListedLine[]
---@return number?
local function inner_loop_share(lines)
  local place_of, best = {}, { products = 0, slots = 0 }
  for last, line in ipairs(lines) do
    if line.label then place_of[line.label] = last end
    local loop = { products = 0, slots = 0 }
    for place = place_of[line.target] or last + 1, last do
      local slots = lines[place].slots or 0
      loop.slots = loop.slots + slots
      loop.products = loop.products + (lines[place].multiply_adds and slots or 0)
    end
    if loop.products > best.products or loop.products == best.products and loop.slots < best.slots then best = loop end
  end
  return best.products > 0 and best.products / best.slots or nil
end

---@param code string
---@param read fun(text: string, number: integer): glnn.ListedLine
---@return number?
local function share_of(code, read)
  local lines = {}
  for text in code:gmatch "[^\n]+" do
    lines[#lines + 1] = read(text, #lines + 1)
  end
  return inner_loop_share(lines)
end

local function number(text, pattern) return tonumber((text:match(pattern))) end

listings.amd = {
  name = "Radeon RX 6800",
  settings = "AMD_DEBUG=cs,asm,stats",
  occupancy = "%d of 16 waves",
  read = function(log)
    local statistics = log:match "Shader Stats:[^\n]*%(CS"
    local packs_halves = log:find "\tv_pk_fmac?_f16" ~= nil
    local multiply_add = packs_halves and "^\tv_pk_fmac?_f16" or "^\tv_fma[%l_]*_f32"
    return statistics
      and {
        registers = number(statistics, "VGPRS: (%d+)"),
        spills = number(statistics, "Spilled VGPRs: (%d+)") + number(statistics, "Scratch: (%d+)"),
        occupancy = number(statistics, "Max Waves: (%d+)"),
        packs_halves = packs_halves,
        share = share_of(
          log:match "Disassembly Begin(.-)Shader Disassembly End",
          function(text)
            return {
              label = text:match "^(BB%d+):",
              target = text:match "branch%S* (BB%d+)",
              slots = text:find "^\t%a" and 1,
              multiply_adds = text:find(multiply_add) ~= nil,
            }
          end
        ),
      }
  end,
}

-- Every thread has 128 registers. The driver takes the widest variant that fits in them, which it lists last.
listings.intel = {
  name = "Intel Tiger Lake",
  settings = "INTEL_DEBUG=cs",
  occupancy = "SIMD%d",
  read = function(log)
    local code = log:match ".*\n(SIMD%d+ shader:.*)"
    return code
      and {
        registers = number(code, "GRF registers: (%d+)"),
        spills = number(code, "(%d+):%d+ spills"),
        occupancy = number(code, "^SIMD(%d+)"),
        share = share_of(
          code,
          function(text)
            return {
              label = text:match "^(LABEL%d+):",
              target = text:match "while.*JIP: +(LABEL%d+)",
              slots = text:find "^[%l(]" and 1,
              multiply_adds = text:find "^mad%(%d+%) +%S+F " ~= nil,
            }
          end
        ),
      }
  end,
}

-- An instruction may carry repeats of itself, or idle slots after it.
listings.adreno = {
  name = "Adreno 630",
  settings = "IR3_SHADER_DEBUG=cs FD_MESA_DEBUG=serialc",
  occupancy = "%d of 16 waves",
  read = function(log)
    local code = log:gsub("MESA: info: ", ""):match "Native code.*"
    return code
      and {
        registers = 4 * number(code, "(%d+) full"),
        spills = select(2, code:gsub("stp%.", "")),
        occupancy = number(code, "(%d+) max_waves"),
        share = share_of(code, function(text)
          local label = text:match "^(l%d+):"
          return {
            label = label,
            target = text:match "#(l%d+)",
            slots = not label and 1 + (number(text, "%(rpt(%d)%)") or number(text, "%(nop(%d)%)") or 0) or nil,
            multiply_adds = text:find "mad%.f32" ~= nil,
          }
        end),
      }
  end,
}

-- The machine code is indented by three spaces, and its branches count instructions.
listings.mali = {
  name = "Mali-G57",
  settings = "BIFROST_MESA_DEBUG=shaders",
  storage_blocks = 8,
  occupancy = "%d of 2",
  read = function(log)
    local statistics = log:match "COMPUTE shader: [^\n]*"
    local packs_halves = log:find "\n   FMA%.v2f16" ~= nil
    local multiply_add = packs_halves and "^FMA%.v2f16" or "^FMA%.f32"
    local code = {}
    for instruction in log:gmatch "\n   (%u[^\n]*)" do
      code[#code + 1] = instruction
    end
    return statistics
      and {
        registers = number(statistics, "(%d+) registers used"),
        spills = number(statistics, "(%d+):%d+ spills"),
        occupancy = number(statistics, "(%d+) threads"),
        packs_halves = packs_halves,
        share = share_of(table.concat(code, "\n"), function(text, place)
          local offset = number(text, "^BRANCH.*offset:(%-%d+)")
          local target = offset and place + 1 + offset
          return { label = place, target = target, slots = 1, multiply_adds = text:find(multiply_add) ~= nil }
        end),
      }
  end,
}

-- It has no multiply-add instruction.
listings.videocore = {
  name = "Raspberry Pi 4",
  settings = "V3D_DEBUG=precompile",
  occupancy = "%d of 4 threads",
  read = function(log)
    local statistics = log:match "COMPUTE shader: [^\n]*"
    return statistics
      and {
        registers = number(statistics, "(%d+) max%-temps"),
        spills = number(statistics, "(%d+):%d+ spills"),
        occupancy = number(statistics, "(%d+) threads"),
      }
  end,
}

return listings
