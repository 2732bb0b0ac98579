-- A chat's tools: Lua functions that a model may call, with arguments that are held to a schema.
local check = require "glnn.base.check"
local constraints = require "glnn.text.constraint"
local errors = require "glnn.base.errors"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local notation = require "glnn.text.tools.notation"
local schemas = require "glnn.text.constraint.schema"
local template_data = require "glnn.text.template.data"
local tokens = require "glnn.tokens"

local tools = {}

---@class glnn.Tool
---@field description? string # tells the model what it is for
---@field parameters? table|string # the JSON schema of an object; by default it takes no arguments
---@field run fun(arguments: table): any, string? # the model reads its result: a string as it is, and else as JSON

---@class glnn.ToolCall
---@field name string
---@field arguments table # they fit the tool's schema
---@field result? any # what it returned
---@field error? string # what the model read instead, if it raised or its result was of no use

---@class glnn.CheckedTool: glnn.Tool
---@field name string
---@field only_strings table<string, boolean> # by the name of each argument

---What a reply's option `tool` may be, besides a tool's name.
tools.MODES = { "auto", "any", "none" }

local NO_PARAMETERS = { type = "object", properties = json.object() }

---@param name any
---@param given any
---@return glnn.CheckedTool
local function check_tool(name, given)
  if not name:find "^[A-Za-z_][A-Za-z0-9_.-]*$" or list.find(tools.MODES, name) then
    errors.raise("its name must be of letters, digits and underscores, and not auto, any or none")
  end
  local tool =
    list.copy(check.options("a tool", check.type("a tool", given, "table"), { "description", "parameters", "run" }))
  tool.name = name
  tool.description = check.type("its description", tool.description or "", "string")
  check.callable("its run", tool.run)
  local parameters = type(tool.parameters) == "string" and json.decode(tool.parameters --[[@as string]])
    or tool.parameters
    or {}
  tool.parameters = next(check.type("its parameters", parameters, "table")) and parameters or NO_PARAMETERS
  schemas.rule(tool.parameters, "json")
  tool.only_strings = schemas.arguments(tool.parameters) or errors.raise "its parameters must be an object's schema"
  return tool
end

---@param given any
---@return glnn.CheckedTool[] # in the order of their names
function tools.check(given)
  for name in pairs(check.type("chat: tools", given, "table")) do
    if type(name) ~= "string" then errors.raise "chat: tools must be a table of tools by their names" end
  end
  return list.map(
    list.keys(given),
    function(name)
      return errors.during(("checking the tool %s"):format(check.describe(name)), check_tool, name, given[name])
    end
  )
end

---@param tool glnn.CheckedTool
---@return table # as a model is told of it
function tools.describe(tool)
  local described = { name = tool.name, description = tool.description }
  described.parameters = tool.parameters
  return described
end

---A part of a call that the model writes.
---@class glnn.CallPart
---@field before string # the call's text so far
---@field constraint glnn.Constraint
---@field read fun(text: string): any

---@class glnn.CallWriting
---@field tokenizer glnn.Tokenizer
---@field size integer # of the model's vocabulary
---@field notation glnn.CallNotation

---@param writing glnn.CallWriting
---@param candidates glnn.CheckedTool[]
---@return glnn.CallPart # which reads as one of them
function tools.name_part(writing, candidates)
  local layout = writing.notation.layout
  -- The byte after a name tells it from a longer one that it begins.
  local ending = (writing.notation.after_name .. (layout == "json" and "{" or layout.opening)):sub(1, 1)
  local choices = list.map(candidates, function(tool) return tool.name .. ending end)
  return {
    before = writing.notation.opening,
    constraint = constraints.new(writing.tokenizer, { choices = choices, size = writing.size }),
    read = function(text) return candidates[list.find(choices, text)] end,
  }
end

---@param writing glnn.CallWriting
---@param tool glnn.CheckedTool
---@return glnn.CallPart # which reads as its arguments
function tools.arguments_part(writing, tool)
  local layout = writing.notation:layout_for(tool.only_strings)
  return {
    -- A space belongs to the token after it, which is the model's to write.
    before = writing.notation.opening .. tool.name .. writing.notation.after_name:gsub(" $", ""),
    constraint = constraints.new(writing.tokenizer, { schema = tool.parameters, layout = layout, size = writing.size }),
    read = function(text) return notation.read(text, layout) end,
  }
end

---@param problem any
---@return string
local function problem_text(problem)
  if type(problem) ~= "table" or getmetatable(problem) then return tostring(problem) end
  local is_json, text = pcall(json.encode, problem)
  return is_json and text or "the tool failed"
end

---Notes why a call has no result for the model.
---@param call glnn.ToolCall
---@param problem any
---@return string # for the model to read
function tools.fail(call, problem)
  call.error = tokens.repair(problem_text(problem))
  return json.encode { error = (call.error:gsub("^[^\n]-:%d+: ", "", 1)) }
end

---@param result any
---@return string
local function result_text(result)
  if result == nil then return "done" end
  return type(result) == "string" and result or json.encode(template_data.settle(result))
end

---Runs a tool, and notes its result or its error.
---@param tool glnn.CheckedTool
---@param call glnn.ToolCall
---@return string # for the model to read
function tools.run(tool, call)
  local succeeded, outcome = pcall(function()
    local result, problem = tool.run(template_data.settle(call.arguments))
    if not result and problem ~= nil then errors.rethrow(problem) end -- Lua's other way to fail
    call.result = result
    return result_text(result)
  end)
  call.error = nil
  return succeeded and outcome or tools.fail(call, outcome)
end

return tools
