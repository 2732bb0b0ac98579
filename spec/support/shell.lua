-- Runs a command line, and gives what it printed and its exit status.
return function(command)
  local pipe = assert(io.popen(('(%s) 2>&1; echo "\n$?"'):format(command)))
  local output, status = pipe:read("*a"):match("^(.-)\n(%d+)\n$")
  pipe:close()
  return output, tonumber(status)
end
