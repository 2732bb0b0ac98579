local cases = require "spec.support.cases"

local ROOT = "spec/fixtures/onnx"

describe("the ONNX case", function()
  for _, name in ipairs(cases.names(ROOT)) do
    it(name, function() cases.check(ROOT .. "/" .. name) end)
  end
end)
