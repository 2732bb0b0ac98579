-- A table of things that can be made again, which forgets them all when it is full.

---@class glnn.BoundedCache
---@field package entries table
---@field package count integer # of the writes since it was empty
---@field package capacity integer
local BoundedCache = {}
BoundedCache.__index = BoundedCache

---@param capacity integer
---@return glnn.BoundedCache
function BoundedCache.new(capacity)
  local self = { entries = {}, count = 0, capacity = capacity }
  return setmetatable(self, BoundedCache)
end

---@param key any
---@return any
function BoundedCache:get(key) return self.entries[key] end

---@generic T
---@param key any
---@param value T
---@return T value
function BoundedCache:put(key, value)
  if self.count == self.capacity then
    self.entries = {}
    self.count = 0
  end
  self.entries[key] = value
  self.count = self.count + 1
  return value
end

return BoundedCache
