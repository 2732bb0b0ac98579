-- Rewrites a shader's source around its driver's faults, so that kernels are written in plain GLSL.
local bitwise = require "glnn.device.bitwise"
local list = require "glnn.base.list"
local shaders = require "glnn.shaders"

local workarounds = {}

---By quirk, the built-in functions that those of shaders/drivers/ stand in for.
local REPLACED = { broken_isnan = { "isnan", "isinf" }, flushed_halves = { "packHalf2x16", "unpackHalf2x16" } }

local COMPONENTS = { "x", "y", "z", "w" }

---Puts definitions after the directives that a shader opens with.
---@param source string
---@param definitions string
---@return string
function workarounds.define(source, definitions)
  local position = assert(source:match "^.*\n#extension[^\n]*\n()" or source:match "#version[^\n]*\n()")
  return source:sub(1, position - 1) .. definitions .. source:sub(position)
end

---@param scalar string
---@param width integer
---@return string
local function type_of(scalar, width) return width == 1 and scalar or ("%svec%d"):format(scalar:sub(1, 1), width) end

---A function that computes its result a component at a time.
---@param name string
---@param formula string # of a and b
---@param scalars string[] # of the parameters
---@param widths integer[]
---@return string
local function overload(name, formula, scalars, widths)
  local width, parameters = math.max(list.unpack(widths)), {}
  for index, scalar in ipairs(scalars) do
    parameters[index] = ("%s %s"):format(type_of(scalar, widths[index]), index == 1 and "a" or "b")
  end
  local components = list.map(
    list.slice(COMPONENTS, 1, width),
    function(component)
      return (formula:gsub("%l", { a = widths[1] > 1 and "a." .. component, b = widths[2] ~= 1 and "b." .. component }))
    end
  )
  local result = type_of(scalars[1], width)
  local form = "%s %s(%s) { return %s(%s); }\n"
  return form:format(result, name, table.concat(parameters, ", "), result, table.concat(components, ", "))
end

---Every form that GLSL has of an operator. Only a shift's two sides may differ in sign.
---@param name string
---@param symbol string
---@return string
local function overloads(name, symbol)
  local formula, is_shift, forms = ("a %s b"):format(symbol), #symbol == 2, {}
  for _, scalar in ipairs { "int", "uint" } do
    for width = 1, 4 do
      local function add(other, widths) forms[#forms + 1] = overload(name, formula, { scalar, other }, widths) end
      for _, other in ipairs(symbol == "~" and {} or is_shift and { "int", "uint" } or { scalar }) do
        add(other, { width, width })
        if width > 1 then add(other, { width, 1 }) end
        if width > 1 and not is_shift then add(other, { 1, width }) end
      end
      if symbol == "~" then forms[#forms + 1] = overload(name, "~a", { scalar }, { width }) end
    end
  end
  return table.concat(forms)
end

---@param source string
---@return string
local function with_scalar_bitwise(source)
  source = bitwise.as_calls(source)
  local definitions = {}
  for _, symbol in ipairs(list.keys(bitwise.NAMES)) do
    local name = bitwise.NAMES[symbol]
    if source:find(name .. "(", 1, true) then definitions[#definitions + 1] = overloads(name, symbol) end
  end
  return workarounds.define(source, table.concat(definitions))
end

---@param source string
---@param quirk string
---@return string
local function with_replacements(source, quirk)
  local replaced = source
  for _, name in ipairs(REPLACED[quirk]) do
    replaced = replaced:gsub("%f[%w_]" .. name .. "%(", "exact_%0")
  end
  return replaced == source and source or workarounds.define(replaced, shaders["drivers/" .. quirk])
end

---@param source string
---@param quirks table<string, any>
---@return string
function workarounds.apply(source, quirks)
  if quirks.scalar_bitwise then source = with_scalar_bitwise(source) end
  for _, quirk in ipairs(list.keys(REPLACED)) do
    if quirks[quirk] then source = with_replacements(source, quirk) end
  end
  return source
end

return workarounds
