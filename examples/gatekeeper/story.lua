-- Who waits at the gate, what they know, and what they can do. The rules are here, and not in a prompt, so no talk gets
-- round them. A small model makes conversation well enough, but a line that the plot needs is a tool's, word for word.
local story = {}

local PASSWORDS = { "silver river", "winter garden", "golden feather", "quiet thunder" }
local WARES = { apple = "an apple", fish = "a fish", candle = "a candle" }

---Whisper reads this as what was said before, and so spells the names right.
story.SETTING = "Mara, Borin and Pip were at the gate of Harrow."

story.PRONUNCIATIONS = { Borin = "bore in" }

---All that changes in a game, as plain data.
story.state = {
  password = PASSWORDS[love.math.random(#PASSWORDS)],
  satchel = { "coin", "coin", "coin" },
  journal = { "Night is falling, and the gate is shut." },
  facing = "Mara",
  last_words = "",
  is_pip_fed = false,
  is_gate_open = false,
}

---Is called after a tool has run.
function story.on_change() end

local function position_of(items, wanted)
  for position, item in ipairs(items) do
    if item == wanted then return position end
  end
end

local function note(line)
  if not position_of(story.state.journal, line) then table.insert(story.state.journal, line) end
end

local function take_from_satchel(item)
  local position = position_of(story.state.satchel, item)
  return position and table.remove(story.state.satchel, position)
end

local function is_password(words) return words:lower():gsub("%A", ""):find((story.state.password:gsub(" ", ""))) end

local function open_gate()
  if story.state.is_gate_open then return "It is open already. In you go." end
  if not is_password(story.state.last_words) then
    note "Mara wants a password. Pip may have overheard it."
    return "Nobody passes without the password. And don't go asking Pip, who hears everything."
  end
  story.state.is_gate_open = true
  note "The gate is open. Welcome to Harrow!"
  return "That is the word. Welcome to Harrow, traveller!"
end

local function sell(order)
  local is_sold = position_of(story.state.satchel, order.item) or order.item == "apple" and story.state.is_pip_fed
  if is_sold then return ("You have had my last %s, friend."):format(order.item) end
  take_from_satchel "coin" -- there is one for each ware
  table.insert(story.state.satchel, order.item)
  return ("One fine %s, for one coin. A pleasure, friend!"):format(order.item)
end

local function tell_password()
  if not story.state.is_pip_fed then
    note "Pip is too hungry to think, and dreams of something red."
    return "I did hear it, but I'm too hungry to think. Have you something red and crunchy?"
  end
  note(('The password is "%s".'):format(story.state.password))
  return ("The password is, %s. Don't say that I told you!"):format(story.state.password)
end

local function eat()
  if not take_from_satchel "apple" then return "You haven't got an apple! Borin sells them." end
  story.state.is_pip_fed = true
  return "An apple! Thank you! " .. tell_password()
end

local function tool(description, cues, act, parameters)
  local function run(arguments)
    local line = act(arguments)
    story.on_change()
    return line
  end
  return { description = description, cues = cues, parameters = parameters, run = run, is_spoken = true }
end

---A small model takes its manner from a line or two better than from any description.
local function manner(question, answer)
  return { { role = "user", content = question }, { role = "assistant", content = answer } }
end

local ASKS_TO_PASS = { "Open the gate.", "Let me in.", "May I pass?", "How do I get into town?", "The password is" }
local ASKS_TO_BUY = { "I would like to buy an apple.", "Sell me a fish.", "I will take a candle.", "An apple, please." }
local ASKS_FOR_PASSWORD = { "What is the password?", "Do you know the password?", "Tell me the secret word." }
local OFFERS_APPLE = { "Here is an apple for you.", "Take this apple." }

local ORDER = { properties = { item = { enum = { "apple", "fish", "candle" } } }, required = { "item" } }

local MARA = {
  name = "Mara",
  pitch = 0.95,
  role = "You are Mara, the stern guard at the gate of the town of Harrow. Answer in one short sentence.",
  manner = manner("Who are you?", "I am Mara, and I guard this gate. State your business."),
  knows = { "Mara shuts the gate at dusk because of the wolves.", "The inn of Harrow is called the Sleeping Fox." },
  tools = { open_gate = tool("Open the gate.", ASKS_TO_PASS, open_gate) },
}

local BORIN = {
  name = "Borin",
  pitch = 0.7,
  role = "You are Borin, a jolly pedlar outside the town of Harrow. Answer in one short sentence.",
  manner = manner("What do you sell?", "An apple, a fish and a candle, friend, at one coin each!"),
  knows = { "Borin sells apples, fish and candles.", "Pip loves apples.", "Only Mara and Pip know the password." },
  tools = { sell = tool("Sell an item.", ASKS_TO_BUY, sell, ORDER) },
}

local PIP = {
  name = "Pip",
  pitch = 1.3,
  role = "You are Pip, a cheeky child outside the town of Harrow. Answer in one short sentence.",
  manner = manner("Who are you?", "I'm Pip! I sit here all day, and I hear everything."),
  knows = { "Pip's favourite food is apples.", "Pip has a cat called Turnip.", "Mara snores on duty." },
  tools = {
    tell_password = tool("Tell the password.", ASKS_FOR_PASSWORD, tell_password),
    eat = tool("Eat an apple.", OFFERS_APPLE, eat),
  },
}

story.PEOPLE = { BORIN, PIP, MARA }

---Whether a saved game's state is one that can be played.
function story.is_state(state)
  for key, value in pairs(story.state) do
    if type(state[key]) ~= type(value) then return false end
  end
  for _, item in ipairs(state.satchel) do
    if not (item == "coin" or WARES[item]) then return false end
  end
  for _, line in ipairs(state.journal) do
    if type(line) ~= "string" then return false end
  end
  for _, person in ipairs(story.PEOPLE) do
    if person.name == state.facing then return position_of(PASSWORDS, state.password) ~= nil end
  end
  return false
end

---Notes what the player says. To begin with a name is to turn to that person.
---@return string? tool # if the rules leave no choice
function story.hear(words)
  story.state.last_words = words
  local opening = words:lower():match "^%A*%a*%A*%a*" -- as in "Hello, Pip"
  for _, person in ipairs(story.PEOPLE) do
    local is_called = opening:find("%f[%a]" .. person.name:lower() .. "%f[%A]")
    if is_called then story.state.facing = person.name end
  end
  return story.state.facing == "Mara" and is_password(words) and "open_gate" or nil
end

---What comes of holding something up.
---@param item? string # nil for a picture of the player's own
---@return string words # for people who cannot see
---@return string tool
function story.show(item)
  local words = item and "It is " .. (WARES[item] or "a gold coin") or "It is a picture, but it is too dark to see"
  return words, story.state.facing == "Pip" and item == "apple" and "eat" or "none"
end

return story
