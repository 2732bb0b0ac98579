local cases = require "spec.support.cases"

describe("a TFLite model gives the interpreter's results:", function()
  for _, name in ipairs(cases.names "spec/fixtures/tflite") do
    it(name, function() cases.check("spec/fixtures/tflite/" .. name) end)
  end
end)
