-- Einstein summation, as a chain of batched matrix products from left to right.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local slicing = require "glnn.tensor.methods.slicing"

---A tensor with a label for each axis: a letter or, under an ellipsis, a number that counts from its last axis.
---@class glnn.EinsumTerm
---@field tensor glnn.Tensor
---@field labels (string|integer)[]

local function letters(text)
  local found = {}
  for letter in text:gmatch "." do
    found[#found + 1] = letter
  end
  return found
end

---@param text string
---@param hidden integer # how many axes an ellipsis stands for
local function parse(text, hidden)
  local before, after = text:match "^(%a*)%.%.%.(%a*)$"
  if before then return list.join(letters(before), list.range(1 - hidden, 0), letters(after)) end
  return letters(text:match "^%a*$" or errors.raise("einsum: %s is not letters and an ellipsis", check.describe(text)))
end

local function among(labels, others, wanted)
  return list.filter(labels, function(label) return (list.find(others, label) ~= nil) == wanted end)
end

local function axes_of(term, labels)
  return list.map(labels, function(label) return list.find(term.labels, label) end)
end

---Takes the diagonal wherever a label repeats.
---@param term glnn.EinsumTerm
---@return glnn.EinsumTerm
local function without_repeats(term)
  for axis, label in ipairs(term.labels) do
    local first = assert(list.find(term.labels, label))
    if first ~= axis then
      local size = term.tensor:size(axis)
      if term.tensor:size(first) ~= size then errors.raise("einsum: the axes called %s differ in size", label) end
      local squares = term.tensor:movedim(axis, -1):movedim(assert(first), -1):flatten(-2, -1)
      local others = list.filter(term.labels, function(_, at) return at ~= axis and at ~= first end)
      local diagonal = slicing.run(squares, squares:dim(), 0, size, size + 1)
      return without_repeats { tensor = diagonal, labels = list.append(others, { label }) }
    end
  end
  return term
end

---Sums over the labels that nothing later needs.
local function keeping(term, needed)
  local summed = axes_of(term, among(term.labels, needed, false))
  return #summed > 0 and { tensor = term.tensor:sum(summed), labels = among(term.labels, needed, true) } or term
end

---The term as a batch of matrices, with its summed axes broadcast to the given sizes.
local function as_matrices(term, batch, rows, columns, sizes)
  local labels = list.join(batch, rows, columns)
  local x = term.tensor:permute(axes_of(term, labels))
  local shape = list.map(x:bare_shape(), function(size, axis) return sizes[labels[axis]] or size end)
  local matrix = { shapes.count(shape, #batch + 1, #batch + #rows), shapes.count(shape, #batch + #rows + 1) }
  return x:expand(shape):reshape(list.join(list.slice(shape, 1, #batch), matrix))
end

local function contract(a, b, needed)
  a, b = keeping(a, list.join(needed, b.labels)), keeping(b, list.join(needed, a.labels))
  local shared, sizes = among(a.labels, b.labels, true), {}
  local batch, inner = among(shared, needed, true), among(shared, needed, false)
  local rows, columns = among(a.labels, shared, false), among(b.labels, shared, false)
  local function sizes_of(term, labels) return list.pick(term.tensor:bare_shape(), axes_of(term, labels)) end
  for index, size in ipairs(sizes_of(a, inner)) do
    sizes[inner[index]] = size == 1 and sizes_of(b, inner)[index] or size
  end
  local product = as_matrices(a, batch, rows, inner, sizes):matmul(as_matrices(b, batch, inner, columns, sizes))
  local shape = list.join(list.slice(product:bare_shape(), 1, #batch), sizes_of(a, rows), sizes_of(b, columns))
  return { tensor = product:reshape(shape), labels = list.join(batch, rows, columns) }
end

---Without an arrow, the result has the ellipsis and then the letters that occur once, in order.
local function implied_result(inputs)
  local once = list.filter(
    letters((inputs:gsub("%A", ""))),
    function(letter) return select(2, inputs:gsub(letter, "")) == 1 end
  )
  table.sort(once, function(a, b) return a:byte() < b:byte() end)
  return "..." .. table.concat(once)
end

---Sums the products of tensors' elements as an equation such as "bij,bjk->bik" says.
---@param equation string
---@param ... glnn.Tensor|glnn.Tensor[] # one by one, or as a list
---@return glnn.Tensor
local function einsum(equation, ...)
  local tensors, terms, hidden = type((...)) == "table" and ... or { ... }, {}, 0
  equation = check.type("einsum: the equation", equation, "string"):gsub("%s", "")
  local inputs, result = equation:match "^(.-)%->(.*)$"
  inputs = inputs or equation
  if select(2, inputs:gsub(",", "")) + 1 ~= #tensors then
    errors.raise("einsum: %s does not fit %d tensors", check.describe(equation), #tensors)
  end
  for text in (inputs .. ","):gmatch "([^,]*)," do
    local tensor = tensors[#terms + 1]
    local shape, named = class.value(tensor, "einsum").shape, #parse(text, 0)
    local labels = parse(text, #shape - named)
    if #labels ~= #shape then errors.raise("einsum: %s does not fit %s", check.describe(text), shapes.format(shape)) end
    terms[#terms + 1] = without_repeats { tensor = tensor, labels = labels }
    hidden = math.max(hidden, #shape - named)
  end

  local wanted, term = parse(result or implied_result(inputs), hidden), terms[1]
  for index = 2, #terms do
    local later = list.map(list.slice(terms, index + 1), function(other) return other.labels end)
    term = contract(term, terms[index], list.join(wanted, list.unpack(later)))
  end
  term = keeping(term, wanted)
  if #term.labels ~= #wanted then
    errors.raise("einsum: the result of %s repeats a letter, or has one that no input has", check.describe(equation))
  end
  return term.tensor:permute(axes_of(term, wanted))
end

return einsum
