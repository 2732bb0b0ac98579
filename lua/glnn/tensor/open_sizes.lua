-- What a compiled function can ask of sizes that it leaves open. Each also takes plain numbers.
local sizes = require "glnn.sizes"

local open_sizes = {}

open_sizes.is_open = sizes.is_open
open_sizes.min = sizes.min
open_sizes.max = sizes.max
open_sizes.quotient = sizes.quotient
open_sizes.floor = sizes.floor
open_sizes.equal = sizes.equal
open_sizes.less = sizes.less
open_sizes.at_most = sizes.at_most
open_sizes.fix = sizes.fix

return open_sizes
