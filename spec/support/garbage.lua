-- The kilobytes that 20 calls of `body(number)` allocate, once earlier ones have grown the stack.
return function(body)
  local jit, least = rawget(_G, "jit"), math.huge
  if jit then
    jit.off() -- its traces count as garbage, and when it makes them depends on addresses
    jit.flush() -- or those that it has would still grow branches
  end
  collectgarbage "stop"
  for _ = 1, 3 do
    local before = collectgarbage "count"
    for call = 1, 20 do
      body(call)
    end
    least = math.min(least, collectgarbage "count" - before)
  end
  collectgarbage "restart"
  if jit then jit.on() end
  return least
end
