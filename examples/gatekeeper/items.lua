-- What the player can carry. Each is drawn within 50 of the origin.
local paint = require "paint"

local items = {}

function items.coin()
  paint.oval(0xB9821E, 0, 0, 36)
  paint.oval(0xF2C14E, 0, 0, 32)
  paint.oval(0xD9A02E, 0, 0, 25)
  paint.oval(0xF2C14E, 0, 0, 23)
  paint.box(0xB9821E, -3, -14, 7, 28)
  paint.stroke(0xB9821E, 5, -9, -7, 1, -13)
end

function items.apple()
  paint.stroke(0x5B3A1E, 5, 0, -18, 4, -40)
  paint.shape(0x5FA043, 5, -30, 14, -42, 30, -42, 21, -30)
  paint.oval(0xD2382F, -12, 6, 25, 31)
  paint.oval(0xD2382F, 12, 6, 25, 31)
  paint.oval(0xF08A78, -20, -6, 5, 9)
end

function items.fish()
  paint.shape(0x4A86A8, 20, 0, 46, -20, 46, 20)
  paint.shape(0x4A86A8, -14, -16, 4, -30, 12, -12)
  paint.oval(0x6FB1D2, -8, 0, 38, 20)
  paint.oval(0xFFFFFF, -29, -5, 5)
  paint.oval(0x1E1A26, -30, -5, 3)
  paint.stroke(0x4A86A8, 2, -19, -13, -15, 0, -19, 13)
end

function items.candle()
  paint.box(0xE8D5A6, -11, -14, 22, 52, 3)
  paint.box(0x8A6A3A, -26, 36, 52, 8, 4)
  paint.stroke(0x1E1A26, 2, 0, -14, 0, -22)
  paint.shape(0xF59A2E, -8, -30, 0, -48, 8, -30)
  paint.oval(0xF59A2E, 0, -28, 8)
  paint.oval(0xFFE9A0, 0, -27, 4, 6)
end

---An item on a white card, to hold up.
function items.picture(item)
  return paint.canvas(256, 256, function()
    love.graphics.clear(1, 1, 1)
    paint.at(128, 128, 2.2, items[item])
  end)
end

return items
