-- The player's side of the screen: their words, their satchel and their journal.
local items = require "items"
local paint = require "paint"

local graphics = love.graphics

local panel = {}

local TOP, SATCHEL_X, SLOT, SLOTS = 480, 724, 76, 3
local BRIGHT, DIM, GOLD = 0xFBF3E0, 0x9A94AD, 0xFFD98A
local SMALL, LARGE, TITLE = graphics.newFont(13), graphics.newFont(17), graphics.newFont(40)

local function draw_journal(journal)
  for index, line in ipairs(journal) do
    paint.text(index == #journal and GOLD or DIM, SMALL, line, 20, 19 * index - 3, 500)
  end
end

local function draw_satchel(satchel)
  for slot = 1, SLOTS do
    local x = SATCHEL_X + (slot - 1) * SLOT
    paint.box(0x322B44, x, TOP + 16, SLOT - 8, SLOT - 8, 8)
    if satchel[slot] then paint.at(x + SLOT / 2 - 4, TOP + 12 + SLOT / 2, 0.6, items[satchel[slot]]) end
  end
  paint.text(DIM, SMALL, "Click something to show it", SATCHEL_X, TOP + 94, SLOTS * SLOT - 8, "center")
end

local function draw_shown(picture)
  local scale = 96 / math.max(picture:getDimensions())
  paint.box(BRIGHT, 842, 14, 104, 104, 6)
  paint.colour(0xFFFFFF)
  graphics.draw(picture, 894, 66, 0, scale, scale, picture:getWidth() / 2, picture:getHeight() / 2)
end

---The end of a text, as much of it as fits on a line.
local function last_line(font, text)
  local _, lines = font:getWrap(text, 660)
  return lines[#lines] or ""
end

local function hint(state, view)
  if view.problem then return view.problem end
  if state.is_gate_open then return "You are in! Stay and talk, or press F5 to begin again." end
  local advice = "Click someone, or call their name.  Esc interrupts."
  if not view.can_hear then return advice .. "  There is no microphone." end
  return advice .. (view.has_headphones and "  So does your voice (F2)." or "  F2: I wear headphones.")
end

local function draw_talk(state, view)
  local invitation = ("%s to %s"):format(view.can_hear and "Speak or type" or "Type", state.facing)
  local cursor = love.timer.getTime() % 1 < 0.5 and "|" or ""
  paint.text(GOLD, LARGE, last_line(LARGE, view.is_looking and "You hold it up ..." or view.heard), 32, TOP + 16, 680)
  paint.box(0x322B44, 20, TOP + 48, 684, 36, 8)
  if view.typed == "" then
    paint.text(DIM, LARGE, invitation, 32, TOP + 56, 680)
  else
    paint.text(BRIGHT, LARGE, last_line(LARGE, view.typed) .. cursor, 32, TOP + 56, 680)
  end
  paint.text(DIM, SMALL, hint(state, view), 32, TOP + 94, 680)
end

---@param problem? string # why the game cannot begin
function panel.draw_loading(progress, problem)
  graphics.clear(0.12, 0.1, 0.17)
  paint.text(GOLD, TITLE, "The gatekeeper", 0, 220, 960, "center")
  if problem then return paint.text(BRIGHT, LARGE, problem, 80, 290, 800, "center") end
  paint.text(DIM, LARGE, "You walk up the road to Harrow ...", 0, 290, 960, "center")
  paint.box(0x322B44, 280, 340, 400, 8, 4)
  paint.box(GOLD, 280, 340, 8 + 392 * progress, 8, 4)
end

function panel.draw(state, view)
  paint.box(0x1E1A2B, 0, TOP, 960, 120)
  draw_journal(state.journal)
  draw_satchel(state.satchel)
  draw_talk(state, view)
  if view.shown then draw_shown(view.shown) end
end

function panel.slot_at(x, y) return y > TOP and math.floor((x - SATCHEL_X) / SLOT) + 1 end

return panel
