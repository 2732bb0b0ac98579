-- Usage: lua tools/inexact_llvmpipe.lua DRIVER COPY
-- Writes a copy of Mesa 22.3.6's swrast_dri.so that divides and takes roots through reciprocals, as Mesa's hardware
-- drivers do. Two of its compiler's options say so, and no environment variable sets them.
local driver_path, copy_path = arg[1], arg[2]

-- How llvmpipe's nir_shader_compiler_options begins. The first is lower_fdiv, and the thirteenth lower_fsqrt.
local EXACT = string.char(0, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0, 1, 0, 0, 1)
local INEXACT = string.char(1, 1, 1, 1, 0, 0, 0, 1, 1, 1, 0, 1, 1, 0, 1)

local source = assert(io.open(driver_path, "rb"))
local driver = source:read "*a"
source:close()
assert(driver:find(EXACT, 1, true), driver_path .. " is not the llvmpipe of Mesa 22.3.6")

local copy, position = assert(io.open(copy_path, "wb")), 1
repeat
  local first, last = driver:find(EXACT, position, true)
  assert(copy:write(driver:sub(position, first and first - 1), first and INEXACT or ""))
  position = last and last + 1
until not position
assert(copy:close())
