-- What a function can ask of the sizes that open_size gives. Each also takes plain numbers.
local opaque = require "glnn.sizes.opaque"
local sizes = require "glnn.sizes"

local open_sizes = {}

open_sizes.equal = sizes.equal
open_sizes.less = sizes.less
open_sizes.at_most = sizes.at_most
open_sizes.fix = sizes.fix
opaque.accept_in(open_sizes)

open_sizes.min = sizes.min
open_sizes.max = sizes.max
open_sizes.quotient = sizes.quotient
open_sizes.floor = sizes.floor
for _, name in ipairs { "min", "max", "quotient", "floor" } do
  open_sizes[name] = opaque.preserving(open_sizes[name])
end

---Tells whether a size comes from open_size, rather than being a plain number.
---@param size any
---@return boolean
function open_sizes.is_open(size) return opaque.is(size) end

return open_sizes
