-- Emulates the faults of drivers' compilers, by changing each shader on its way to the driver. Turn the cache off,
-- and use the minimum limits, under which no other thread compiles.
local bitwise = require "glnn.device.bitwise"
local workarounds = require "glnn.device.workarounds"

local faulty_driver = {}

local function replace(source, name, definition)
  local changed, count = source:gsub("%f[%w_]" .. name .. "%(", "faulty_%0")
  return count > 0 and workarounds.define(changed, definition) or source
end

local FLUSH = "(w & ((w & 0x7c00u) == 0u ? 0xffff8000u : ~0u) & ((w & 0x7c000000u) == 0u ? 0x8000ffffu : ~0u))"

-- With scalars an operator is right, and with a vector it gives its first operand.
local function operator_forms(name, symbol)
  local forms = {}
  for scalar, vector in ("int ivec uint uvec"):gmatch "(%S+) (%S+)" do
    local function add(text) forms[#forms + 1] = text:gsub("%u", { F = "faulty_" .. name, S = scalar, V = vector }) end
    add(symbol == "~" and "S F(S a) { return ~a; }" or "S F(S a, S b) { return a " .. symbol .. " b; }")
    local other = #symbol == 2 and (scalar == "int" and "uint" or "int")
    if other then add(("S F(S a, %s b) { return a %s b; }"):format(other, symbol)) end
    for width in ("234"):gmatch "." do
      local seconds = symbol == "~" and { "" } or { ", S b", ", V# b" }
      if other then
        seconds[3], seconds[4] = (", %s b"):format(other), (", %svec# b"):format(other:sub(1, 1))
      end
      for _, second in ipairs(seconds) do
        add((("V# F(V# a%s) { return a; }"):format(second):gsub("#", width)))
      end
      if symbol ~= "~" and not other then add((("V# F(S a, V# b) { return b; }"):gsub("#", width))) end
    end
  end
  return table.concat(forms, "\n") .. "\n"
end

-- By the quirk that avoids each, if there is one.
local FAULTS = {
  flushed_halves = function(source)
    source = replace(
      source,
      "unpackHalf2x16",
      "vec2 faulty_unpackHalf2x16(uint w) { return unpackHalf2x16" .. FLUSH .. "; }\n"
    )
    return replace(
      source,
      "packHalf2x16",
      "uint faulty_packHalf2x16(vec2 x) { uint w = packHalf2x16(x); return " .. FLUSH .. "; }\n"
    )
  end,
  broken_isnan = function(source) return replace(source, "isnan", "#define faulty_isnan(x) isinf(x)\n") end,
  scalar_bitwise = function(source)
    source = bitwise.as_calls((source:gsub("%f[%w_]bit_", "kept_bit_")))
    for symbol, name in pairs(bitwise.NAMES) do
      source = replace(source, name, operator_forms(name, symbol))
    end
    return source
  end,
  lost_shared_writes = function(source)
    return (source:gsub("%f[%w_]barrier%(%);", "if (gl_WorkGroupSize.x > 1u) return;"))
  end,
}

-- Gives every context these faults, until the function that it returns is called.
function faulty_driver.install(...)
  local faults, context = { ... }, require("glnn.core").context()
  local methods = getmetatable(context).__index
  context:close()
  local compile = methods.program
  function methods.program(owner, source)
    for _, fault in ipairs(type(source) == "string" and faults or {}) do
      source = FAULTS[fault](source)
    end
    return compile(owner, source)
  end
  return function() methods.program = compile end
end

return faulty_driver
