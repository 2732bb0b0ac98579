local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local store = require("glnn.core").store

describe("phonemize on Windows", function()
  it("raises without espeak-ng, and leaves no file", function()
    if not files.windows then return pending "spec/speech has this for other systems" end
    if io.popen("espeak-ng --version 2>&1"):read("*a"):find "eSpeak NG" then return pending "espeak-ng is installed" end
    expect.error(function() glnn.speech.phonemize "hello" end, "install it, or give the voice")
    for _, file in ipairs(store.list_files(store.variable "TEMP")) do
      assert.is_nil(file.name:find "^glnn%-.*%.txt$")
    end
  end)
end)
