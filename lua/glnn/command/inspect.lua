local checkpoints = require "glnn.command.checkpoints"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local sources = require "glnn.task.source"
local terminal = require "glnn.command.terminal"

local LONGEST_VALUE = 80

---An open dimension shows as its name, or as a question mark.
---@param port glnn.Port
---@return string
local function shape_text(port)
  if not port.shape then return "?" end
  local sizes = list.map(port.shape, function(size, axis)
    local name = (port.dimension_names or {})[axis] or ""
    return size >= 0 and ("%d"):format(size) or name ~= "" and name or "?"
  end)
  return sizes[1] and table.concat(sizes, " x ") or "scalar"
end

---@param title string
---@param rows string[][]
local function section(title, rows)
  if #rows > 0 then print("\n" .. title) end
  terminal.columns(list.map(rows, function(row) return list.join({ "" }, row) end))
end

---@param port glnn.Port
---@return string[]
local function port_row(port)
  local notes = {}
  notes[#notes + 1] = port.quantization and "quantized"
  notes[#notes + 1] = port.labels and ("%d labels"):format(#port.labels)
  return { port.name, port.dtype or "?", shape_text(port), table.concat(notes, ", ") }
end

---@type glnn.Subcommand
return {
  usage = "MODEL",
  summary = "List a model's inputs, outputs, operators, size, and what is unsupported",
  details = "MODEL is a file or a folder. Nothing is compiled, and no GL driver is needed.\n",
  operands = { 1, 1 },
  options = {},

  run = function(operands)
    local source = sources.resolve("inspect", operands[1], true)
    local path = assert(source.path)
    if checkpoints.is_meant(source) then return checkpoints.describe(source) end
    local description = glnn.describe(files.is_folder(path) and sources.model_file("inspect", path) or path)
    if not next(description.metadata) then description.metadata = nil end -- JSON would show it as a list
    return description
  end,

  show = function(report)
    local size, parameters = terminal.amount(report.bytes, "B"), terminal.amount(report.parameters, "")
    print(("%s, %s, %s parameters"):format(report.format, size, parameters))
    if report.types then return checkpoints.show(report) end
    section("inputs", list.map(report.inputs, port_row))
    section("outputs", list.map(report.outputs, port_row))
    section("operators", list.map(report.operators, function(used) return { used.name, ("%d"):format(used.count) } end))
    section(
      "metadata",
      list.map(list.keys(report.metadata or {}), function(key)
        local value = report.metadata[key]:gsub("%s+", " ")
        return {
          key,
          #value > LONGEST_VALUE and value:sub(1, LONGEST_VALUE):gsub("[\128-\255]+$", "") .. "..." or value,
        }
      end)
    )
    section("unsupported", list.map(report.unsupported, function(reason) return { reason } end))
    if #report.unsupported == 0 then print "\nEvery operator is supported." end
  end,
}
