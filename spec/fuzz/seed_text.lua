-- Usage: lua seed_text.lua FOLDER
-- Writes the first inputs for the targets of text.lua, into a folder of FOLDER for each.
local files = require "glnn.base.files"
local json = require "glnn.files.json"
local list = require "glnn.base.list"

local FIXTURES = "spec/text/fixtures/"

local cases = json.load(FIXTURES .. "cases.json")
local seeds = {
  tokenizer = list.map(list.keys(cases), function(name) return files.read(FIXTURES .. name .. ".json") end),
  encode = list.map(cases.unigram.cases, function(case) return case.text or "" end),
  template = list.map(json.load(FIXTURES .. "templates.json"), function(case) return case.source end),
  schema = {
    '{"required":["a"],"properties":{"a":{"enum":["x",1]},"b":{"type":"string","minLength":1,"maxLength":2}}}',
    '{"items":{"type":["integer","null"],"minimum":-1.5,"exclusiveMaximum":20},"minItems":1,"maxItems":3}',
    '{"$defs":{"a":{"prefixItems":[true,{"const":0}]}},"anyOf":[{"$ref":"#/$defs/a"},{"allOf":[{"type":"object"}]}]}',
    '{"oneOf":[{"pattern":"^(?!a)[b-é]{1,2}|c+$"},{"format":"date"},{"items":{"$ref":"#"}}],"not":{"enum":["c",2]}}',
  },
}

for target, inputs in pairs(seeds) do
  for index, bytes in ipairs(inputs) do
    files.write(("%s/%s/seed-%d"):format(arg[1], target, index), bytes)
  end
end
