-- The names of a model's classes.
local ascii = require "glnn.base.ascii"
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local hub = require "glnn.hub"
local list = require "glnn.base.list"
local stated_labels = require "glnn.models.labels"

local labels = {}

local IMAGENET_CLASSES = 1000

local BACKGROUNDS = { "", "???", "background", "__background__", "_background_", "n/a", "unlabeled", "unlabelled" }

local NUMBER = "^(%d%d?%d?%d?%d?)"

---@param line string
---@return integer? class
---@return string? name
local function split_number(line)
  local class, name = line:match(NUMBER .. "%s*[:,;]%s*(.+)")
  if not class then
    class, name = line:match(NUMBER .. "[.)]?%s+(.+)")
  end
  return tonumber(class), name
end

---Some lists put its class before each name, as in "12  stop sign" or "12,stop sign". They count from 0 or 1, in any
---order, and may leave classes out.
---@param lines string[]
---@return string[]?
local function by_number(lines)
  local named, last = {}, 0
  for _, line in ipairs(lines) do
    local class, name = split_number(line)
    if not class or named[class] then return nil end
    named[class] = name
    last = math.max(last, class)
  end
  if not (named[0] or named[1]) then return nil end
  return list.map(list.range(0, last), function(class) return named[class] or "" end)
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

---@param given string # a folder, its config.json, or a name on the hub
---@return string[]
local function of_another_model(given)
  return stated_labels.names(configs.open(given)) or errors.raise("labels: '%s' names no classes", given)
end

---@param self glnn.VisionTask
---@return string[]? # those of the model's file
local function embedded(self)
  local labelled = list.filter(self.model.outputs, function(port) return port.labels end)[1]
  return labelled and labelled.labels or self.facts.names or stated_labels.names(self.folder.config)
end

---@param self glnn.VisionTask
---@param given? string|string[]
---@return string[]
local function names_of(self, given)
  if type(given) == "string" then
    local is_model = hub.is_name(given) or files.is_folder(given) or given:find "config%.json$"
    return is_model and of_another_model(given) or read(given)
  end
  if given ~= nil then check.type(self.what .. ": labels, if not a path,", given, "table") end
  local names = given or embedded(self) or {}
  return list.map(names, function(name) return check.type(self.what .. ": a label", name, "string") end)
end

---Whether a list starts with a line for no class: a placeholder, or the gap before lines that are numbered from 1.
---@param names string[]
---@return boolean
local function starts_with_background(names)
  return names[1] ~= nil and list.find(BACKGROUNDS, ascii.lower(names[1])) ~= nil
end

---@param what string
---@param names string[]
---@param classes? integer
---@return fun(class: integer): string
local function namer(what, names, classes)
  local offset = classes and names[1] and #names - classes or 0
  -- Some ImageNet models, and some lists, have a background class before the usual thousand.
  local differs_by_background = math.abs(offset) == 1 and math.min(#names, classes) == IMAGENET_CLASSES
    or offset == 1 and starts_with_background(names)
  if offset ~= 0 and not differs_by_background then
    errors.raise("%s: the model has %d classes, but there are %d labels", what, classes, #names)
  end
  return function(class)
    if class + offset < 0 then return "background" end
    local name = names[class + offset + 1]
    return name ~= "" and name or ("class %d"):format(class)
  end
end

---Gives a function from a class, counted from 0, to its name. A class without one is called "class 12".
---@param self glnn.VisionTask
---@param given? string|string[] # the names, a file with one on each line, or another model that has them
---@param classes? integer # how many the model has, if its outputs show
---@return fun(class: integer): string
function labels.namer(self, given, classes) return namer(self.what, names_of(self, given), classes) end

---The same for a detector, whose classes never include a background.
---@param self glnn.VisionTask
---@param given? string|string[]
---@param classes? integer
---@return fun(class: integer): string
function labels.of_objects(self, given, classes)
  for _, port in ipairs(self.model.outputs) do
    classes = classes or port.classes
  end
  local own, names = embedded(self), names_of(self, given)
  classes = classes or own and #own - (starts_with_background(own) and 1 or 0)
  if not classes and starts_with_background(names) then
    errors.raise(
      "%s: the labels start with a background, or are numbered from 1, and the model does not say how many classes "
        .. "it has; give a list that starts with the name of its class 0",
      self.what
    )
  end
  return namer(self.what, names, classes)
end

return labels
