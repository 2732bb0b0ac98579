local arguments = require "glnn.command.arguments"
local list = require "glnn.base.list"
local terminal = require "glnn.command.terminal"

---The player's lines, from the command line or else from standard input.
---@param words string[]
---@return fun(): string?
local function lines_of(words)
  local given = { words[1] and table.concat(words, " ") }
  if words[1] then
    return function() return table.remove(given) end
  end
  local is_interactive = terminal.is_interactive()
  return function()
    if is_interactive then io.stderr:write "> " end
    local line = io.read()
    return line and (line:gsub("^\239\187\191", ""):gsub("%s+$", ""))
  end
end

---@param piece string
local function show_piece(piece)
  io.write(terminal.printable(piece))
  io.flush()
end

---@type glnn.Subcommand
return {
  usage = "MODEL [TEXT...]",
  summary = "Talk to a language model",
  details = "MODEL is a folder, a .gguf file or hf:owner/name. Without TEXT, each line of input gets a reply.\n",
  operands = { 1 },
  options = {
    { name = "system", value = "TEXT", help = "the model's instructions" },
    { name = "temperature", value = "N", read = tonumber, help = "0 always takes the likeliest token" },
    { name = "top-k", value = "N", read = arguments.whole(1), help = "draw among this many of the likeliest tokens" },
    { name = "top-p", value = "N", read = tonumber, help = "and among those that make up this share" },
    { name = "seed", value = "N", read = arguments.whole(0), help = "for replies that can be repeated" },
    { name = "max-tokens", value = "N", read = arguments.whole(1), help = "of a reply" },
    { name = "context-length", value = "N", read = arguments.whole(1), help = "the tokens that the model remembers" },
    arguments.choice("weights", { "stored", "q8", "q4" }, "quantize the weights as they load"),
  },

  run = function(operands, options)
    local loading = { weights = options.weights, context_length = options.context_length }
    local chat = terminal
      .with_progress("loading", require("glnn.text").load, operands[1], loading)
      :chat { system = options.system }
    local settings = { on_text = not options.json and show_piece or nil }
    for _, name in ipairs { "temperature", "top_k", "top_p", "seed", "max_tokens" } do
      settings[name] = options[name]
    end
    local replies = {}
    for line in lines_of(list.slice(operands, 2)) do
      if line ~= "" then
        local text, details = chat:ask(line, settings)
        replies[#replies + 1] = { prompt = line, text = text, tokens = #details.ids, reason = details.reason }
        if not options.json then show_piece "\n" end
      end
    end
    return { replies = replies }
  end,

  show = function() end, -- each reply was shown as it came
}
