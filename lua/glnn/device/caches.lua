-- What modules keep for each context. Each cache is private to the module that defines it, and goes with the context.
local caches = {}

---@generic T
---@param make fun(context: glnn.Context): T
---@return fun(context: glnn.Context): T # gives the context's own, made on first use
function caches.define(make)
  return function(context)
    local state = context:state()
    state[make] = state[make] or make(context)
    return state[make]
  end
end

return caches
