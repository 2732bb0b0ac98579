-- Shapes in a colour that is written as 0xRRGGBB.
local graphics = love.graphics

local paint = {}

function paint.colour(rgb, alpha)
  graphics.setColor(
    love.math.colorFromBytes(math.floor(rgb / 65536), math.floor(rgb / 256) % 256, rgb % 256, 255 * (alpha or 1))
  )
end

function paint.box(rgb, x, y, width, height, radius)
  paint.colour(rgb)
  graphics.rectangle("fill", x, y, width, height, radius)
end

function paint.oval(rgb, x, y, x_radius, y_radius)
  paint.colour(rgb)
  graphics.ellipse("fill", x, y, x_radius, y_radius or x_radius, 40)
end

function paint.shape(rgb, ...)
  paint.colour(rgb)
  graphics.polygon("fill", ...)
end

function paint.stroke(rgb, width, ...)
  paint.colour(rgb)
  graphics.setLineWidth(width)
  graphics.line(...)
end

function paint.text(rgb, font, text, x, y, width, alignment)
  paint.colour(rgb)
  graphics.printf(text, font, x, y, width, alignment)
end

---Calls a function that draws around the origin, so that it does so at another place and size.
function paint.at(x, y, scale, draw, ...)
  graphics.push()
  graphics.translate(x, y)
  graphics.scale(scale)
  draw(...)
  graphics.pop()
end

---Draws once, on a new canvas. It draws at twice the size first, so that edges are smooth.
function paint.canvas(width, height, draw)
  local large, canvas = graphics.newCanvas(2 * width, 2 * height), graphics.newCanvas(width, height)
  graphics.push "all"
  graphics.origin()
  graphics.setCanvas(large)
  paint.at(0, 0, 2, draw)
  graphics.setCanvas(canvas)
  graphics.setColor(1, 1, 1)
  graphics.draw(large, 0, 0, 0, 0.5)
  graphics.pop()
  large:release()
  return canvas
end

return paint
