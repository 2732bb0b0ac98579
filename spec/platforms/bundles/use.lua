-- Usage: use.lua GAME_FOLDER CHECKOUT [without-driver]
-- Uses each library of the bundle under GAME_FOLDER/lib, and runs a model unless there is to be no driver.
local game, checkout, without_driver = arg[1], arg[2], arg[3]
package.path, package.cpath = game .. "/?.lua", ""
local glnn = require "lib.glnn"
assert(glnn == require "glnn" and glnn.version:find "^%d+%.%d+%.%d+$")

local tokenizer = glnn.text.tokenizer(checkout .. "/spec/text/fixtures/byte_level.json")
assert(tokenizer:decode(tokenizer:encode "Grüße, world") == "Grüße, world")

local files, formats = require "glnn.base.files", require "glnn.formats"
for _, name in ipairs { "progressive.jpg", "interlaced.png" } do
  assert(#formats.decode_image(files.read(checkout .. "/spec/formats/fixtures/" .. name)).shape == 3)
end

if without_driver then
  local available, reason = glnn.available()
  assert(not available and #glnn.devices() == 0)
  local made, problem = pcall(glnn.tensor, { 1 })
  assert(not made and problem:find(reason, 1, true), problem)
  return print(reason)
end

local case = checkout .. "/spec/fixtures/onnx/conv_grouped_dilated/"
local model, expected = glnn.load(case .. "model.onnx"), glnn.npy.load(case .. "output_0.npy")
local difference = (model(glnn.npy.load(case .. "input_0.npy")) - expected):abs():amax():item()
assert(difference < 1e-4, difference)
print(("a model is right on %s"):format(model.context:info().renderer))
