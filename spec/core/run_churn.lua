-- The churn of jobs as a script.
local finished, bytes = dofile "spec/core/churn.lua"(3, 300)
assert(finished > 0 and bytes == 0)
io.write(("%d jobs ended\n"):format(finished))
