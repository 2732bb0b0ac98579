-- Runs inside LÖVE: SoundData, to samples and back.
local glnn = require "glnn"
local support = require "support"

local refuses, same = support.refuses, support.same

local sound = love.sound.newSoundData(3, 8000, 16, 2)
local samples = glnn.tensor { { 0.5, -1, 0.25 }, { 0, 0.125, -0.75 } }
for index, sample in ipairs { 16384, 0, -32768, 4096, 8192, -24576 } do
  require("ffi").cast("int16_t *", sound:getFFIPointer())[index - 1] = sample
end
local heard, rate = glnn.love.to_samples(sound)
same("a SoundData", samples, heard)
assert(rate == 8000 and glnn.love.to_sound(samples, 8000):getString() == sound:getString())
assert(glnn.love.to_sound(glnn.tensor { 7 }, 8000):getSample(0) == 1)
assert(glnn.love.to_sound(glnn.zeros { 1, 0 }, 8000):getSample(0) == 0)
same("8-bit silence", glnn.zeros { 1, 4 }, (glnn.love.to_samples(love.sound.newSoundData(4, 8000, 8, 1))))
refuses("expected a SoundData", glnn.love.to_samples, love.image.newImageData(1, 1))
refuses("expected a picture or a texture", glnn.image.to_tensor, sound)
