-- Usage, by `make doctor-results`: lua tools/doctor_results.lua > lua/glnn/doctor/results.lua
-- Stores what the doctor's cases give. Run it on a driver on which the specs pass.
local cases = require "glnn.doctor.cases"
local checks = require "glnn.doctor.checks"
local list = require "glnn.base.list"

print "-- The digest of each case's result. `make doctor-results` writes this file."
print "return {"
for _, case in ipairs(cases) do
  local digest = list.map(checks.run(case), function(number) return ("%.9g"):format(number) end)
  print(("  [%q] = { %s },"):format(case.name, table.concat(digest, ", ")))
end
print "}"
