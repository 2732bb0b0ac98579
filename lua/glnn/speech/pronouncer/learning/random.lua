---Park and Miller's generator, which gives the same numbers on every Lua, so that equal inputs give equal files.
---@param seed integer
---@return fun(count: integer): integer # from 1 to count
local function random(seed)
  return function(count)
    seed = seed * 48271 % 2147483647
    return seed % count + 1
  end
end

return random
