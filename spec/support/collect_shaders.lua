-- For LUA_INIT: saves each shader that glnn generates, and an ES driver accepts, in the folder that SHADERS names.
local folder, NAME = assert(os.getenv "SHADERS"), "glnn.device.programs"

-- Loaded under the module's own name, so that errors skip it as they do the rest of glnn.
local WRAPPER = [[
  local get, save = ...
  return function(context, source, ...) return save(context, source, get(context, source, ...)) end]]

package.preload[NAME] = function()
  local path = assert(package.searchpath(NAME, package.path)) -- luacheck: ignore 143
  local programs, core, saved = dofile(path), require "glnn.core", {}
  local function save(context, source, program)
    if saved[source] == nil and context:info().api == "es" then
      core.store.replace_file(folder .. "/" .. core.hash(source) .. ".comp", source, false)
    end
    saved[source] = true
    return program
  end
  programs.get = assert(load(WRAPPER, "@" .. path))(programs.get, save)
  return programs
end
