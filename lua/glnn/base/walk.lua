-- The depth-first walk of a graph. It does not recurse, so any depth is fine.

---Lists the nodes that `roots` need, each after its inputs.
---@generic T
---@param roots T[]
---@param inputs_of fun(node: T): T[]? # nil leaves a node out; it is called once for each
---@return T[] order
---@return table<T, integer> uses # as a root or as an input, also of the nodes that are left out
local function walk(roots, inputs_of)
  local order, uses = {}, {}
  -- For each depth: the node, its inputs, and how many of them have been visited.
  local path, inputs, visited = {}, { roots }, { 0 }
  local depth = 1
  while depth > 0 do
    visited[depth] = visited[depth] + 1
    local node = inputs[depth][visited[depth]]
    if node then
      uses[node] = (uses[node] or 0) + 1
      local further = uses[node] == 1 and inputs_of(node)
      if further then
        depth = depth + 1
        path[depth] = node
        inputs[depth] = further
        visited[depth] = 0
      end
    else
      order[#order + 1] = path[depth]
      depth = depth - 1
    end
  end
  return order, uses
end

return walk
