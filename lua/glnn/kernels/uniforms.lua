-- Moves a kernel's uniforms into one array, so that a dispatch sets them all with one call. The core reads their names
-- from a comment (src/gl/packing.h), and they are set by name as before.
local uniforms = {}

---The types that can be packed, and their components.
local WIDTHS = { int = 1, ivec2 = 2, ivec3 = 3, ivec4 = 4, float = 1, vec2 = 2, vec3 = 3, vec4 = 4 }

local DEFINITION = [[
// packed_uniforms: %s
uniform ivec4 packed_uniforms[%d];
void unpack_uniforms() {
%s}
]]

---@param code string
---@return table<string, integer>
local function count_words(code)
  local counts = {}
  for word in code:gmatch "[%w_]+" do
    counts[word] = (counts[word] or 0) + 1
  end
  return counts
end

---@param type_name string
---@param first integer # its first word in the array, from 0
---@param zero string # added to each integer
---@return string glsl
local function unpacked(type_name, first, zero)
  local form = type_name:find "^i" and "%s" .. zero or "intBitsToFloat(%s)"
  local components = {}
  for word = first, first + WIDTHS[type_name] - 1 do
    components[#components + 1] = form:format(("packed_uniforms[%d][%d]"):format(math.floor(word / 4), word % 4))
  end
  return ("%s(%s)"):format(type_name, table.concat(components, ", "))
end

---Each uniform becomes a variable that main fills before it branches: inside a branch or a loop, llvmpipe would read a
---uniform lane by lane at every use.
---@param code string
---@param hides_integers boolean # they gain a zero that no compiler can see through, for the quirk `inlined_uniforms`
---@return string
function uniforms.pack(code, hides_integers)
  local zero = hides_integers and " + int(gl_WorkGroupID.z)" or ""
  local counts, names, statements, words = count_words(code), {}, {}, 0
  code = code:gsub("\nuniform (%w+) ([%w_]+);", function(type_name, name)
    if not WIDTHS[type_name] then return nil end
    if counts[name] == 1 then return "\n" end
    names[#names + 1] = type_name .. " " .. name
    statements[#statements + 1] = ("  %s = %s;\n"):format(name, unpacked(type_name, words, zero))
    words = words + WIDTHS[type_name]
    return ("\n%s %s;"):format(type_name, name)
  end)
  return code .. DEFINITION:format(table.concat(names, " "), math.ceil(words / 4), table.concat(statements))
end

return uniforms
