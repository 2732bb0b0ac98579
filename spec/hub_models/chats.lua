-- glnn's side of chats.py.
local glnn = require "glnn"

return {
  chat = {
    open = glnn.text.load,
    run = function(model, case)
      return (
        model:chat({ system = case.system }):ask(case.question, { max_tokens = case.max_tokens, temperature = 0 })
      )
    end,
  },
}
