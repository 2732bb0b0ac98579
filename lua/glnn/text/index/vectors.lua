-- Entries with unit vectors, and the search for the nearest. Pages of them are on the device in 8 bits, where a
-- product picks candidates. Those, and the latest few entries, are then scored from their halves.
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
---@field package pages table<integer, { model: glnn.Model, runner: glnn.Runner, count: integer }>
---@field package ranker? { model: glnn.Model, count: integer } # from all scores to that many best positions
---@field package context glnn.Context
local Vectors = {}
Vectors.__index = Vectors

local PAGE_SIZE = 4096

---The last page is made again only for this many new entries.
local PAGE_GROWTH = 64

---Scores in 8 bits are off by under a thousandth, which may put a few entries ahead of a better one.
local SPARE_CANDIDATES = 32

---Q8_0 has a scale for each block of this many.
local BLOCK = 32

---@param context glnn.Context
---@return glnn.IndexVectors
function Vectors.new(context)
  local self = { entries = {}, pages = {}, page_size = PAGE_SIZE, context = context }
  return setmetatable(self, Vectors)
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

---@param self glnn.IndexVectors
---@param entries glnn.IndexEntry[]
---@return glnn.Tensor # a row of halves for each
local function rows_of(self, entries)
  local bytes = table.concat(list.map(entries, function(entry) return entry.vector end))
  local options = { dtype = "float16", context = self.context }
  return glnn.frombytes(bytes, { #entries, #entries[1].vector / 2 }, options)
end

---@param entries glnn.IndexEntry[]
---@param query glnn.Tensor # one row, from `unit`
---@return number[]
function Vectors:cosines(entries, query) return jobs.read((rows_of(self, entries):float() * query):sum(2)) end

---@param self glnn.IndexVectors
---@param position integer # of an entry that has changed
local function drop_page(self, position)
  local number = math.ceil(position / self.page_size)
  if self.pages[number] then self.pages[number].model:close() end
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
---@param count integer # of its entries
---@return glnn.Runner # from a query to their scores
local function page(self, number, count)
  local made, first = self.pages[number], (number - 1) * self.page_size + 1
  if made and made.count == count then return made.runner end
  drop_page(self, first)
  local rows = rows_of(self, list.slice(self.entries, first, first + count - 1))
  local codes = glnn.encode(rows, "Q8_0")
  local function score(query) return query:linear(codes) end
  local model = glnn.compile(score, { { "query", { 1, rows:size(2) } } }, { context = self.context })
  self.pages[number] = { model = model, runner = model:runner { isolated = false }, count = count }
  rows:close()
  return self.pages[number].runner
end

---@param self glnn.IndexVectors
---@param scores glnn.Tensor
---@param count integer
---@return integer[]
local function best_positions(self, scores, count)
  if not self.ranker or self.ranker.count ~= count then
    if self.ranker then self.ranker.model:close() end
    self.ranker = nil
    local function rank(all) return (select(2, all:flatten():topk(count))) end
    self.ranker = { model = glnn.compile(rank, { { -1, PAGE_GROWTH } }, { context = self.context }), count = count }
  end
  return jobs.read(self.ranker.model(scores:reshape(-1, PAGE_GROWTH)))
end

---@param self glnn.IndexVectors
---@param query glnn.Tensor
---@param most integer # from the pages
---@return glnn.IndexEntry[]
local function candidates(self, query, most)
  local paged = #self.entries - #self.entries % PAGE_GROWTH
  if paged <= most then return list.slice(self.entries) end
  local scores = glnn.zeros({ paged }, { context = self.context })
  for number = 1, math.ceil(paged / self.page_size) do
    jobs.checkpoint()
    local before = (number - 1) * self.page_size
    local count = math.min(self.page_size, paged - before)
    local runner = page(self, number, count)
    runner:bind("query", query)
    runner:bind("output1", scores:buffer():view(4 * before, 4 * count))
    runner:execute()
  end
  local positions = best_positions(self, scores, most)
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
  local cosines = self:cosines(entries, query)
  local best = list.slice(list.ranking(cosines, function(cosine) return cosine end), 1, math.min(limit, #entries))
  return list.pick(entries, best), list.pick(cosines, best)
end

function Vectors:close()
  for _, made in pairs(self.pages) do
    made.model:close()
  end
  self.pages = {}
  if self.ranker then self.ranker.model:close() end
end

return Vectors
