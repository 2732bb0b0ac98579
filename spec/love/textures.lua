-- Runs inside LÖVE: Images, Canvases and Data in and out, compared with what LÖVE itself reads back.
local glnn = require "glnn"
local support = require "support"

local graphics, as_picture, refuses, same = love.graphics, support.as_picture, support.refuses, support.same
local shown = support.shown
local WIDTH, HEIGHT, BYTES = 13, 7, { dtype = "uint8", channels = "rgba", layout = "hwc" }

local pixels = love.image.newImageData(WIDTH, HEIGHT)
pixels:mapPixel(function(x, y) return (x + WIDTH * y) / 255, (255 - x * 9 - y * y) / 255, (90 + x * y) / 255, 1 end)
local source, picture = graphics.newImage(pixels), as_picture(pixels)
-- A driver's own conversions to and from sRGB are approximate.
local rounding = graphics.isGammaCorrect() and 1 or 0

same("Data", picture, glnn.frombytes(pixels, picture.shape, "uint8"))
assert(glnn.loadbytes(love.filesystem.newFileData("upscaler.glnn")).inputs[1].name == "image")
same("an Image", picture, (glnn.image.to_tensor(source, BYTES)))
same("a new Canvas", picture, shown(glnn.love.to_canvas(picture)), rounding)

for _, settings in ipairs { {}, { msaa = 4 }, { format = "rgba16f" }, { format = "srgba8" }, { mipmaps = "auto" } } do
  local canvas, label = graphics.newCanvas(WIDTH, HEIGHT, settings), "a Canvas with " .. tostring(next(settings))
  glnn.image.to_texture(picture, canvas)
  same(label, picture, (glnn.image.to_tensor(canvas, BYTES)), 1)
  if settings.format ~= "srgba8" then same(label .. ", drawn,", picture, shown(canvas), 1) end
end

local target = graphics.newImage(love.image.newImageData(WIDTH, HEIGHT))
if graphics.isGammaCorrect() then
  refuses("use a Canvas", glnn.image.to_texture, picture, target)
else
  glnn.image.to_texture(picture, target)
  same("a written Image", picture, shown(target))
end

-- A canvas is read with the draws that LÖVE is still holding back, and the game's state is left alone.
local canvas = graphics.newCanvas(WIDTH, HEIGHT)
graphics.push("all")
graphics.setCanvas(canvas)
graphics.draw(source)
graphics.setColor(1, 0, 0)
graphics.translate(2, 1)
same("an active Canvas", picture, (glnn.image.to_tensor(canvas, BYTES)), rounding)
graphics.rectangle("fill", 0, 0, 1, 1)
graphics.pop()
same("a later draw", glnn.tensor { 255, 0, 0, 255 }, shown(canvas)[2][3])

-- LÖVE's objects go wherever glnn's do.
same("an ImageData", picture, (glnn.image.to_tensor(pixels, BYTES)))
same("an Image for glnn.image", picture, (glnn.image.to_tensor(source, BYTES)))
local drawn = love.image.newImageData(WIDTH, HEIGHT)
glnn.image.to_texture(picture, drawn)
same("a written ImageData", picture, as_picture(drawn))
same("Data for write", picture, glnn.zeros_like(picture):write(pixels))
local grey = love.image.newImageData(2, 1, "r8", "\0\200")
same(
  "a grey ImageData",
  glnn.tensor { { { 0, 0, 0, 255 }, { 200, 200, 200, 255 } } },
  (glnn.image.to_tensor(grey, BYTES))
)

local negative = glnn.compile(function(x) return 1 - x end, { { 1, 3, HEIGHT, WIDTH } })
local function is_negative(label, actual) same(label, 255 - picture:slice(3, 1, 3), actual:slice(3, 1, 3), rounding) end
local runner = negative:runner()
runner:bind(1, source)
runner:bind(2, canvas)
runner:execute()
is_negative("a runner between textures", shown(canvas))
runner:bind(1, pixels)
runner:bind(2, drawn)
runner:execute()
is_negative("a runner between ImageData", as_picture(drawn))

local function open_negative()
  return glnn.compile(function(x) return 1 - x end, { { 1, -1, -1, 3 } })
end
for _, settings in ipairs { {}, { msaa = 4 } } do
  local screen = graphics.newCanvas(WIDTH, HEIGHT, settings)
  local effect = glnn.love.effect(open_negative, source, screen)
  screen:renderTo(graphics.clear)
  repeat
  until effect:step(0.001)
  is_negative("a stepped effect with open sizes", shown(screen))
  screen:release()
  refuses("the Canvas has been released", effect.execute, effect)
  effect:close()
  refuses("the effect is closed", effect.execute, effect)
end

local function brightest()
  return glnn.compile(function(x) return (x:amax() * 255):round() end, { { 1, HEIGHT, WIDTH, 3 } })
end
local detector = glnn.love.effect(brightest, source)
detector:execute()
assert(detector:output():item() == 255 and detector.transform.width == WIDTH)

-- LÖVE 11 has no such Canvas on OpenGL ES.
if graphics.getCanvasFormats().rg32f then
  local data = glnn.tensor { { { 3001.25, 100000 }, { -0.1, 1e-10 } } }
  local floats = graphics.newCanvas(2, 1, { format = "rg32f" })
  glnn.image.to_texture(data, floats, { linear = false })
  local red, green = floats:newImageData():getPixel(0, 0)
  assert(red == 3001.25 and green == 100000, red .. " " .. green)
  same("an rg32f Canvas", data, (glnn.image.to_tensor(floats, { like = data, layout = "hwc", linear = false })))
end

for _ = 1, 2 do
  assert(glnn.load(glnn.love.path "upscaler.glnn").inputs[1].name == "image")
end
assert(require("glnn.base.files").size(glnn.love.path "llama" .. "/config.json") > 0)
refuses("no file or folder 'missing'", glnn.love.path, "missing")

refuses("missing.glnn", glnn.love.load, "missing.glnn")
refuses("an Image or a Canvas", glnn.love.texture, pixels)
refuses("unsupported texture type", glnn.image.to_tensor, graphics.newArrayImage { pixels })
refuses("must be readable", glnn.image.to_tensor, graphics.newCanvas(4, 4, { format = "depth16" }))
