local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"
local scratch = require "spec.support.scratch"(after_each)

local MODEL, FIXTURE = "spec/fixtures/embedders/bert", "spec/fixtures/glnn/version1.index"
local WORDS = { "the", "smith", "sword", "bread", "gate", "north", "a" }

local function field(results, name)
  return list.map(results, function(result) return result[name] end)
end

describe("an index", function()
  local embedder
  setup(function() embedder = glnn.text.embedder(MODEL) end)
  teardown(function() embedder:close() end)

  local function cosines(query, texts)
    local rows = embedder(list.join({ query }, texts)):totable()
    local function dot(a, b)
      local sum = 0
      for place = 1, #a do
        sum = sum + a[place] * b[place]
      end
      return sum
    end
    local function cosine(row) return dot(row, rows[1]) / math.sqrt(dot(row, row) * dot(rows[1], rows[1])) end
    return list.map(list.slice(rows, 2), cosine)
  end

  it("finds the nearest entries, in full pages and past them, as they come and go", function()
    local texts = list.map(
      list.range(0, 199),
      function(number)
        return ("%s %s %s"):format(
          WORDS[number % 7 + 1],
          WORDS[math.floor(number / 7) % 7 + 1],
          WORDS[math.floor(number / 49) + 1]
        )
      end
    )
    local index, wanted = embedder:index(), cosines("north gate", texts)
    index.vectors.page_size = 128
    local function check_search()
      local found = index:search("north gate", { limit = 4 })
      local best = list.slice(list.ranking(wanted, function(cosine) return cosine end), 1, 4)
      expect.near(list.pick(wanted, best), field(found, "score"), 5e-4)
      expect.near(list.pick(wanted, field(found, "value")), field(found, "score"), 5e-4)
      assert.same(list.pick(texts, field(found, "value")), field(found, "text"))
      return found[1]
    end
    assert.same({}, index:search "north gate")
    index:add(texts, list.range(1, #texts))
    for _ = 1, 3 do
      local best = check_search()
      assert.equal(1, index:remove(best.text))
      wanted[best.value] = -2
    end
    index:remove(function(_, value)
      if value % 3 == 0 then wanted[value] = -2 end
      return value % 3 == 0
    end)
    check_search()
    assert.equal(#list.filter(wanted, function(cosine) return cosine > -2 end), index:count())
    assert.equal(index:count(), #index:search("a", { limit = 1000 }))
    assert.same({}, index:search("a", { min_score = 1.1 }))
  end)

  it("searches in steps, and puts prompts before queries and entries", function()
    local index = embedder:index { query_prompt = "the ", document_prompt = "a " }
    index:add "sword"
    local job = index:start "smith"
    assert.is_false(job:step(0))
    expect.near(cosines("the smith", { "a sword" }), field(job:result(), "score"), 5e-4)
  end)

  it("takes a folder's own prompts for those", function()
    local prompted = glnn.text.embedder "spec/fixtures/text_models/mpnet_embedder"
    local index = prompted:index()
    index:add "sword"
    local query = prompted("smith", { prompt_name = "query" }):normalize(2, 1)
    local entry = prompted("sword", { prompt_name = "document" }):normalize(2, 1)
    expect.near({ query:dot(entry):item() }, field(index:search "smith", "score"), 5e-4)
    prompted:close()
  end)

  local function filled(from)
    local index = from:index { query_prompt = "the " }
    index:add("a sword\nof the north", { price = 3, tags = { "é" } })
    index:add("bread", false)
    index:add "gate"
    return index
  end

  local function same_results(wanted, found)
    wanted, found = wanted:search "smith", found:search "smith"
    expect.near(field(wanted, "score"), field(found, "score"), 1e-3)
    assert.same({ field(wanted, "text"), field(wanted, "value") }, { field(found, "text"), field(found, "value") })
  end

  it("is saved and loaded, and opens a file of version 1", function()
    local index, path = filled(embedder), scratch { memory = "" } .. "/memory"
    index:save(path)
    same_results(index, embedder:load_index(path))
    same_results(index, embedder:load_index(FIXTURE))
    index:add("north", print)
    expect.error(function() index:save(path) end, "JSON cannot hold a function")
    assert.equal(3, embedder:load_index(path):count())
    embedder:index():save(path)
    assert.equal(0, embedder:load_index(path):count())
  end)

  it("embeds its texts again if another model saved it", function()
    local other = glnn.text.embedder(MODEL, { pooling = "cls" })
    same_results(filled(other), other:load_index(FIXTURE))
    other:close()
  end)

  it("tells long entries apart by their ends", function()
    local index, start = embedder:index(), ("the "):rep(embedder.max_length)
    index:add { start .. "the the", start .. "a a" }
    local found = index:search(start .. "a a")
    assert.equal(start .. "a a", found[1].text)
    assert.is_true(found[2].score < found[1].score)
  end)

  it("refuses a file that is cut short, newer, or no index", function()
    local bytes = files.read(FIXTURE)
    for message, contents in pairs {
      ["cut short"] = bytes:sub(1, -2),
      ["version 2"] = bytes:gsub("1", "2", 1),
      ["not a saved index"] = "{}",
    } do
      expect.error(function() embedder:load_index(scratch { memory = contents } .. "/memory") end, message)
    end
  end)
end)
