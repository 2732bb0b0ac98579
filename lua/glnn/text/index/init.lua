-- Texts that are found by their meaning, such as a character's memories.
local Vectors = require "glnn.text.index.vectors"
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local list = require "glnn.base.list"
local reading = require "glnn.text.reading"
local saved = require "glnn.text.index.saved"
local task = require "glnn.task"

local index = {}

---@class glnn.IndexOptions
---@field query_prompt? string # goes before each query; by default the folder's "query" prompt
---@field document_prompt? string # and before each entry; by default its "document", "passage" or "corpus" prompt

---@class glnn.SearchResult
---@field text string
---@field value any
---@field score number # its cosine with the query

---Texts, each with a value of yours, to be searched by meaning. Calling it is calling `search`.
---@class glnn.Index: glnn.Task
---@field package embedder glnn.Embedder
---@field package options glnn.IndexOptions
---@field package vectors glnn.IndexVectors
local Index = {}

local PROMPT_NAMES = { query_prompt = { "query" }, document_prompt = { "document", "passage", "corpus" } }

local USUAL_LIMIT = 5

---Texts are embedded this many at a time, which bounds the device's memory.
local BATCH = 1024

---A saved vector that is at least this near to its text's is the same model's, in whatever precision.
local SAME_MODEL = 0.995

---Of the entries in a rehearsal: one, a few, and pages that are ranked in one round, in two and in three.
local SAMPLE_COUNTS = { 1, 3, 64, 192, 8192 }

---@param self glnn.Index
---@param texts string[]
---@param role "query_prompt"|"document_prompt"
---@return glnn.Tensor
local function embed(self, texts, role)
  local prompt, prompts = self.options[role], self.embedder.prompts
  local names = list.filter(PROMPT_NAMES[role], function(name) return (prompts[name] or "") ~= "" end)
  local options = { prompt = prompt, prompt_name = not prompt and names[1] or nil }
  options.truncate = self.embedder.truncate == true -- or the end of a long entry could never be found
  return Vectors.unit(self.embedder:embed(texts, options))
end

---Gives entries their vectors, and then adds all of them.
---@param self glnn.Index
---@param entries glnn.IndexEntry[]
local function add_entries(self, entries)
  for first = 1, #entries, BATCH do
    local batch = list.slice(entries, first, math.min(first + BATCH - 1, #entries))
    local texts = list.map(batch, function(entry) return entry.text end)
    local rows =
      jobs.part((first - 1) / #entries, (first - 1 + #batch) / #entries, embed, self, texts, "document_prompt")
    for row, vector in ipairs(Vectors.pack(rows)) do
      batch[row].vector = vector
    end
  end
  list.append(self.vectors.entries, entries)
end

---Adds a text, or each of a list of texts with its value from a list of those.
---@param text string|string[]
---@param value? any # a search gives it back; to be saved, it must be what JSON can hold
function Index:add(text, value)
  task.check(self)
  local values = type(text) == "string" and { value } or check.type("add: the values", value or {}, "table")
  local entries = list.map(
    reading.texts("add", text),
    function(one, place) return { text = one, value = values[place] } end
  )
  task.finish(self, task.start(self, add_entries, self, entries))
end

---Removes each entry that has this text, or for which a function gives true.
---@param which string|fun(text: string, value: any): boolean
---@return integer count
function Index:remove(which)
  task.check(self)
  if type(which) ~= "string" then check.type("remove: a text or a function", which, "function") end
  local function is_chosen(entry)
    jobs.checkpoint()
    if type(which) == "string" then return entry.text == which end
    return which(entry.text, entry.value) and true or false
  end
  local function work()
    local chosen, count = list.map(self.vectors.entries, is_chosen), 0
    for position = #chosen, 1, -1 do
      if chosen[position] then
        self.vectors:remove(position)
        count = count + 1
      end
    end
    return count
  end
  return task.finish(self, task.start(self, work))
end

---Gives the entries that are nearest in meaning to a query, best first.
---@param query string
---@param options? { limit: integer?, min_score: number? } # at most 5 by default, of any score
---@return glnn.SearchResult[]
function Index:search(query, options) return task.run(self, query, options) end

---Gives the number of entries.
---@return integer
function Index:count()
  task.check(self)
  return #self.vectors.entries
end

---Writes the entries and their vectors, for `embedder:load_index`.
---@param path string
function Index:save(path)
  task.check(self)
  saved.write(check.type("save: the path", path, "string"), list.slice(self.vectors.entries), list.copy(self.options))
end

---@param self glnn.Index
---@param query any
---@param options any
---@return function
local function prepare(self, query, options)
  check.type("search: the query", query, "string")
  options = check.options("search", options, { "limit", "min_score" })
  local limit = check.whole("search: limit", options.limit or USUAL_LIMIT, 1)
  local min_score = check.type("search: min_score", options.min_score or -math.huge, "number")
  return function()
    local entries, scores = self.vectors:nearest(embed(self, { query }, "query_prompt"), limit)
    local function result(entry, place) return { text = entry.text, value = entry.value, score = scores[place] } end
    return list.filter(list.map(entries, result), function(found) return found.score >= min_score end)
  end
end

local class = task.class(Index, {
  name = "glnn.Index",
  what = "index",
  prepare = prepare,
  describe = function(self) return ("%d entries"):format(self:count()) end,
})

---@param embedder glnn.Embedder
---@param options? glnn.IndexOptions
---@return glnn.Index
function index.new(embedder, options)
  task.check(embedder)
  local self = task.new(class)
  self.options = list.copy(check.options("index", options, list.keys(PROMPT_NAMES)))
  for name, prompt in pairs(self.options) do
    check.type("index: " .. name, prompt, "string")
  end
  self.embedder = embedder
  self.vectors = task.own(self, Vectors.new(embedder.model.context))
  return self
end

---@param self glnn.Index
---@param entry glnn.IndexEntry
---@return boolean
local function has_own_vector(self, entry)
  local row = embed(self, { entry.text }, "document_prompt")
  if #entry.vector ~= 2 * row:size(2) then return false end
  return self.vectors:cosines({ entry }, row)[1] >= SAME_MODEL
end

---@param embedder glnn.Embedder
---@param path string
---@return glnn.Index
function index.load(embedder, path)
  local entries, options = errors.loading(path, saved.read, check.type("load_index: the path", path, "string"))
  local self = errors.loading(path, index.new, embedder, options)
  if entries[1] and has_own_vector(self, entries[1]) then
    list.append(self.vectors.entries, entries)
  else
    add_entries(self, entries) -- another model's vectors mean nothing to this one
  end
  return self
end

---Does what any index does with its embedder's results.
---@param embeddings glnn.Tensor # several rows
function index.rehearse(embeddings)
  local rows, query = Vectors.unit(embeddings), Vectors.unit(embeddings:narrow(1, 1, 1))
  local entry = { text = "", vector = Vectors.pack(rows)[1] }
  local vectors = Vectors.new(rows.context)
  for _, count in ipairs(SAMPLE_COUNTS) do
    vectors.entries = list.filled(count, entry)
    vectors:nearest(query, USUAL_LIMIT)
  end
  vectors:close()
end

return index
