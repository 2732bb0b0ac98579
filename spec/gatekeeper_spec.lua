-- Plays examples/gatekeeper through, on tiny random models. spec/love/gatekeeper has the player.
local files = require "glnn.base.files"
local packing = require "glnn.packing"
local shell = require "spec.support.shell"

local MODELS = {
  ears = "spec/speech/fixtures/whisper",
  memory = "spec/fixtures/embedders/bert",
  eyes = "spec/fixtures/language_models/smolvlm",
}

describe("the gatekeeper #love", function()
  it("is played, crashes, and goes on from its saved game", function()
    if not os.getenv "GLNN_LOVE_ARCHIVE" then return pending "needs LÖVE and an X server: make test-love" end
    local root = shell("mktemp -d"):match "%S+"
    finally(function() shell(("rm -r '%s'"):format(root)) end)
    local function run(command)
      local output, status = shell(("checkout=$PWD && cd '%s' && %s"):format(root, command))
      assert.equal(0, status, output)
      return output
    end
    run 'mkdir -p game/models && cp "$checkout"/examples/gatekeeper/*.lua game && mv game/main.lua game/game.lua'
    run 'cp "$checkout/spec/love/gatekeeper/main.lua" game'
    run 'cp "$checkout/spec/speech/fixtures/packed_voice_1.glnn" game/models/voice.glnn'
    run 'cp -R "$checkout/spec/fixtures/language_models/tiny_chat" mind && sed -i s/512/4096/ mind/config.json'
    packing.pack(root .. "/mind", root .. "/game/models/mind.gguf", "stored")
    for name, folder in pairs(MODELS) do
      packing.pack(folder, ("%s/game/models/%s.gguf"):format(root, name), "stored")
    end
    local function play(scene)
      return run(("SCENE=%s XDG_DATA_HOME=$PWD ALSOFT_DRIVERS=null timeout 300 love game.love"):format(scene))
    end

    run "cd game && zip -qr0 ../game.love . -x models/eyes.gguf"
    assert.equal("passed\n", play "first")
    run "cd game && zip -qr0 ../game.love ."
    assert.equal("passed\n", play "second")
    assert.equal("saved.json\n", run "ls love/gatekeeper")

    local saved = root .. "/love/gatekeeper/saved.json"
    local whole = files.read(saved)
    local unusable = {
      { '{ "version": 2 }', "newer version" },
      { whole:sub(1, 100), "damaged" },
      { whole:gsub('"Mara"', '"Nobody"'), "damaged" },
      { whole:gsub('"satchel"', '"bag"'), "damaged" },
    }
    for number, case in ipairs(unusable) do
      files.write(saved, case[1])
      assert.matches(case[2] .. ".*passed\n$", play "refused")
      assert.equal(case[1], files.read(("%s/love/gatekeeper/saved-%d.json"):format(root, number)))
    end
  end)
end)
