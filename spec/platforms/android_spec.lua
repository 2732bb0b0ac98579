-- An app's folders, laid out under a scratch one as Android lays them out on a volume.
local core = require "glnn.core"
local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local scratch = require "spec.support.scratch"(after_each)

describe("an Android app", function()
  local android_app = core.android_app
  after_each(function() core.android_app = android_app end)

  local function loaded_from(path)
    function core.android_app() return path, 10 end
  end

  for layout, library in pairs {
    ["its APK"] = "org.my_game2-1/base.apk!/lib/arm64-v8a/libglnn.so",
    ["its APK, on Android 6"] = "org.my_game2-1/base.apk",
    ["a split APK"] = "~~a-B==/org.my_game2-c-d_E==/split_config.arm64_v8a.apk!/lib/arm64-v8a/libglnn.so",
    ["the installer's folder"] = "~~a-B==/org.my_game2-c-d_E==/lib/arm64/libhost.so",
  } do
    it("finds its assets and its cache with a library in " .. layout, function()
      if files.windows then return pending "Windows has its own folder" end
      if core.store.variable "GLNN_CACHE" then return pending "GLNN_CACHE overrides the folder" end
      local volume = scratch { ["user/a"] = "" }
      local data = { volume .. "/user/10", volume .. "/user/10/org.my_game2" }
      finally(function() return core.store.remove_file(data[2]) and core.store.remove_file(data[1]) end)
      loaded_from(volume .. "/app/" .. library)
      assert.equal(
        ("%s/app/%s/base.apk!/assets/a/b"):format(volume, library:match "^.*2%-[^/]*"),
        glnn.asset_path "a/b"
      )

      assert.is_nil((glnn.cache_folder() or ""):find(volume, 1, true))
      assert(core.store.make_folder(data[1]) and core.store.make_folder(data[2]))
      assert.equal(data[2] .. "/cache/glnn", glnn.cache_folder())
    end)
  end

  it("reads an asset where it lies, by name or through LÖVE", function()
    local volume = scratch { ["app/a"] = "" }
    local folder = volume .. "/app/org.game-1"
    assert(core.store.make_folder(folder))
    files.write(folder .. "/base.apk", files.read "spec/files/fixtures/plain.zip")
    finally(function()
      package.loaded["love.filesystem"] = nil
      return core.store.remove_file(folder .. "/base.apk") and core.store.remove_file(folder)
    end)
    loaded_from(folder .. "/base.apk!/lib/x86_64/libglnn.so")
    assert.equal("0123456789", files.read(glnn.asset_path "a.txt"))

    package.loaded["love.filesystem"] = {
      getInfo = function(_, kind) return kind ~= "directory" and { size = 10 } or nil end,
      getDirectoryItems = function() return {} end,
      getRealDirectory = function() return "ASET.AASSET" end,
    }
    assert.equal(glnn.asset_path "a.txt", glnn.love.path "a.txt")
  end)

  it("has no assets where the library's path does not tell of one", function()
    expect.error(function() glnn.asset_path "a" end, "not an installed app")
    loaded_from "libglnn.so" -- all that Android 5 tells
    expect.error(function() glnn.asset_path "a" end, "not an installed app")
  end)

  it("is told that it has no espeak-ng", function()
    loaded_from "libglnn.so"
    expect.error(function() glnn.speech.phonemize "a" end, "on Android", "option phonemize")
  end)
end)
