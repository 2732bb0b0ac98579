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

  it("tells null from false and nothing, and an empty object from an empty list", function()
    sorts(
      '{"properties": {"a": {"const": null}}, "required": ["a"]}',
      { '{"a": null}' },
      { '{"a": false}', '{"a": 7}' }
    )
    sorts('{"const": {"loot": null}}', { '{"loot":null}' }, { "[]", "{}" })
    sorts('{"enum": ["north", null, {}]}', { '"north"', "null", "{}" }, { "false", "[]" })
    sorts({ enum = { json.null, json.object() } }, { "null", "{}" }, { "false", "[]" })
  end)

  it("keeps the order of properties that were read from JSON", function()
    local text = '{"properties": {"why": {"const": 1}, "act": {"const": 2}}, "required": ["act"]}'
    sorts(text, { '{"why":1,"act":2}', '{"act":2}' }, { '{"act":2,"why":1}', '{"why":1}' })
  end)

  it("holds every keyword that stands beside enum, const, $ref and allOf", function()
    local die = { ["$defs"] = { ["a die"] = { enum = { 4, 8, 20 } } }, ["$ref"] = "#/$defs/a%20die", maximum = 8 }
    sorts(die, { "4", "8" }, { "20" })
    sorts({ type = "string", enum = { "left", "up", 1 }, minLength = 3 }, { '"left"' }, { '"up"', "1" })
    sorts({ enum = { { 1 }, { 2 } }, items = { minimum = 2 } }, { "[2]" }, { "[1]" })
    sorts({ allOf = { { type = "integer", minimum = 2 }, { maximum = 3 } }, minimum = 3 }, { "3" }, { "2", "4" })
    local closed = { properties = { a = true }, additionalProperties = false }
    sorts({ allOf = { closed, { properties = { b = true } } } }, { '{"a":1}' }, { '{"b":1}' })
    sorts({ anyOf = { { type = "string" }, { type = "null" } }, maxLength = 1 }, { '"a"', "null" }, { '"ab"' })
  end)

  it("limits members and items without a type", function()
    sorts({ additionalProperties = { type = "boolean" } }, { '{"lit": true}' }, { '{"lit": 3}' })
    sorts({ items = false }, { "[]" }, { "[1]" })
    local map =
      { patternProperties = { ["^a"] = { type = "null" } }, propertyNames = { maxLength = 2 }, maxProperties = 1 }
    sorts(map, { '{"ab":null}' }, { '{"ab":1}', '{"abc":null}', '{"a":null,"ab":null}' })
    sorts({ properties = { a = true, b = true, c = true }, minProperties = 2 }, { '{"a":1,"c":1}' }, { '{"b":1}' })
    sorts({ items = { enum = { 1, 12 } }, uniqueItems = true }, { "[12,1]", "[1]" }, { "[1,1]", "[12,1,12]" })
    sorts({ items = { enum = list.range(1, 12) }, uniqueItems = true }, { "[1,11,12]" }, { "[1,1]", "[12,12]" })
  end)

  it("fits just one part of oneOf, and follows not and if", function()
    sorts({ oneOf = { { type = "integer" }, { minimum = 2 } } }, { "1", "2.5" }, { "3", "3.0", "1.5" })
    sorts({ type = "string", oneOf = { { pattern = "a" }, { pattern = "b" } } }, { '"xa"', '"b"' }, { '"ab"', '"x"' })
    local either = { oneOf = { { required = { "a" } }, { required = { "b" } } }, properties = { a = true, b = true } }
    sorts(either, { '{"a":1}', '{"b":1}' }, { "{}", '{"a":1,"b":1}' })
    sorts({ type = "string", ["not"] = { enum = { "a.", "b" } } }, { '"ab"', '""' }, { '"a."', '"b"' })
    local signed = { type = "integer", ["if"] = { minimum = 0 }, ["then"] = { const = 5 }, ["else"] = { const = -1 } }
    sorts(signed, { "5", "-1" }, { "0", "-5" })
    local paired = { properties = { a = true, b = true }, dependentRequired = { a = { "b" } } }
    sorts(paired, { "{}", '{"a":1,"b":1}' }, { '{"a":1}' })
  end)

  it("takes pydantic's tagged unions and annotations", function()
    local text = [[{"deprecated": true, "x-note": 1, "discriminator": {"propertyName": "kind"}, "oneOf": [
      {"type": "object", "properties": {"kind": {"const": "buy"}, "count": {"type": "integer"}}, "required": ["count"]},
      {"type": "object", "properties": {"kind": {"const": "leave", "default": "leave"}}}]}]]
    sorts(text, { '{"kind": "buy", "count": 2}', '{"kind": "leave"}' }, { '{"kind": "buy"}', '{"kind": "sell"}', "{}" })
  end)

  it("follows a pattern", function()
    sorts({ pattern = "^[a-h][1-8]$" }, { '"e4"' }, { '"i4"', '"e44"', '" e4"' })
    sorts({ pattern = "é|^x", maxLength = 2 }, { '"aé"', '"xy"' }, { '"yx"', '"aaé"', '"è"' })
    sorts({ pattern = [[^(?!.*\.\.)(a?|[\d."])*$]] }, { '""', '"a.1\\"."' }, { '"a..1"', '"b"' })
    sorts({ pattern = [[^[^\sĀ-狐]{2,3}?$]] }, { '"ÿ🦊"', '"a狑b"' }, { '"aĀ"', '"a狐"', '"a\\n"', '"abcd"' })
  end)

  it("follows the common formats", function()
    for format, texts in pairs {
      date = { "2032-02-29", "2031-02-29", "2031-13-01", "2031-04-31", "soon" },
      ["date-time"] = { "2031-04-17T23:59:00.5+01:00", "2031-04-17T24:00:00Z", "2031-04-17T10:00:00" },
      duration = { "P1DT2H", "P", "PT", "P1H" },
      email = { "a.b@inn.example", "a..b@inn.example", "inn.example" },
      uri = { "https://inn.example/a%20b?c=1", "https://inn.example/a b", "inn" },
      ipv4 = { "10.0.0.255", "10.0.0.256", "10.0.01.1" },
      uuid = { "123e4567-e89b-12d3-a456-426614174000", "123e4567" },
    } do
      local quoted = list.map(texts, function(text) return json.encode(text) end)
      sorts({ type = "string", format = format }, { quoted[1] }, list.slice(quoted, 2))
    end
  end)

  it("allows only multiples, and no number that would be read as an exclusive bound", function()
    sorts({ type = "integer", multipleOf = 15 }, { "0", "-45", "1005" }, { "10", "1006" })
    sorts({ multipleOf = 0.25 }, { "3", "-1.5", "0.750" }, { "0.7", "0.751" })
    sorts({ exclusiveMaximum = 1e12 }, { "999999999999.99" }, { "999999999999.999999999" })
  end)

  it("may refer to itself, to a bounded depth", function()
    local nested = { type = "array", items = { ["$ref"] = "#" } }
    sorts(nested, { "[]", "[[],[[[[]]]]]" }, { "[1]", ("["):rep(9) .. ("]"):rep(9) })
  end)

  it("takes work in proportion to its optional properties", function()
    local function steps_for(count)
      local properties, steps = {}, 0
      for index = 1, count do
        properties["p" .. index] = { type = "boolean" }
      end
      local job = glnn.job(constraint.new, BYTE_LEVEL, { schema = { properties = properties } })
      while not job:step(0) do
        steps = steps + 1
      end
      return steps
    end
    assert.is_true(steps_for(300) < 3.5 * steps_for(100))
  end)

  it("raises an error rather than be cut short", function()
    local held = constraint.new(BYTE_LEVEL, { schema = ACTION })
    expect.error(function() held:mask(5) end, "a whole answer needs", "leaves 5")
  end)

  it("is refused by the name of what glnn lacks, or when nothing can fit", function()
    local function refuses(options, ...)
      expect.error(function() constraint.new(BYTE_LEVEL, options) end, ...)
    end
    refuses({ schema = { contains = true } }, "unsupported schema keyword 'contains'")
    refuses({ schema = { uniqueItems = true } }, "unsupported schema keyword 'uniqueItems'")
    refuses({ schema = { minProperties = 2 } }, "unsupported schema keyword 'minProperties'")
    refuses({ schema = { ["not"] = { multipleOf = 2 } } }, "unsupported schema keyword 'multipleOf'")
    refuses({ schema = { pattern = "(a)\\1" } }, "unsupported schema pattern", "\\1")
    refuses({ schema = { max_length = 5 } }, "did you mean 'maxLength'")
    refuses({ schema = { type = "text" } }, "type must be one of")
    refuses({ schema = { type = "integer", minimum = 0.2, maximum = 0.8 } }, "no text fits")
    refuses({ schema = { type = "string", maxLength = 1e9 } }, "maxLength")
    refuses({ schema = { ["$ref"] = "#" } }, "itself")
    refuses({ choices = {} }, "at least one")
    refuses({ choices = { "a" }, schema = {} }, "either")
  end)
end)
