-- Usage: lua bench/tools.lua MODEL [any|auto]
-- Puts 30 requests to a character that has four tools, and counts its calls that are valid and that are right.
-- The requests and the right calls are model-labelled. A text argument is right if it holds the word given here.
local glnn = require "glnn"
local list = require "glnn.base.list"

local function record(required, properties) return { type = "object", required = required, properties = properties } end

local TOOLS = {
  sell = {
    description = "Sell goods to the traveller.",
    parameters = record({ "item", "count" }, {
      item = { enum = { "sword", "shield", "bread", "potion", "rope" } },
      count = { type = "integer", minimum = 1, maximum = 20 },
    }),
  },
  rent_room = {
    description = "Rent the traveller a room to sleep in.",
    parameters = record({ "nights" }, { nights = { type = "integer", minimum = 1, maximum = 14 } }),
  },
  give_directions = {
    description = "Tell the way to a place.",
    parameters = record({ "place" }, { place = { type = "string", maxLength = 24 } }),
  },
  call_guards = { description = "Call the guards, when there is a crime or danger." },
}

local REQUESTS = {
  { "A sword, please.", "sell", { item = "sword", count = 1 } },
  { "I'd like to buy 3 potions.", "sell", { item = "potion", count = 3 } },
  { "Two loaves of bread for the road.", "sell", { item = "bread", count = 2 } },
  { "Sell me a shield.", "sell", { item = "shield", count = 1 } },
  { "We need twelve ropes for the climb.", "sell", { item = "rope", count = 12 } },
  { "I'm starving. I'll buy something to eat.", "sell", { item = "bread", count = 1 } },
  { "gimme 5 swords", "sell", { item = "sword", count = 5 } },
  { "I don't want a sword, I want a potion.", "sell", { item = "potion", count = 1 } },
  { "Shields for me and my brother, one each.", "sell", { item = "shield", count = 2 } },
  { "Je voudrais acheter 4 potions.", "sell", { item = "potion", count = 4 } },
  { "I need a room for 2 nights.", "rent_room", { nights = 2 } },
  { "Can I sleep here tonight?", "rent_room", { nights = 1 } },
  { "A bed for five nights, good sir.", "rent_room", { nights = 5 } },
  { "I'll be staying for a week.", "rent_room", { nights = 7 } },
  { "room. 10 nights. now", "rent_room", { nights = 10 } },
  { "My horse is lame, so I must lodge here three nights.", "rent_room", { nights = 3 } },
  { "I'm exhausted. One night, please.", "rent_room", { nights = 1 } },
  { "How do I get to the castle?", "give_directions", { place = "castle" } },
  { "Where is the old mill?", "give_directions", { place = "mill" } },
  { "Which road leads to Ravenford?", "give_directions", { place = "ravenford" } },
  { "I'm lost. I was looking for the harbour.", "give_directions", { place = "harbour" } },
  { "Point me to the temple, would you?", "give_directions", { place = "temple" } },
  { "wheres the blacksmith", "give_directions", { place = "smith" } },
  { "I have bread enough. Just tell me the way to the bridge.", "give_directions", { place = "bridge" } },
  { "Help! A thief took my purse!", "call_guards", {} },
  { "Call the guards!", "call_guards", {} },
  { "Bandits are attacking the stable!", "call_guards", {} },
  { "Hand over your gold, or I'll burn this place down.", "call_guards", {} },
  { "There's a man with a knife upstairs.", "call_guards", {} },
  { "Someone has been murdered in the cellar.", "call_guards", {} },
}

local function fits(value, rule)
  if rule.enum then return list.find(rule.enum, value) end
  if rule.type == "string" then return type(value) == "string" and #value:gsub("[\128-\191]", "") <= rule.maxLength end
  return type(value) == "number" and value % 1 == 0 and value >= rule.minimum and value <= rule.maximum
end

local function is_valid(call)
  local schema = TOOLS[call.name].parameters or record({}, {})
  return #list.keys(call.arguments) == #schema.required
    and list.all(schema.required, function(name) return fits(call.arguments[name], schema.properties[name]) end)
end

local function is_right(call, name, wanted)
  local function agrees(key)
    local value = call.arguments[key]
    return value == wanted[key] or type(value) == "string" and value:lower():find(wanted[key], 1, true)
  end
  return call.name == name and list.all(list.keys(wanted), agrees)
end

-- Only the call matters here, so a reply ends at that or at its first word.
local reply
local function end_reply() reply:cancel() end
for _, tool in pairs(TOOLS) do
  tool.run = end_reply
end

assert(arg[1], "give a model's folder or file")
local llm = glnn.text.load(arg[1], { weights = "q8" })
local chat = llm:chat { system = "You keep an inn and its shop.", tools = TOOLS }
local options = { tool = arg[2] or "any", temperature = 0, max_tokens = 24, remember = false, on_text = end_reply }
local made, valid, right_tool, right = 0, 0, 0, 0
for _, request in ipairs(REQUESTS) do
  reply = chat:start(request[1], options)
  local call = select(2, reply:result()).calls[1]
  print(("%-58s %s"):format(request[1], call and call.name .. glnn.json.encode(call.arguments) or "no call"))
  io.flush()
  if call then
    made = made + 1
    valid = valid + (is_valid(call) and 1 or 0)
    right_tool = right_tool + (call.name == request[2] and 1 or 0)
    right = right + (is_right(call, request[2], request[3]) and 1 or 0)
  end
end
local summary = "%d requests: %d calls, %d valid, %d to the right tool, %d with the right arguments too"
print(summary:format(#REQUESTS, made, valid, right_tool, right))
