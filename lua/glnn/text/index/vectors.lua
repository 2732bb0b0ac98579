-- Entries with unit vectors, and the search for the nearest. Each full page of them is on the device in 8 bits, where a
-- product picks candidates. Those, and the entries past the last page, are then scored from their halves.
local glnn = require "glnn"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"

---@class glnn.IndexEntry
---@field text string
---@field value any
---@field vector string # halves

---@class glnn.IndexVectors
---@field entries glnn.IndexEntry[] # more may be appended
---@field page_size integer
---@field package pages table<integer, glnn.Model> # from a query to a page's scores; made when first searched
---@field package context glnn.Context
local Vectors = {}
Vectors.__index = Vectors

local PAGE_SIZE = 4096

---Scores in 8 bits are off by under a thousandth, which may put a few entries ahead of a better one.
local SPARE_CANDIDATES = 32

---Q8_0 has a scale for each block of this many.
local BLOCK = 32

---@param context glnn.Context
---@return glnn.IndexVectors
function Vectors.new(context)
  return setmetatable({ entries = {}, pages = {}, page_size = PAGE_SIZE, context = context }, Vectors)
end

---@param embeddings glnn.Tensor # a row for each text
---@return glnn.Tensor # of length 1, with zeros that fill the last block
function Vectors.unit(embeddings)
  local rows = embeddings:normalize(2, 2)
  local missing = -rows:size(2) % BLOCK
  return missing > 0 and rows:pad { 0, missing } or rows
end

---@param rows glnn.Tensor # from `unit`
---@return string[] # each one's halves
function Vectors.pack(rows)
  local readback = rows:to("float16"):read_async()
  while jobs.has_budget() and not readback:ready() do
    jobs.end_step()
  end
  local bytes, size = readback:result "bytes", 2 * rows:size(2)
  return list.map(list.range(0, rows:size(1) - 1), function(row) return bytes:sub(row * size + 1, (row + 1) * size) end)
end

---@param entries glnn.IndexEntry[]
---@return glnn.Tensor # a row for each
function Vectors:unpack(entries)
  local bytes = table.concat(list.map(entries, function(entry) return entry.vector end))
  local options = { dtype = "float16", context = self.context }
  return glnn.frombytes(bytes, { #entries, #entries[1].vector / 2 }, options):float()
end

---@param self glnn.IndexVectors
---@param position integer # of an entry that has changed
local function drop_page(self, position)
  local number = math.ceil(position / self.page_size)
  if self.pages[number] then self.pages[number]:close() end
  self.pages[number] = nil
end

---Puts the last entry in one's place, so that at most two pages change.
---@param position integer
function Vectors:remove(position)
  drop_page(self, position)
  drop_page(self, #self.entries)
  self.entries[position] = self.entries[#self.entries]
  self.entries[#self.entries] = nil
end

---@param self glnn.IndexVectors
---@param number integer
---@return glnn.Model
local function page(self, number)
  if self.pages[number] then return self.pages[number] end
  local rows = self:unpack(list.slice(self.entries, (number - 1) * self.page_size + 1, number * self.page_size))
  local codes = glnn.encode(rows, "Q8_0")
  local function score(query) return query:linear(codes) end
  self.pages[number] = glnn.compile(score, { { 1, rows:size(2) } }, { context = self.context })
  rows:close()
  return self.pages[number]
end

---@param self glnn.IndexVectors
---@param query glnn.Tensor
---@param most integer # from the pages
---@return glnn.IndexEntry[]
local function candidates(self, query, most)
  local full_pages = math.floor(#self.entries / self.page_size)
  local paged = full_pages * self.page_size
  if paged <= most then return list.slice(self.entries) end
  local scores = list.map(list.range(1, full_pages), function(number)
    jobs.checkpoint()
    return page(self, number)(query)
  end)
  local _, best = glnn.concat(scores, 2)[1]:topk(most)
  local positions = jobs.read(best)
  table.sort(positions)
  return list.join(list.pick(self.entries, positions), list.slice(self.entries, paged + 1))
end

---@param query glnn.Tensor # one row, from `unit`
---@param limit integer
---@return glnn.IndexEntry[] entries # the nearest first
---@return number[] cosines
function Vectors:nearest(query, limit)
  local entries = candidates(self, query, limit + SPARE_CANDIDATES)
  if not entries[1] then return {}, {} end
  local cosines, best = self:unpack(entries):matmul(query[1]):topk(math.min(limit, #entries))
  return list.pick(entries, jobs.read(best)), jobs.read(cosines)
end

function Vectors:close()
  for _, model in pairs(self.pages) do
    model:close()
  end
  self.pages = {}
end

return Vectors
