-- glnn @VERSION@: neural-network inference on the GPU. `require` this file, under any name.
--
-- It loads the library for this system from the folder glnn/ beside it. In LÖVE, where this file may be inside the
-- game's archive, that folder may also be beside the archive. On Android the library is among the app's own.
local VERSION = "@VERSION@"
local MODULES = "@MODULES@"

-- Some hosts replace `error` with a function that returns.
local function fail(format, ...) assert(false, "glnn: " .. format:format(...)) end

if not (package and package.loaded and package.loadlib) then
  fail "this sandbox hides package.loadlib; run glnn.lua with globals that have it, such as a trusted mod's in Luanti"
end
if type(package.loaded.glnn) == "table" then return package.loaded.glnn end

local jit, love = rawget(_G, "jit"), rawget(_G, "love")
local love_system = type(love) == "table" and love._os
local windows = package.config:sub(1, 1) == "\\"
local android = love_system == "Android" or os.getenv "ANDROID_ROOT" and os.getenv "ANDROID_DATA"

---Stands for glnn on a system that has no bundle, so that a game can ask, and do without. Any other call raises.
local function unavailable(reason)
  local absent = {}
  setmetatable(absent, { __index = function() return absent end, __call = function() fail("%s", reason) end })
  local glnn = { version = VERSION }
  function glnn.available() return false, "glnn: " .. reason end
  function glnn.devices() return {} end
  package.loaded.glnn = setmetatable(glnn, { __index = absent })
  return glnn
end

local function is_apple()
  if jit then return jit.os == "OSX" end
  local file = io.open "/System/Library/CoreServices/SystemVersion.plist"
  return file ~= nil and file:close()
end

local PROCESSORS = { x64 = "x86_64", arm64 = "aarch64" }
local ANDROID_ABIS = { x64 = "x86_64", arm64 = "arm64-v8a", arm = "armeabi-v7a" }

---Those that may be the running one. Lua 5.4 does not tell its processor.
local function list_platforms()
  if not jit then
    if android then return { "android-arm64-v8a" } end
    return windows and { "windows-x86_64" } or { "linux-x86_64", "linux-aarch64" }
  end
  if android then return { ANDROID_ABIS[jit.arch] and "android-" .. ANDROID_ABIS[jit.arch] } end
  if windows then return { jit.arch == "x64" and "windows-x86_64" or nil } end
  return { jit.os == "Linux" and PROCESSORS[jit.arch] and "linux-" .. PROCESSORS[jit.arch] or nil }
end

if love_system == "Web" then return unavailable "it cannot run on the web, since WebGL has no compute shaders" end
if is_apple() then return unavailable "it cannot run on macOS or iOS, whose OpenGL has no compute shaders" end

local interpreter = jit and "luajit" or _VERSION == "Lua 5.4" and "lua5.4"
if not interpreter then fail("it takes Lua 5.4 or LuaJIT, and this is %s", _VERSION) end

local platforms = list_platforms()
if #platforms == 0 then return unavailable(("there is no bundle for %s on %s"):format(jit.os, jit.arch)) end

local function folders()
  -- Android finds an app's library by its name alone: extracted, in the APK, or in a split one.
  if android then return { "" } end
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

local function library_name(platform, module)
  if android then return ("libglnn-%s-%s.so"):format(module, interpreter) end
  return ("glnn-%s-%s-%s.%s"):format(module, platform, interpreter, windows and "dll" or "so")
end

local function open(folder, platform, module, symbol)
  local name = library_name(platform, module)
  local path = windows and jit and load_by_wide_path(folder .. name) and name or folder .. name
  local opener, problem = package.loadlib(path, symbol)
  return opener, problem and (windows and path .. ": " or "") .. problem:gsub("%s+$", "")
end

local function find_core()
  local problems = {}
  for _, folder in ipairs(folders()) do
    for _, platform in ipairs(platforms) do
      local preload, problem = open(folder, platform, "core", "glnn_open_bundle")
      if preload then return preload, folder, platform end
      problems[#problems + 1] = problem
    end
  end
  local archive = ("glnn-%s-%s-%s.zip"):format(VERSION, platforms[1], interpreter)
  local remedy = android and "give the app the jniLibs of " .. archive or "unpack " .. archive
  local name = jit and "LuaJIT" or _VERSION
  fail("the bundle here is not one for %s on this system; %s\n\t%s", name, remedy, table.concat(problems, "\n\t"))
end

local preload, folder, platform = find_core()
preload(_G)

-- The working folder may change before the rest load. Only Lua 5.4 on Windows cannot take every path back as UTF-8.
if not android then
  local absolute = require("glnn.core").store.real_path(folder) .. "/"
  if jit or not windows or not absolute:find "[\128-\255]" then folder = absolute end
end

for module in MODULES:gmatch "%S+" do
  package.preload["glnn." .. module] = function()
    local opener, problem = open(folder, platform, module, "luaopen_glnn_" .. module)
    return (opener or fail("this needs a file of the bundle that does not load: %s", problem))()
  end
end

package.loaded.glnn = nil
return require "glnn"
