local churn = require "spec.core.churn"

describe("jobs that are cancelled, dropped and collected at random", function()
  for seed = 1, 2 do
    it(("leave the others right, and hold nothing (seed %d)"):format(seed), function()
      local finished, bytes = churn(seed, 150)
      assert.is_true(finished > 0)
      assert.equal(0, bytes)
    end)
  end
end)
