local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local scratch = require "spec.support.scratch"(after_each)
local shell = require "spec.support.shell"
local store = require("glnn.core").store

local FIXTURES = "spec/files/fixtures/"

local function run(command, ...)
  local output, status = shell(command:format(...))
  assert.equal(0, status, output)
  return output
end

describe("a path into an archive", function()
  local plain = files.read(FIXTURES .. "plain.zip")
  local comment_at = plain:match ".*()PK\5\6" + 19

  for kind, bytes in pairs {
    ["a plain one"] = plain,
    ["a fused game"] = "an executable" .. plain,
    ["a signed game"] = "an executable" .. plain .. "its signature",
    ["one whose offsets count what is before it"] = files.read(FIXTURES .. "counted.zip"),
    ["one whose comment holds an end record's signature"] = plain:sub(1, comment_at) .. "\30\0PK\5\6" .. ("x"):rep(26),
    ["Zip64"] = files.read(FIXTURES .. "wide.zip"),
  } do
    it("names the files and folders of " .. kind, function()
      local root = scratch { ["real!/game"] = bytes } .. "/real!/game!"
      assert.equal("0123456789", files.read(root .. "/assets/a.txt"))
      assert.equal("234", files.read(root .. "//bare/../assets/./a.txt", 2, 3))
      assert.equal("", files.read(root .. "/assets/empty"))
      assert.equal("accent", files.read(root .. "/wow!/é.txt"))
      assert.equal("nested", files.read(root .. "/inner.zip!/b.txt"))
      assert.equal(10, files.size(root .. "/assets/a.txt"))
      for _, folder in ipairs { "", "/", "/assets", "/assets/", "/bare", "/inner.zip!" } do
        assert.is_true(files.is_folder(root .. folder), folder)
      end
      assert.is_nil(files.size(root .. "/assets"))
      assert.is_nil(files.size(root .. "/../game"))
    end)
  end

  it("has a real path, and keeps a model inside its folder", function()
    local path = FIXTURES .. "plain.zip"
    assert.equal(store.real_path(path) .. "!/assets", store.real_path(path .. "!/assets"))
    assert.equal("0123456789", files.read(files.inside(path .. "!/assets/", "a.txt")))
    expect.error(function() files.inside(path .. "!/assets", "../deflated") end, "outside the model's folder")
  end)

  it("says why it cannot be read", function()
    local root = scratch { whole = plain, cut = plain:sub(1, 100) }
    expect.error(function() files.read(root .. "/whole!/deflated") end, "compressed or encrypted")
    expect.error(function() files.read(root .. "/whole!/missing") end, "cannot read")
    expect.error(function() files.read(root .. "/whole!/assets") end, "it is a directory")
    expect.error(function() files.read(root .. "/whole!/assets/a.txt", 5, 6) end, "truncated, with 10 of 11 bytes")
    expect.error(function() files.read(root .. "/cut!/assets/a.txt") end, "that archive is truncated")
  end)

  it("is refused if a stored file's size is damaged", function()
    local size_at = plain:match ".*()assets/a%.txt" - 22
    local root = scratch { game = plain:sub(1, size_at - 1) .. "\11" .. plain:sub(size_at + 1) }
    expect.error(function() files.read(root .. "/game!/assets/a.txt") end, "damaged")
  end)

  it("follows an archive that is replaced, and survives any damaged byte", function()
    local wide, path = files.read(FIXTURES .. "wide.zip"), scratch { game = plain } .. "/game"
    local opened = { path = path .. "!/assets/a.txt" }
    opened.stamp = files.stamp(opened.path)
    for position = 1, #wide do
      store.replace_file(path, wide:sub(1, position - 1) .. "\255" .. wide:sub(position + 1), false)
      local succeeded, problem = pcall(files.read, opened.path)
      assert.is_true(succeeded or problem:find "glnn: " ~= nil, problem)
    end
    expect.error(function() files.read_unchanged(opened, 0, 1) end, "has changed since it was opened")
  end)

  it("serves a language model and a sound", function()
    if select(2, shell "command -v zip") ~= 0 then return pending "needs the zip program" end
    local sound, llama = glnn.tensor { { 0, 0.5, -0.25 } }, "spec/fixtures/language_models/llama"
    local root = scratch { ["game.love"] = "", ["a.wav"] = glnn.audio.encode(sound, 8000) }
    run("zip -q0r - %s | cat >%s/game.love", llama, root)
    local function text_of(path) return (glnn.text.load(path):generate("a", { max_tokens = 4, temperature = 0 })) end
    assert.equal(text_of(llama), text_of(root .. "/game.love!/" .. llama))
    run("cd %s && rm game.love && zip -q0 game.love a.wav", root)
    assert.same(sound:tolist(), glnn.audio.load(root .. "/game.love!/a.wav"):tolist())
  end)
end)
