-- A Neovim command, :Ask QUESTION, that writes a language model's answer into a new window while you go on typing.
-- Unpack a LuaJIT bundle into ~/.config/nvim/lua, put this file beside it, and add to init.lua:
--
--   require "ask" "/path/to/SmolLM2-135M-Instruct"
local glnn = require "glnn"

local STEP_SECONDS, PAUSE_MILLISECONDS = 0.008, 4

---Steps a job on a timer, so that the editor stays responsive.
local function run(job, after_step)
  local is_done = job:step(STEP_SECONDS)
  after_step(is_done)
  if not is_done then vim.defer_fn(function() run(job, after_step) end, PAUSE_MILLISECONDS) end
end

local function answer(llm, question, buffer, options)
  local reply = llm:chat():start(question, options)
  run(reply, function(is_done)
    if not vim.api.nvim_buf_is_loaded(buffer) then return reply:cancel() end
    vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(reply.text, "\n"))
    vim.b[buffer].is_answered = is_done
  end)
end

return function(path, options)
  local loading = glnn.job(glnn.text.load, path)
  vim.api.nvim_create_user_command("Ask", function(command)
    vim.cmd "new | setlocal buftype=nofile bufhidden=wipe"
    local buffer = vim.api.nvim_get_current_buf()
    run(loading, function(is_loaded)
      if is_loaded then answer(loading:result(), command.args, buffer, options) end
    end)
  end, { nargs = "+" })
end
