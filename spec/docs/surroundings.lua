-- The variables that each page's snippets take from the program around them.
local glnn = require "glnn"

local function texture(side) return glnn.default_context():texture { width = side, height = side, format = "rgba8" } end

local function ignore() end

-- The lowest id that a mask allows.
local function first_allowed(mask)
  local place = mask:find "[^%z]"
  local id, byte = 8 * (place - 1), mask:byte(place)
  while byte % 2 == 0 do
    id, byte = id + 1, byte / 2
  end
  return id
end

return {
  ["docs/audio.md"] = function() return { recording = (glnn.arange(4000) / 9):sin() } end,
  ["docs/images.md"] = function()
    return { camera_texture = texture(12), mask_texture = texture(8), frame = texture(12), screen = texture(8) }
  end,
  ["docs/love.md"] = function()
    return { screen = rawget(_G, "love").graphics.newCanvas(16, 16), react = ignore, recompute_embeddings = ignore }
  end,
  ["docs/platforms.md"] = function() return { package = { path = "" }, arg = { [0] = "game/main.lua" } } end,
  ["docs/seeing.md"] = function() return { canvas = texture(12) } end,
  ["docs/text.md"] = function() return { love = { graphics = { print = ignore } } } end,
  ["docs/tokenizers.md"] = function()
    return { typed = "A sword, please.", pick_among = first_allowed, tokens_left = 200, io = { write = ignore } }
  end,
  ["docs/vision.md"] = function() return { canvas = texture(12) } end,
}
