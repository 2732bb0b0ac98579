-- Usage: lua embed_modules.lua OUTPUT MODULE...
-- Writes the C table of Lua modules that the static library holds. Each MODULE is a path such as lua/glnn/init.lua.
local compact = dofile "tools/compact.lua"
local compress = dofile "tools/compress.lua"

local function c_string(text)
  local escaped = text:gsub('[%c"\\?\128-\255]', function(byte) return ("\\%03o"):format(byte:byte()) end)
  return '"' .. escaped .. '"'
end

local lines = { "/* Generated from the Lua layer. */", '#include "bindings/embedding/modules.h"' }
lines[#lines + 1] = "const glnn_lua_module glnn_lua_modules[] = {"
for index = 2, #arg do
  local file, path = assert(io.open(arg[index], "rb")), arg[index]:match(".*/glnn/(.*)")
  local name = ("glnn/" .. path):gsub("%.lua$", ""):gsub("/init$", ""):gsub("/", ".")
  local source = compact(file:read("*a"))
  file:close()
  -- Errors skip the chunks that share this prefix, so it must be one that no file of the host's has.
  lines[#lines + 1] = ('{"%s", "@<glnn>/%s", %d, %s},'):format(name, path, #source, c_string(compress(source)))
end
local output = assert(io.open(arg[1], "wb"))
assert(output:write(table.concat(lines, "\n"), "\n{NULL, NULL, 0, NULL}};\n"))
assert(output:close())
