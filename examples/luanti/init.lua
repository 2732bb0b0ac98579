-- A Luanti (Minetest) mod whose /ask command answers with a language model. Unpack a LuaJIT bundle into this folder,
-- put a model's files in model/, and add the mod's name to the setting secure.trusted_mods.
local insecure = minetest.request_insecure_environment()
assert(insecure, "add oracle to the setting secure.trusted_mods")

-- glnn can read and write any file, so keep it local: other mods must not reach it.
local folder = minetest.get_modpath "oracle"
local glnn = insecure.setfenv(assert(insecure.loadfile(folder .. "/glnn.lua")), insecure)()

local llm = glnn.text.load(folder .. "/model")
local scheduler = glnn.scheduler()

minetest.register_globalstep(function() scheduler:step(0.02) end)

minetest.register_chatcommand("ask", {
  params = "<question>",
  description = "Ask the oracle",
  func = function(player, question)
    local function tell(text) minetest.chat_send_player(player, text) end
    scheduler:add(llm:chat():start(question, { max_tokens = 40, temperature = 0 }), { on_done = tell, on_error = tell })
  end,
})
