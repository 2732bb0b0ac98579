-- Command lines: `--name value`, `--name=value` and `-n value` anywhere, and `--` to end the options.
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local arguments = {}

---@class glnn.CommandOption
---@field name string # its key in the parsed options has _ for -
---@field help string
---@field letter? string
---@field value? string # what help calls its value; a switch has none
---@field read? fun(text: string): any # gives nil for a value that is no good
---@field repeats? boolean # its values make a list

---Raises a complaint about the command line, as opposed to the work.
---@param format string
---@param ... any
---@return any # never
function arguments.refuse(format, ...) errors.rethrow { misuse = format:format(...) } end

---@param least integer
---@return fun(text: string): integer?
function arguments.whole(least)
  return function(text)
    local number = #text < 16 and tonumber(text:match "^%d+$" or "")
    return number and number >= least and math.floor(number) or nil
  end
end

---@param name string
---@param choices string[]
---@param help string
---@return glnn.CommandOption
function arguments.choice(name, choices, help)
  local function read(text) return list.find(choices, text) and text end
  return { name = name, value = table.concat(choices, "|"), read = read, help = help }
end

---@param text string # such as "0.5,0.5,0.5"
---@return number[]?
function arguments.numbers(text)
  local numbers = {}
  for word in (text .. ","):gmatch "([^,]*)," do
    if not tonumber(word) then return nil end
    numbers[#numbers + 1] = tonumber(word)
  end
  return numbers
end

---@param words string[]
---@param known glnn.CommandOption[]
---@return string[] operands
---@return table<string, any> options
function arguments.parse(words, known)
  local rest, operands, options = list.slice(words), {}, {}

  local function take_option(flag, attached)
    local function is_meant(option) return flag == "--" .. option.name or flag == "-" .. (option.letter or "") end
    local option = list.filter(known, is_meant)[1] or arguments.refuse("unknown option %s", flag)
    local key, value = option.name:gsub("%-", "_"), true ---@type string, any
    if option.value then
      local text = attached or table.remove(rest, 1) or arguments.refuse("%s needs %s", flag, option.value)
      value = (option.read or tostring)(text) or arguments.refuse("%s needs %s, got '%s'", flag, option.value, text)
    elseif attached then
      arguments.refuse("%s takes no value", flag)
    end
    options[key] = option.repeats and list.join(options[key] or {}, { value }) or value
  end

  while rest[1] do
    local word = table.remove(rest, 1)
    if word == "--" then return list.join(operands, rest), options end
    if word:find "^%-[^=]" then
      take_option(word:match "^[^=]*", word:match "=(.*)")
    else
      operands[#operands + 1] = word
    end
  end
  return operands, options
end

return arguments
