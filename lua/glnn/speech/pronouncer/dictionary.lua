-- A hash table of strings that is itself one string, so that it costs nothing to load or to collect. It has the number
-- of buckets, the place of each and of their end, and then their entries: a newline, a key, a tab and a value.
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local integers = require "glnn.speech.pronouncer.integers"

local dictionary = {}

local WIDTH, ENTRIES_IN_A_BUCKET = 4, 8

---@param key string
---@param count integer
---@return integer # from 1
local function bucket_of(key, count)
  local hash = 0
  for index = 1, #key do
    hash = (hash * 257 + key:byte(index)) % 1000003
  end
  return hash % count + 1
end

---@param entries table<string, string> # a key has no tab, and neither has a newline
---@return string
function dictionary.encode(entries)
  local keys = list.keys(entries)
  local count = math.floor(#keys / ENTRIES_IN_A_BUCKET) + 1
  local buckets = list.filled(count, "")
  for _, key in ipairs(keys) do
    jobs.checkpoint()
    local bucket = bucket_of(key, count)
    buckets[bucket] = ("%s\n%s\t%s"):format(buckets[bucket], key, entries[key])
  end
  local head, place = { integers.encode(count, WIDTH) }, (count + 2) * WIDTH + 1
  for bucket = 1, count + 1 do
    head[bucket + 1] = integers.encode(place, WIDTH)
    place = place + #(buckets[bucket] or "")
  end
  return table.concat(head) .. table.concat(buckets)
end

---@param bytes string
---@param key string
---@return string?
function dictionary.find(bytes, key)
  local place = bucket_of(key, math.max(integers.decode(bytes, 1, WIDTH), 1)) * WIDTH + 1
  local bucket = bytes:sub(integers.decode(bytes, place, WIDTH), integers.decode(bytes, place + WIDTH, WIDTH) - 1)
  local _, tab = bucket:find("\n" .. key .. "\t", 1, true)
  return tab and bucket:match("^[^\n]*", tab + 1)
end

return dictionary
