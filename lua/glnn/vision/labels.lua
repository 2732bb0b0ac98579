-- The names of a model's classes.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"

local labels = {}

local IMAGENET_CLASSES = 1000

---Some lists put its class before each name, as in "12  stop sign", and then may leave classes out.
---@param lines string[]
---@return string[]?
local function by_number(lines)
  local names, count = {}, 0
  for _, line in ipairs(lines) do
    local class, name = line:match "^(%d%d?%d?%d?%d?):?%s+(.+)"
    local position = math.floor(tonumber(class) or -1) + 1
    local is_in_order = position > count and (count > 0 or position <= 2)
    if not is_in_order then return nil end
    for skipped = count + 1, position - 1 do
      names[skipped] = ""
    end
    names[position] = name
    count = position
  end
  return names
end

---@param path string
---@return string[]
local function read(path)
  local text = files.read(path):gsub("^\239\187\191", ""):gsub("\r\n?", "\n")
  if text:find("\0", 1, true) then errors.raise("labels: '%s' is not UTF-8 text; it may be UTF-16", path) end
  local lines = {}
  for line in (text .. "\n"):gmatch "([^\n]*)\n" do
    lines[#lines + 1] = line:match "^%s*(.*%S)" or ""
  end
  while lines[#lines] == "" do
    lines[#lines] = nil
  end
  if #lines == 0 then errors.raise("labels: '%s' is empty", path) end
  return by_number(lines) or lines
end

---TFLite's metadata names an output's classes, and Ultralytics writes a Python dictionary, `{0: 'person', ...}`.
---@param model glnn.Model
---@return string[]?
local function embedded(model)
  for _, port in ipairs(model.outputs) do
    if port.labels then return port.labels end
  end
  local names = {}
  for _, name in (model.metadata.names or ""):gmatch "%d+: (['\"])(.-)%1" do
    names[#names + 1] = name
  end
  return names[1] and names
end

---Gives a function from a class, counted from 0, to its name. A class without one is called "class 12".
---@param what string
---@param given? string|string[] # a file with a name on each line, or the names
---@param model glnn.Model
---@param classes? integer # how many the model has, if it shows
---@return fun(class: integer): string
function labels.namer(what, given, model, classes)
  if given ~= nil and type(given) ~= "string" then check.type(what .. ": labels, if not a path,", given, "table") end
  local names = type(given) == "string" and read(given) or given or embedded(model) or {}
  local offset = classes and names[1] and #names - classes or 0
  -- Some ImageNet models, and some lists, have a background class before the usual thousand.
  local differs_by_background = math.abs(offset) == 1 and math.min(#names, classes) == IMAGENET_CLASSES
  if offset ~= 0 and not differs_by_background then
    errors.raise("%s: the model has %d classes, but there are %d labels", what, classes, #names)
  end
  return function(class)
    if class + offset < 0 then return "background" end
    local name = names[class + offset + 1]
    return name ~= "" and name or ("class %d"):format(class)
  end
end

return labels
