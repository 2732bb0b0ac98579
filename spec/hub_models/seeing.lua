-- glnn's side of seeing.py.
local glnn = require "glnn"
local list = require "glnn.base.list"

local function converse(llm, case)
  local chat = llm:chat()
  local replies = list.map(case.turns, function(turn)
    local text, details = chat:ask(turn.text, {
      pictures = list.map(turn.pictures or {}, function(name) return "examples/photos/" .. name end),
      tiles = case.tiles,
      max_tokens = case.max_tokens,
      repeat_penalty = case.repeat_penalty,
      temperature = 0,
    })
    return { ids = details.ids, text = text }
  end)
  chat:close()
  return replies
end

return { see = { open = glnn.text.load, run = converse } }
