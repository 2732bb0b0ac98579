-- Small functions on lists. None changes its arguments, except `append`.
local list = {}

---@diagnostic disable-next-line: deprecated
list.unpack = table.unpack or unpack -- luacheck: ignore 113 143

---@generic T, U
---@param items T[]
---@param transform fun(item: T, index: integer): U
---@return U[]
function list.map(items, transform)
  local result = {}
  for index, item in ipairs(items) do
    result[index] = transform(item, index)
  end
  return result
end

---@generic T
---@param items T[]
---@param keep fun(item: T, index: integer): any
---@return T[]
function list.filter(items, keep)
  local result = {}
  for index, item in ipairs(items) do
    if keep(item, index) then result[#result + 1] = item end
  end
  return result
end

---@generic T
---@param items T[]
---@param test fun(item: T, index: integer): any
---@return boolean
function list.all(items, test)
  for index, item in ipairs(items) do
    if not test(item, index) then return false end
  end
  return true
end

---@generic T
---@param items T[]
---@param test fun(item: T, index: integer): any
---@return boolean
function list.any(items, test)
  for index, item in ipairs(items) do
    if test(item, index) then return true end
  end
  return false
end

---@param items any[]
---@param wanted any
---@return integer? index
function list.find(items, wanted)
  for index, item in ipairs(items) do
    if item == wanted then return index end
  end
end

---@param items any[]
---@return boolean
function list.are_distinct(items)
  return list.all(items, function(item, index) return list.find(items, item) == index end)
end

---Items `first` to `last`, by default all of them.
---@generic T
---@param items T[]
---@param first? integer
---@param last? integer
---@return T[]
function list.slice(items, first, last)
  local result = {}
  for index = first or 1, last or #items do
    result[#result + 1] = items[index]
  end
  return result
end

---A copy with one item replaced.
---@generic T
---@param items T[]
---@param index integer
---@param item T
---@return T[]
function list.with(items, index, item)
  local result = list.slice(items)
  result[index] = item
  return result
end

---@generic T
---@param items T[]
---@param more T[]
---@return T[] items
function list.append(items, more)
  for _, item in ipairs(more) do
    items[#items + 1] = item
  end
  return items
end

---@param ... any[]
---@return any[]
function list.join(...)
  local result = {}
  for _, items in ipairs { ... } do
    list.append(result, items)
  end
  return result
end

---@generic T
---@param count integer
---@param item T
---@return T[]
function list.filled(count, item)
  local result = {}
  for index = 1, count do
    result[index] = item
  end
  return result
end

---@param first integer
---@param last integer
---@return integer[]
function list.range(first, last)
  local result = {}
  for number = first, last do
    result[#result + 1] = number
  end
  return result
end

---The items at the given indices.
---@generic T
---@param items T[]
---@param indices integer[]
---@return T[]
function list.pick(items, indices)
  return list.map(indices, function(index) return items[index] end)
end

---The indices of the items, from the largest value down. Those of equal value keep their order.
---@generic T
---@param items T[]
---@param value_of fun(item: T): number
---@return integer[]
function list.ranking(items, value_of)
  local order, values = list.range(1, #items), {}
  for index, item in ipairs(items) do
    values[index] = value_of(item)
  end
  table.sort(order, function(a, b) return values[a] > values[b] or values[a] == values[b] and a < b end)
  return order
end

---@param a any[]
---@param b any[]
---@return boolean
function list.equal(a, b)
  if #a ~= #b then return false end
  for index, item in ipairs(a) do
    if item ~= b[index] then return false end
  end
  return true
end

---A table with the same keys and values.
---@generic T: table
---@param map T
---@return T
function list.copy(map)
  local copy = {}
  for key, value in pairs(map) do
    copy[key] = value
  end
  return copy
end

---The keys of a table, sorted.
---@param map table
---@return any[]
function list.keys(map)
  local keys = {}
  for key in pairs(map) do
    keys[#keys + 1] = key
  end
  table.sort(keys)
  return keys
end

return list
