-- glnn @VERSION@: neural-network inference on the GPU. `require` this file, under any name.
--
-- It loads the library for this system from the folder glnn/ beside it. In LÖVE, where this file may be inside the
-- game's archive, that folder may also be beside the archive.
if type(package.loaded.glnn) == "table" then return package.loaded.glnn end

local VERSION = "@VERSION@"
local MODULES = "@MODULES@"

local jit, love = rawget(_G, "jit"), rawget(_G, "love")
local windows = package.config:sub(1, 1) == "\\"

local function fail(format, ...) error("glnn: " .. format:format(...), 0) end

local interpreter = jit and "luajit" or _VERSION == "Lua 5.4" and "lua5.4"
if not interpreter then fail("it takes Lua 5.4 or LuaJIT, and this is %s", _VERSION) end

-- Lua 5.4 does not tell its processor, so each is tried.
local function platforms()
  if not jit then return windows and { "windows-x86_64" } or { "linux-x86_64", "linux-aarch64" } end
  local processors = { x64 = "x86_64", arm64 = "aarch64" }
  local platform = jit.os:lower() .. "-" .. (processors[jit.arch] or jit.arch)
  if jit.os == "OSX" then fail "it cannot run on macOS or iOS, whose OpenGL has no compute shaders" end
  return { platform }
end

local function folders()
  local file = debug.getinfo(1, "S").source:gsub("^@", "")
  local here = file:match "^.*[/\\]" or ""
  local filesystem = type(love) == "table" and love.filesystem
  if not (filesystem and filesystem.getInfo(file)) then return { (here == "" and "./" or here) .. "glnn/" } end
  local beside = filesystem.getSourceBaseDirectory() .. "/"
  return { filesystem.getRealDirectory(file) .. "/" .. here .. "glnn/", beside .. here .. "glnn/", beside .. "glnn/" }
end

-- On Windows package.loadlib cannot spell every UTF-8 path, but it finds a library that is loaded by its name alone.
local function load_by_wide_path(path)
  local ffi = require "ffi"
  ffi.cdef [[
    int glnn_widen(unsigned, unsigned, const char *, int, wchar_t *, int) __asm__("MultiByteToWideChar");
    void *glnn_load_library(const wchar_t *) __asm__("LoadLibraryW");
  ]]
  local UTF8, wide = 65001, ffi.new("wchar_t[?]", #path + 1)
  ffi.C.glnn_widen(UTF8, 0, (path:gsub("/", "\\")), -1, wide, #path + 1)
  return ffi.C.glnn_load_library(wide) ~= nil
end

local function open(folder, platform, module, symbol)
  local name = ("glnn-%s-%s-%s.%s"):format(module, platform, interpreter, windows and "dll" or "so")
  local path = windows and jit and load_by_wide_path(folder .. name) and name or folder .. name
  local opener, problem = package.loadlib(path, symbol)
  return opener, problem and (windows and path .. ": " or "") .. problem:gsub("%s+$", "")
end

local function find_core()
  local problems = {}
  for _, folder in ipairs(folders()) do
    for _, platform in ipairs(platforms()) do
      local preload, problem = open(folder, platform, "core", "glnn_open_bundle")
      if preload then return preload, folder, platform end
      problems[#problems + 1] = problem
    end
  end
  local archive = ("glnn-%s-%s-%s.zip"):format(VERSION, platforms()[1], interpreter)
  local name = jit and "LuaJIT" or _VERSION
  fail(
    "the bundle here is not one for %s on this system; unpack %s\n\t%s",
    name,
    archive,
    table.concat(problems, "\n\t")
  )
end

local preload, folder, platform = find_core()
preload()

-- The working folder may change before the rest load. Only Lua 5.4 on Windows cannot take every path back as UTF-8.
local absolute = require("glnn.core").store.real_path(folder) .. "/"
if jit or not windows or not absolute:find "[\128-\255]" then folder = absolute end

for module in MODULES:gmatch "%S+" do
  package.preload["glnn." .. module] = function()
    local opener, problem = open(folder, platform, module, "luaopen_glnn_" .. module)
    return (opener or fail("this needs a file of the bundle that does not load: %s", problem))()
  end
end

package.loaded.glnn = nil
return require "glnn"
