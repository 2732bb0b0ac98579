-- Tables that share and refer to one another, to bytes and back. The store's container holds only trees.
local store = require("glnn.core").store --[[@as glnn.core.store]]

local snapshot = {}

---Longer strings, such as a shader that many steps share, are stored once.
local LONGEST_REPEATED = 64

local IMPOSSIBLE = {}

---What a snapshot refers to by name, because every process has its own: constants and metatables.
---@alias glnn.Landmarks table<string, table>

---@param root table
---@param landmarks glnn.Landmarks
---@param stand_in fun(object: table): table # what to store in a table's place
---@return table[] objects # each a landmark's name, a string, or a table's entries; `{ number }` refers to one
local function flatten(root, landmarks, stand_in)
  local name_of, number_of, queue, objects = {}, {}, {}, {}
  for name, landmark in pairs(landmarks) do
    name_of[landmark] = name
  end
  local function refer(value)
    local kind = type(value)
    if kind == "number" or kind == "boolean" or kind == "string" and #value <= LONGEST_REPEATED then return value end
    if kind ~= "string" and kind ~= "table" then error(IMPOSSIBLE) end
    if not number_of[value] then
      queue[#queue + 1] = value
      number_of[value] = #queue
    end
    return { number_of[value] }
  end
  local function describe(value)
    if type(value) == "string" then return { text = value } end
    if name_of[value] then return { landmark = name_of[value] } end
    local metatable, entries = getmetatable(value), {}
    for key, item in pairs(stand_in(value)) do
      entries[#entries + 1] = refer(key)
      entries[#entries + 1] = refer(item)
    end
    return { entries = entries, metatable = metatable and (name_of[metatable] or error(IMPOSSIBLE)) }
  end

  refer(root)
  for number, value in ipairs(queue) do
    objects[number] = describe(value)
  end
  return objects
end

---@param root table
---@param landmarks glnn.Landmarks
---@param stand_in fun(object: table): table
---@return string? # nil if it reaches a function, userdata or a metatable that is no landmark
function snapshot.take(root, landmarks, stand_in)
  local succeeded, result = pcall(flatten, root, landmarks, stand_in)
  if not succeeded and result ~= IMPOSSIBLE then error(result, 0) end
  return succeeded and store.encode(result) or nil
end

---@param bytes string
---@param landmarks glnn.Landmarks
---@return table root
function snapshot.restore(bytes, landmarks)
  local objects, values = store.decode(bytes), {}
  for number, object in ipairs(objects) do
    values[number] = object.text or landmarks[object.landmark] or setmetatable({}, landmarks[object.metatable])
  end
  local function follow(entry) return type(entry) == "table" and values[entry[1]] or entry end
  for number, object in ipairs(objects) do
    local entries = object.entries or {}
    for index = 1, #entries, 2 do
      values[number][follow(entries[index])] = follow(entries[index + 1])
    end
  end
  return values[1]
end

return snapshot
