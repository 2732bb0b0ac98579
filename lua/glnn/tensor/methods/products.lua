-- Matrix products.
local class = require "glnn.tensor.class"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local oversized = require "glnn.tensor.oversized"
local promotion = require "glnn.tensor.promotion"
local shapes = require "glnn.base.shapes"
local sizes = require "glnn.sizes"
local slicing = require "glnn.tensor.methods.slicing"
local tracing = require "glnn.tensor.tracing"

---@class glnn.Tensor
local Tensor = class.methods

---An integer product that has wrapped is some multiple of 2^32 from the truth. Casting that to its dtype is a fault.
---@param product glnn.Tensor
---@param estimate glnn.Tensor # the same in floats
---@return glnn.Tensor
local function without_wrapping(product, estimate)
  local lost = ((estimate - product:float()) / 2 ^ 32):round() * 2 ^ 32
  return product + lost:to(product.dtype)
end

---Multiplies matrices, broadcasting the axes before the last two. A list is a row on the left, a column on the right.
---@param other glnn.Tensor
---@return glnn.Tensor
function Tensor:matmul(other)
  local a, b = class.value(self, "matmul"), class.value(other, "matmul")
  if #a.shape == 0 or #b.shape == 0 or not sizes.equal(a.shape[#a.shape], b.shape[math.max(#b.shape - 1, 1)]) then
    errors.raise(
      "matmul: cannot multiply %s by %s: the inner sizes differ",
      shapes.format(a.shape),
      shapes.format(b.shape)
    )
  end
  if #b.shape == 1 then return self:matmul(other:unsqueeze(2)):squeeze(-1) end
  if #a.shape == 1 then return self:unsqueeze(1):matmul(other):squeeze(-2) end
  local dtype = dtypes.widened(dtypes.common(a.dtype, b.dtype))
  local product = tracing.apply("matmul", { promotion.cast(self, dtype), promotion.cast(other, dtype) })
  return dtypes.is_narrowed(dtype) and without_wrapping(product, self:float():matmul(other:float())) or product
end

local function product_of_rank(what, rank, a, b)
  if #class.value(a, what).shape ~= rank or #class.value(b, what).shape ~= rank then
    errors.raise("%s: expected %d axes each, got %s and %s", what, rank, shapes.format(a.shape), shapes.format(b.shape))
  end
  return a:matmul(b)
end

---Multiplies two matrices.
---@param other glnn.Tensor
---@return glnn.Tensor
function Tensor:mm(other) return product_of_rank("mm", 2, self, other) end

---Multiplies two batches of matrices.
---@param other glnn.Tensor
---@return glnn.Tensor
function Tensor:bmm(other) return product_of_rank("bmm", 3, self, other) end

---Gives x times the transposed weight, plus the bias.
---@param weight glnn.Tensor # outputs x inputs
---@param bias? glnn.Tensor
---@return glnn.Tensor
function Tensor:linear(weight, bias)
  local x, matrix = class.value(self, "linear").shape, class.value(weight, "linear").shape
  if #matrix ~= 2 or not sizes.equal(x[#x], matrix[2]) then
    errors.raise("linear: weight %s does not fit the last axis of input %s", shapes.format(matrix), shapes.format(x))
  end
  local function times(rows) return self:matmul(rows:t()) end
  local parts = oversized.parts(weight, self)
  local product = parts and slicing.concat(list.map(parts, times), -1) or times(weight)
  return bias and product + bias or product
end

---Gives the sum of the products of two lists.
---@param other glnn.Tensor
---@return glnn.Tensor
function Tensor:dot(other) return Tensor.flatten(self):matmul(Tensor.flatten(other)) end

---Gives the matrix of the products of two lists.
---@param other glnn.Tensor
---@return glnn.Tensor
function Tensor:outer(other) return Tensor.flatten(self):unsqueeze(2) * Tensor.flatten(other) end
