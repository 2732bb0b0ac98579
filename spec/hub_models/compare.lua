-- Usage: compare.lua CHOSEN.json. Compares glnn with each record of reference.py's that the file lists.
package.path = "./?.lua;" .. package.path
local agreement = require "spec.hub_models.agreement"
local json = require "glnn.files.json"

local failures = 0
for _, path in ipairs(json.load(arg[1])) do
  local row = json.load(path)
  local agrees, outcome = pcall(agreement.check, row, row.folder)
  if agrees then
    print(("ok      %s (%s): the largest error is %.1e"):format(row.name, row.task, outcome))
  else
    print(("FAILED  %s (%s): %s"):format(row.name, row.task, tostring(outcome)))
    failures = failures + 1
  end
end
os.exit(failures == 0 and 0 or 1)
