local files = require "glnn.base.files"
local shell = require "spec.support.shell"

describe("glnn.love.path #love", function()
  local root, save

  local function run(command)
    local output, status = shell(("cd '%s' && %s"):format(root, command))
    assert.equal(0, status, output)
    return output
  end

  -- Every version's files have the same time.
  local function release(contents, options)
    run "rm -rf game.love game/model && mkdir game/model"
    for name, bytes in pairs(contents) do
      files.write(root .. "/game/model/" .. name, bytes:rep(100))
    end
    run(("cd game && touch -t 202001010000 model/* && zip -qr %s ../game.love ."):format(options))
  end

  local function path_of(names) return run("XDG_DATA_HOME=$PWD love game.love " .. names):match "([^\n]*)\n$" end

  local function test(name, body)
    it(name, function()
      if not os.getenv "GLNN_LOVE_ARCHIVE" then return pending "needs LÖVE: make test-love" end
      root = shell("mktemp -d"):match "%S+"
      save = root .. "/love/paths"
      finally(function() shell(("rm -r '%s'"):format(root)) end)
      shell(("cp -R spec/love/paths '%s/game' && mkdir -p '%s'"):format(root, save))
      body()
    end)
  end

  test("copies nothing that is stored", function()
    release({ ["a.gguf"] = "a", b = "b" }, "-n .gguf")
    assert.equal(root .. "/game.love!/model/a.gguf", path_of "model/a.gguf")
    release({ a = "a", b = "b" }, "-0")
    assert.equal(root .. "/game.love!/model", path_of "model/")
    assert.equal("", run "ls love/paths")
  end)

  test("gives after an update what a new player gets", function()
    release({ a = "1", gone = "1" }, "")
    local stamp = files.stamp(path_of "model" .. "/a")
    assert.equal(stamp, files.stamp(path_of "model/a"))
    release({ a = "2" }, "")
    local folder = path_of "model"
    assert.equal(("2"):rep(100), files.read(folder .. "/a"))
    assert.equal("a\n", run("ls " .. folder))
  end)

  test("gives what LÖVE reads, wherever that is mounted or overridden", function()
    release({ a = "1", b = "1" }, "-0")
    run "cd love/paths && mkdir model mod && echo saved >model/a && echo mod >mod/c && zip -qj0 mod.zip mod/c"
    local folder = path_of "model"
    assert.equal("saved\n", files.read(folder .. "/a"))
    assert.equal(("1"):rep(100), files.read(folder .. "/b"))
    assert.equal(save .. "/mod", path_of "mod=mods/first mods/first")
    assert.equal(save .. "/mod.zip!/c", path_of "mod.zip=mods mods/c")
    assert.equal("mod\n", files.read(path_of "mod.zip=mods mods" .. "/c"))
  end)
end)
