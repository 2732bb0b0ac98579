-- Small models whose outputs are ONNX Runtime's or LiteRT's, each with a trap in its arithmetic.
local cases = require "spec.support.cases"

local ROOT = "spec/numerics/cases/"

describe("the numerical case", function()
  for _, name in ipairs(cases.names(ROOT)) do
    it(name, function() cases.check(ROOT .. name) end)
  end
end)
