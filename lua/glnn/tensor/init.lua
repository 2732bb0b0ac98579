-- The Tensor type, with all of its methods.
require "glnn.tensor.methods.arithmetic"
require "glnn.tensor.methods.attention"
require "glnn.tensor.methods.contents"
require "glnn.tensor.methods.convolution"
require "glnn.tensor.methods.fourier"
require "glnn.tensor.methods.functions"
require "glnn.tensor.methods.indexing"
require "glnn.tensor.methods.naming"
require "glnn.tensor.methods.normalisation"
require "glnn.tensor.methods.padding"
require "glnn.tensor.methods.pooling"
require "glnn.tensor.methods.printing"
require "glnn.tensor.methods.products"
require "glnn.tensor.methods.readback"
require "glnn.tensor.methods.reductions"
require "glnn.tensor.methods.resizing"
require "glnn.tensor.methods.sampling"
require "glnn.tensor.methods.shaping"
require "glnn.tensor.methods.slicing"
require "glnn.tensor.methods.statistics"
require "glnn.tensor.methods.subscripts"
require "glnn.tensor.methods.tokens"
require "glnn.tensor.random"

local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local opaque = require "glnn.sizes.opaque"
local sizes = require "glnn.sizes"

-- Lua drops surplus arguments, and a table of options that PyTorch has and glnn lacks must not be dropped in silence.
for name, method in pairs(class.methods) do
  local info = debug.getinfo(method, "u")
  class.methods[name] = info.isvararg and method
    or function(...)
      local surplus = select(info.nparams + 1, ...)
      if type(surplus) == "table" and not sizes.is_open(surplus) then
        errors.raise("%s: unknown options: it takes no table as argument %d", name, info.nparams)
      end
      return method(...)
    end
end

opaque.accept_in(class.methods)

for event, name in pairs {
  __add = "add",
  __sub = "sub",
  __mul = "mul",
  __div = "div",
  __idiv = "floor_divide",
  __mod = "remainder",
  __pow = "pow",
  __band = "bitwise_and",
  __bor = "bitwise_or",
  __bxor = "bitwise_xor",
  __shl = "bitwise_left_shift",
  __shr = "bitwise_right_shift",
} do
  class.metatable[event] = class.methods[name]
end
-- Lua gives these their operand twice.
function class.metatable.__unm(x) return x:neg() end
function class.metatable.__bnot(x) return x:bitwise_not() end

return class
