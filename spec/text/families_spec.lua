-- A tiny checkpoint of each family, against what transformers and sentence-transformers gave for it.
local agreement = require "spec.hub_models.agreement"
local json = require "glnn.files.json"

local FOLDER = "spec/fixtures/text_models/"

describe("gives the reference's results:", function()
  for _, row in ipairs(json.load(FOLDER .. "rows.json")) do
    it(row.name .. " as a " .. row.task, function() assert.is_true(agreement.check(row, FOLDER .. row.name) < 1e-4) end)
  end
end)
