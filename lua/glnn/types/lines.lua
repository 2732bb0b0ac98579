---@meta glnn.lines
-- luacheck: ignore 212
-- The native module that edits the lines of `glnn repl`.

local lines = {}

---Reads a line from the terminal, and adds it to the history.
---@param prompt string
---@return string? # nil at the end of the input
function lines.read(prompt) end

---@param path string
function lines.load_history(path) end

---@param path string
function lines.save_history(path) end

return lines
