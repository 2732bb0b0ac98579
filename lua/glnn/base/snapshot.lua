-- Tables that share and refer to one another, to bytes and back. The store's container holds only trees, so each table
-- and string gets a label. They are stored in pages, between which a job may pause.
local jobs = require "glnn.base.jobs"
local store = require("glnn.core").store --[[@as glnn.core.store]]

local snapshot = {}

---A page of this many keys and values takes under a millisecond.
local PAGE_ITEMS = 4096

---What a snapshot refers to by name, because every process has its own: constants and metatables.
---@alias glnn.Landmarks table<string, table>

---Gives what to store in a table's place, which may be a string or a landmark, or nil if nothing can stand for it.
---@alias glnn.StandIn fun(object: table): table|string|nil

---@class glnn.SnapshotPage
---@field strings table<string, string> # by label, those that no earlier page has
---@field items any[] # for each table: its label, its metatable's or false, a count, and so many keys and values

---Lists a table's keys that are strings, in an order that does not follow the process's hashes.
---@param object table
---@param names string[] # overwritten, since a plan has thousands of tables
---@return string[] names
local function sorted_names(object, names)
  for index = #names, 1, -1 do
    names[index] = nil
  end
  for key in pairs(object) do
    if type(key) == "string" then names[#names + 1] = key end
  end
  table.sort(names)
  return names
end

---Equal structures give equal bytes, in any process, unless they have tables as keys.
---@param root table
---@param landmarks glnn.Landmarks
---@param stand_in glnn.StandIn
---@return string? # nil if it reaches a function, userdata or a metatable that is no landmark
function snapshot.take(root, landmarks, stand_in)
  local label_of, labels, is_possible = {}, 0, true
  for name, landmark in pairs(landmarks) do
    label_of[landmark] = "@" .. name
  end
  local waiting, stored, names = {}, {}, {}
  local pages, strings, items = {}, {}, {}

  local function new_label(value)
    local kept, metatable = value, getmetatable(value)
    if type(value) == "table" then kept = stand_in(value) end
    if label_of[kept] then return label_of[kept] end
    labels = labels + 1
    local label = ("%d"):format(labels)
    if type(kept) == "string" then
      strings[label] = kept
    elseif type(kept) == "table" and (not metatable or label_of[metatable]) then
      waiting[#waiting + 1] = value
      stored[#stored + 1] = kept
    else
      is_possible = false
    end
    return label
  end

  local function add(value)
    local is_plain = type(value) == "number" or type(value) == "boolean"
    if not is_plain then label_of[value] = label_of[value] or new_label(value) end
    items[#items + 1] = label_of[value] or value
  end

  local function add_table(object, contents)
    add(object)
    add(getmetatable(object) or false)
    add(0)
    local count_at = #items
    for key, item in pairs(contents) do
      if type(key) ~= "string" then
        add(key)
        add(item)
      end
    end
    for _, name in ipairs(sorted_names(contents, names)) do
      add(name)
      add(contents[name])
    end
    items[count_at] = #items - count_at
  end

  label_of[root] = new_label(root)
  while is_possible and waiting[1] do
    add_table(table.remove(waiting), (table.remove(stored)))
    if #items >= PAGE_ITEMS or not waiting[1] then
      pages[#pages + 1] = store.encode { strings = strings, items = items }
      strings = {}
      items = {}
      jobs.checkpoint()
    end
  end
  return is_possible and store.encode(pages) or nil
end

---@param bytes string
---@param landmarks glnn.Landmarks
---@return table root
function snapshot.restore(bytes, landmarks)
  local by_label = {}
  for name, landmark in pairs(landmarks) do
    by_label["@" .. name] = landmark
  end
  local function follow(entry)
    if type(entry) ~= "string" then return entry end
    by_label[entry] = by_label[entry] or {}
    return by_label[entry]
  end

  for _, encoded in ipairs(store.decode(bytes)) do
    jobs.checkpoint()
    local page = store.decode(encoded) --[[@as glnn.SnapshotPage]]
    for label, text in pairs(page.strings) do
      by_label[label] = text
    end
    local items, first = page.items, 1
    while items[first] do
      local object, last = follow(items[first]), first + 2 + items[first + 2]
      for index = first + 3, last, 2 do
        object[follow(items[index])] = follow(items[index + 1])
      end
      setmetatable(object, follow(items[first + 1]) or nil)
      first = last + 1
    end
  end
  return follow "1"
end

return snapshot
