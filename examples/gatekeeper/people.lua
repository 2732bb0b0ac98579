-- How the people look, how their lips move, and their speech bubbles. Each is drawn with their feet at the origin.
local paint = require "paint"

local graphics = love.graphics

local people = {}

local FEET, INK = 445, 0x2A2230
local NAME_FONT, SPEECH_FONT = graphics.newFont(14), graphics.newFont(17)

---The half width and half height of a mouth, and the phonemes that give it.
local MOUTHS = {
  { 8, 8, "aɑæʌɐ" },
  { 9, 5, "eɛəɚɜ" },
  { 11, 3, "iɪᵻjsz" },
  { 5, 6, "oɔɒuʊwɹ" },
  { 8, 1, "mbpfv" },
}
local SHUT, AJAR = { 7, 1 }, { 7, 3 }

local function mouth_for(phoneme)
  if not phoneme then return SHUT end
  for _, mouth in ipairs(MOUTHS) do
    if mouth[3]:find(phoneme, 1, true) then return mouth end
  end
  return AJAR
end

local function draw_borin()
  paint.oval(0x4F7A4A, 0, -62, 48, 56)
  paint.box(0xE4D3AE, -26, -84, 52, 68, 12)
  paint.oval(0xE8B48C, 0, -135, 31)
  paint.oval(0xA85A2E, 0, -112, 28, 21)
  paint.oval(0xE8B48C, 0, -119, 13, 10)
  paint.oval(0x6E4A32, 0, -158, 44, 8)
  paint.box(0x6E4A32, -22, -184, 44, 28, 10)
end

local function draw_pip()
  paint.shape(0xD9A441, -32, -14, -19, -106, 19, -106, 32, -14)
  paint.oval(0x5B3A1E, 0, -143, 35, 31)
  paint.oval(0xF2C6A0, 0, -133, 31)
  paint.shape(0x5B3A1E, -30, -152, -8, -172, 22, -168, 31, -150)
  paint.box(0x4A86A8, -24, -107, 48, 12, 6)
  paint.box(0x4A86A8, 7, -100, 12, 36, 4)
end

local function draw_mara()
  paint.stroke(0x6E4A32, 5, 48, 0, 48, -200)
  paint.shape(0xC9CEDB, 40, -198, 48, -228, 56, -198)
  paint.shape(0x9E3B3B, -38, -14, -24, -108, 24, -108, 38, -14)
  paint.stroke(0x9E3B3B, 14, 20, -98, 44, -76)
  paint.box(0xA9B0C2, -23, -108, 46, 48, 12)
  paint.box(INK, -30, -58, 60, 8)
  paint.oval(0xC98E66, 48, -75, 8)
  paint.oval(0xC98E66, 0, -135, 29)
  paint.colour(0xA9B0C2)
  graphics.arc("fill", 0, -148, 31, math.pi, 2 * math.pi, 20)
  paint.box(0x858CA1, -36, -152, 72, 6, 3)
end

local FIGURES = {
  Borin = { x = 250, scale = 1, draw = draw_borin, mouth = { 7, 1 } },
  Pip = { x = 450, scale = 0.72, draw = draw_pip, mouth = { 7, 1 } },
  Mara = { x = 640, scale = 1.05, draw = draw_mara, mouth = { 7, 1 } },
}

local function draw_figure(figure, phoneme)
  local time = love.timer.getTime() + figure.x / 70
  paint.box(INK, -22, -18, 18, 18, 4)
  paint.box(INK, 4, -18, 18, 18, 4)
  graphics.translate(0, 1.2 * math.sin(1.7 * time))
  figure.draw()
  local eye_height = time % 4 < 0.12 and 0.6 or 3.5
  paint.oval(INK, -11, -138, 3, eye_height)
  paint.oval(INK, 11, -138, 3, eye_height)
  local wanted, ease = mouth_for(phoneme), math.min(30 * love.timer.getDelta(), 1)
  for axis = 1, 2 do
    figure.mouth[axis] = figure.mouth[axis] + ease * (wanted[axis] - figure.mouth[axis])
  end
  paint.oval(0x5E2028, 0, -119, figure.mouth[1], figure.mouth[2])
end

local function draw_bubble(figure, words)
  local width, lines = SPEECH_FONT:getWrap(words, 300)
  local height, tip = #lines * SPEECH_FONT:getHeight(), FEET - 195 * figure.scale
  local left, top = figure.x - width / 2, tip - 28 - height
  paint.box(0xFBF3E0, left - 16, top - 12, width + 32, height + 24, 12)
  paint.shape(0xFBF3E0, figure.x - 9, tip - 17, figure.x + 9, tip - 17, figure.x, tip)
  paint.text(INK, SPEECH_FONT, words, math.floor(left), math.floor(top), 300)
end

local function bubble_words(view)
  local said = view.answer.speech:said()
  if said == "" and view.is_answering then return ("."):rep(1 + math.floor(3 * love.timer.getTime()) % 3) end
  return view.answer.status == "cancelled" and said ~= "" and said .. " —" or said
end

function people.draw(facing, view)
  for name, figure in pairs(FIGURES) do
    paint.colour(name == facing and 0xFFD98A or 0x000000, 0.3)
    graphics.ellipse("fill", figure.x, FEET, 56 * figure.scale, 9, 40)
    paint.at(figure.x, FEET, figure.scale, draw_figure, figure, name == view.speaker and view.answer.speech:phoneme())
    paint.text(name == facing and 0xFFD98A or 0xC9C4D6, NAME_FONT, name, figure.x - 50, FEET + 12, 100, "center")
  end
  local words = view.answer and bubble_words(view) or ""
  if words ~= "" then draw_bubble(FIGURES[view.speaker], words) end
end

function people.name_at(x, y)
  for name, figure in pairs(FIGURES) do
    if math.abs(x - figure.x) < 60 and y > FEET - 190 * figure.scale and y < FEET + 30 then return name end
  end
end

return people
