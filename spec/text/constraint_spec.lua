local constraint = require "glnn.text.constraint"
local expect = require "spec.support.expect"
local glnn = require "glnn"
local json = require "glnn.files.json"
local list = require "glnn.base.list"

local function load(name)
  local tokenizer = glnn.text.tokenizer("spec/text/fixtures/" .. name .. ".json")
  tokenizer.stop_ids = { 2 }
  return tokenizer
end

local BYTE_LEVEL = load "byte_level"

local function allowed(mask)
  local ids = {}
  for id = 0, #mask * 8 - 1 do
    if math.floor(mask:byte(math.floor(id / 8) + 1) / 2 ^ (id % 8)) % 2 == 1 then ids[#ids + 1] = id end
  end
  return ids
end

local seed = 1

-- What a model that picks among the allowed tokens at random says.
local function babble(tokenizer, options, budget)
  local held, ids = constraint.new(tokenizer, options), {}
  while not held:finished() and #ids < budget do
    local choices = allowed(held:mask(budget - #ids))
    seed = seed * 16807 % 2147483647
    ids[#ids + 1] = choices[seed % #choices + 1]
    held:accept(ids[#ids])
  end
  local stream = tokenizer:stream { after = { 300 } }
  return table.concat(list.map(ids, function(id) return stream:push(id) end)) .. stream:finish()
end

local function fits(schema, text)
  local held = constraint.new(BYTE_LEVEL, { schema = schema })
  return (
    pcall(function()
      for _, id in ipairs(list.join(BYTE_LEVEL:encode(text, { special = false }), { 2 })) do
        held:accept(id)
      end
    end)
  )
end

local function sorts(schema, good, bad)
  assert.same(good, list.filter(list.join(good, bad), function(text) return fits(schema, text) end))
end

describe("choices", function()
  it("allow exactly the tokens that start one", function()
    local choices, expected = { "north", " the knight", "é" }, {}
    for index, piece in ipairs(BYTE_LEVEL:pieces()) do
      local function differs(choice) return piece == "" or choice:sub(1, #piece) ~= piece end
      if not list.all(choices, differs) then expected[#expected + 1] = index - 1 end
    end
    local mask = constraint.new(BYTE_LEVEL, { choices = choices, size = 500 }):mask()
    assert.same({ 64, expected }, { #mask, allowed(mask) })
  end)

  for _, name in ipairs { "byte_level", "sentencepiece" } do
    it("are all reached, even one that starts another: " .. name, function()
      local tokenizer, seen = load(name), {}
      for _ = 1, 80 do
        seen[babble(tokenizer, { choices = { "no", "no way", "🦊" } }, 20)] = true
      end
      assert.same({ "no", "no way", "🦊" }, list.keys(seen))
    end)
  end
end)

describe("a schema", function()
  local ACTION = {
    type = "object",
    required = { "say", "mood", "gold", "items" },
    properties = {
      say = { type = "string" },
      mood = { enum = { "calm", "angry" } },
      gold = { type = "integer", minimum = -5, maximum = 120 },
      items = { type = "array", items = { type = "string", maxLength = 3 }, minItems = 1 },
      flee = { type = "boolean", description = "Optional" },
    },
  }

  for _, name in ipairs { "byte_level", "sentencepiece" } do
    it("is kept to, and finished within the budget: " .. name, function()
      local tokenizer = load(name)
      for budget = 48, 88, 4 do
        local text = babble(tokenizer, { schema = ACTION }, budget)
        local action = json.decode(text)
        assert.matches('^{"say":', text)
        assert.truthy(list.find({ "calm", "angry" }, action.mood))
        assert.is_true(action.gold >= -5 and action.gold <= 120 and action.gold % 1 == 0)
        assert.is_true(select(2, action.items[1]:gsub("[^\128-\191]", "")) <= 3)
      end
    end)
  end

  it("allows exactly the numbers in its range", function()
    for _, range in ipairs { { 0, 9 }, { -120, -7 }, { -1, 100 }, { 15, 15 }, { -0.25, 10.5 }, { 0.75, 1.25 } } do
      local low, high = range[1], range[2]
      local near = { -1000, -99, -10, -1, 0, 1, 10, 99, 1000 }
      for offset = -1, 1, 0.25 do
        list.append(near, { low + offset, high + offset })
      end
      for _, number in ipairs(near) do
        local text, within = json.encode(number), number >= low and number <= high
        assert.equal(within and number % 1 == 0, fits({ type = "integer", minimum = low, maximum = high }, text), text)
        assert.equal(within, fits({ type = "number", minimum = low, maximum = high }, text), text)
        if low < high then
          local open = { type = "number", exclusiveMinimum = low, exclusiveMaximum = high }
          assert.equal(number > low and number < high, fits(open, text), text)
        end
      end
    end
    sorts({ type = "number" }, { "0", "-0.5", "123456789012.10" }, { "", "-", "-0", "01", "1.", ".5" })
  end)

  it("counts characters and items", function()
    sorts({ minLength = 1, maxLength = 2 }, { '"é"', '"\\n🦊"' }, { '""', '"abc"', '"\n"', '"\\x"' })
    sorts({ items = { const = 1 }, maxItems = 2 }, { "[]", "[1]", "[1, 1]" }, { "[1,1,1]", "[1,]", "[2]" })
    sorts({ items = { const = 1 }, minItems = 2 }, { "[1,1]", "[1,1,1,1]" }, { "[]", "[1]" })
    sorts({ prefixItems = { { type = "null" }, { type = "boolean" } } }, { "[null,true]" }, { "[true,null]" })
  end)

  it("lets optional members be left out", function()
    local schema = { properties = { a = { const = 1 }, b = { const = 2 } } }
    sorts(schema, { "{}", '{"a":1}', '{"b": 2}', '{"a":1, "b":2}' }, { '{,"b":2}', '{"a":1,}', '{"c":1}' })
  end)

  it("takes alternatives, references, free values and JSON text", function()
    local text = '{"$defs": {"n": {"type": "integer"}}, "anyOf": [{"$ref": "#/$defs/n"}, {"type": "null"}]}'
    sorts(text, { "5", "null" }, { "true" })
    sorts('{"type": ["string", "null"], "enum": ["a", null]}', { '"a"', "null" }, { "false" })
    sorts({ type = "object" }, { "{}", '{"a": [1, {"b": null}], "c": "d"}' }, { "[]", '{"a"}' })
  end)

  it("is refused by the name of what glnn lacks, or when nothing can fit", function()
    local function refuses(options, ...)
      expect.error(function() constraint.new(BYTE_LEVEL, options) end, ...)
    end
    refuses({ schema = { type = "string", pattern = "a+" } }, "unsupported schema keyword 'pattern'")
    refuses({ schema = { type = "text" } }, "type must be one of")
    refuses({ schema = { type = "integer", minimum = 0.2, maximum = 0.8 } }, "no text fits")
    refuses({ schema = { type = "string", maxLength = 1e9 } }, "maxLength")
    refuses(
      { schema = { ["$defs"] = { a = { items = { ["$ref"] = "#/$defs/a" } } }, ["$ref"] = "#/$defs/a" } },
      "itself"
    )
    refuses({ choices = {} }, "at least one")
    refuses({ choices = { "a" }, schema = {} }, "either")
  end)
end)
