-- Each page runs in a folder of its own, which has a stand-in for every file that the page names.
local files = require "glnn.base.files"
local lfs = require "lfs"
local list = require "glnn.base.list"
local run_page = require "spec.docs.page"
local shell = require "spec.support.shell"
local stand_ins = require "spec.docs.stand_ins"
local store = require("glnn.core").store

local root = lfs.currentdir()

local NEED_LOVE = { "README.md", "docs/love.md", "docs/audio.md" }

local GAME = [[
function love.run()
  local succeeded, problem = xpcall(require "spec.docs.page", debug.traceback, %q, love.filesystem.read "page.md")
  print(succeeded and "passed" or problem)
  return function() return 0 end
end]]

local function run_in_love(path, text)
  files.write("page.md", text)
  files.write("main.lua", GAME:format(path))
  assert.matches("passed\n$", (shell "ALSOFT_DRIVERS=null love ."))
end

-- Makes a stand-in the only revision of a repository in the hub's cache.
local function cache(repository, write)
  local commit = ("a"):rep(40)
  shell(("mkdir -p '%s/refs' '%s/snapshots'"):format(repository, repository))
  files.write(repository .. "/refs/main", commit)
  write(repository .. "/snapshots/" .. commit)
end

describe("every snippet runs, and prints what is shown:", function()
  local folder
  local variable = store.variable
  before_each(function()
    folder = shell("mktemp -d"):gsub("\n", "")
    local offline = { HF_HUB_OFFLINE = "1", HF_HUB_CACHE = folder .. "/hub" }
    store.variable = function(name) return offline[name] or variable(name) end
  end)
  after_each(function()
    store.variable = variable
    lfs.chdir(root)
    shell(("rm -r '%s'"):format(folder))
  end)

  for path in shell("grep -l '^ *```lua' README.md docs/*.md examples/README.md"):gmatch "%S+" do
    local needs_love = list.find(NEED_LOVE, path)
    it(path .. (needs_love and " #love" or ""), function()
      if needs_love and not os.getenv "GLNN_LOVE_ARCHIVE" then return pending "needs LÖVE: make test-love" end
      local text = files.read(path)
      for name, write in pairs(stand_ins) do
        if text:find('"' .. name, 1, true) then write(folder .. "/" .. name) end
      end
      for owner, name in text:gmatch '"hf:([%w-]+)/([%w.-]+)"' do
        if stand_ins[name] then cache(("%s/hub/models--%s--%s"):format(folder, owner, name), stand_ins[name]) end
      end
      if needs_love and not lfs.attributes(folder .. "/spec") then stand_ins.spec(folder .. "/spec") end
      lfs.chdir(folder)
      local run = needs_love and run_in_love or run_page
      run(path, text)
    end)
  end
end)
