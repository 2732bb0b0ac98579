-- Chat templates: the part of Jinja that models use, with the variables and functions that transformers gives them.
local check = require "glnn.base.check"
local data = require "glnn.text.template.data"
local errors = require "glnn.base.errors"
local interpreter = require "glnn.text.template.interpreter"
local list = require "glnn.base.list"
local printing = require "glnn.text.template.printing"
local statements = require "glnn.text.template.statements"
local strings = require "glnn.text.template.strings"
local tokens = require "glnn.tokens"
local values = require "glnn.text.template.values"

local template = {}

local MOST_SOURCE_BYTES, LONGEST_RANGE = 2 ^ 20, 100000

local functions = {}

functions.raise_exception = values.callable(
  { "message" },
  function(_, message)
    errors.raise("the chat template refuses these messages: %s", strings.text(printing.text(message)):sub(1, 1000))
  end
)

functions.range = values.callable({ "start", "stop", "step" }, function(_, start, stop, step)
  local first, after = stop and values.whole(start) or 0, values.whole(stop or start)
  step = values.whole(step, 1)
  local count = math.ceil((after - first) / (step ~= 0 and step or errors.raise("a range's step cannot be zero")))
  if count > LONGEST_RANGE then errors.unsupported("size: a range is past the limit of %d numbers", LONGEST_RANGE) end
  return values.list(list.map(list.range(0, count - 1), function(index) return first + index * step end))
end)

functions.strftime_now = values.callable({ "format" }, function(_, format)
  return strings.rewrite(values.expect(format, "string"), function(text)
    return tokens.repair((text:gsub("%%(%-?)(.?)", function(unpadded, letter)
      if not letter:find("[aAbBdHIjmMpSwyYZ%%]") then errors.unsupported("date format '%%%s'", letter) end
      return (tostring(os.date("%" .. letter)):gsub("^0", unpadded == "" and "0" or ""))
    end)))
  end)
end)

function functions.dict(_, arguments, named)
  return values.dictionary(list.join(arguments[1] and values.pairs(arguments[1]) or {}, named))
end

function functions.namespace(...) return values.namespace(functions.dict(...).entries) end

---@param source string
---@return table[]
function template.parse(source)
  if #check.type("a chat template", source, "string") > MOST_SOURCE_BYTES then
    errors.unsupported("chat template: it is past the limit of %d bytes", MOST_SOURCE_BYTES)
  end
  return statements.parse(tokens.repair(source))
end

---@param parsed table[]
---@param own table<string, string> # variables that belong to the model, such as bos_token
---@param messages glnn.ChatMessage[]
---@param given table<string, any> # the caller's variables
---@param reply boolean # the text ends with the start of the assistant's turn
---@return string text
---@return glnn.TokenFilter is_own # whether a range of the text is free of the caller's strings
function template.render(parsed, own, messages, given, reply)
  local is_list = check.type("the messages", messages, "table")[1] or next(messages) == nil
  if not is_list then errors.raise("the messages must be a list of messages") end
  local variables = list.copy(functions)
  variables.tools = values.NONE
  variables.documents = values.NONE
  for name, text in pairs(own) do
    variables[name] = text
  end
  for name, value in pairs(given) do
    variables[name] = data.value(data.settle(value))
  end
  variables.messages = data.value(list.map(messages, data.message))
  variables.add_generation_prompt = reply
  local result = interpreter.run(parsed, variables)
  return strings.text(result), function(first, last) return not strings.has_outside(result, first, last) end
end

return template
