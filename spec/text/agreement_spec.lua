-- Compares with Hugging Face's results, as fixtures/make.py recorded them. `make test-tokenizers` uses real models.
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"

local FOLDER = (os.getenv("TOKENIZER_CASES") or "spec/text/fixtures") .. "/"

local function differences(tokenizer, case)
  local found = {}
  local function compare(what, expected, actual)
    if json.encode(expected) == json.encode(actual) then return end
    local subject = json.encode(case.text or case.ids)
    found[#found + 1] = ("%s of %s:\n  %s\n  %s"):format(what, subject, json.encode(expected), json.encode(actual))
  end
  if case.text then
    local ids, type_ids = tokenizer:encode(case.text, { pair = case.pair, max_length = case.max_length })
    compare("ids", case.ids, ids)
    compare("type ids", case.type_ids, type_ids)
  end
  if case.decoded then
    compare("text", case.decoded, tokenizer:decode(case.ids))
    compare("whole text", case.whole, tokenizer:decode(case.ids, { special = true }))
  end
  return found
end

describe("a tokenizer agrees with Hugging Face's:", function()
  for name, recorded in pairs(json.load(FOLDER .. "cases.json")) do
    for _, file in ipairs { name .. ".json", recorded.gguf and name .. ".gguf" or nil } do
      it(file, function()
        local tokenizer, wrong = glnn.text.tokenizer(FOLDER .. file), {}
        for _, case in ipairs(recorded.cases) do
          -- GGUF does not say how to lay out a pair.
          if not (case.pair and file:find("gguf$")) then wrong[#wrong + 1] = differences(tokenizer, case)[1] end
        end
        assert.is_true(#recorded.cases > 0)
        assert(
          #wrong == 0,
          ("%d differ, such as\n%s"):format(#wrong, table.concat(wrong, "\n", 1, math.min(#wrong, 3)))
        )
      end)
    end
  end
end)

describe("a tokenizer's spans are Hugging Face's:", function()
  local recorded = json.load(FOLDER .. "cases.json")
  for name, expected in pairs(json.load(FOLDER .. "spans.json")) do
    it(name, function()
      local tokenizer = glnn.text.tokenizer(FOLDER .. name .. ".json")
      for index, bounds in ipairs(expected) do
        local case = recorded[name].cases[index]
        local spans = tokenizer:spans(case.text)
        assert.same(case.ids, list.map(spans, function(span) return span.id end))
        local found = list.map(spans, function(span) return ("%d-%d"):format(span.start, span.stop) end)
        assert.equal(bounds, table.concat(found, " "), json.encode(case.text))
      end
    end)
  end
end)
