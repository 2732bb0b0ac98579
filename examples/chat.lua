-- Chats with a language model in the terminal. An empty line, or the end of the input, ends it.
-- usage: chat.lua MODEL [stored|q8|q4]
-- MODEL is a GGUF file or a Hugging Face folder, such as that of HuggingFaceTB/SmolLM2-135M-Instruct (Apache-2.0).
local glnn = require "glnn"

if not arg[1] then
  io.stderr:write("usage: chat.lua MODEL [stored|q8|q4]\n")
  os.exit(1)
end

local function show(text)
  io.write(text)
  io.flush()
end

local llm = glnn.text.load(arg[1], { weights = arg[2] })
local chat = llm:chat { system = "You keep an inn on a mountain road. Answer briefly." }

show("> ")
for line in io.lines() do
  if line:find "^%s*$" then break end
  chat:ask(line:match "^(.-)\r?$", { on_text = show })
  show("\n> ")
end
