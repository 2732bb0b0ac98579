-- Starts spec/hub/server.lua, and points glnn at it with a new cache for each test.
local files = require "glnn.base.files"
local json = require "glnn.files.json"
local list = require "glnn.base.list"
local shell = require "spec.support.shell"
local socket = require "socket"
local store = require("glnn.core").store

local interpreter = rawget(_G, "jit") and "luajit" or "lua5.4"

local function hash(program, path, prefix)
  return (shell(("(printf '%s'; cat '%s') | %s"):format(prefix, path, program)):match "^%x+")
end

return function(busted)
  local hub = { COMMIT = ("a"):rep(40), interpreter = interpreter }
  local variable = store.variable
  local folder, process, ports, routes
  local served = {}

  busted.setup(function()
    folder = shell("mktemp -d"):match "%S+"
    process = assert(io.popen(("%s spec/hub/server.lua %s"):format(interpreter, folder)))
    for _ = 1, 1000 do
      if files.size(folder .. "/ports") then break end
      socket.sleep(0.02)
    end
    ports = json.load(folder .. "/ports")
    hub.endpoint = ("http://127.0.0.1:%d"):format(ports[1])
    hub.elsewhere = ("http://127.0.0.1:%d"):format(ports[2])
    hub.home = folder .. "/home"
    hub.cached = hub.home .. "/hub/models--owner--name"
    store.variable = function(name) return hub.variables[name] end
    require("glnn.hub.client").RETRY_SECONDS = 0
  end)

  busted.before_each(function()
    shell(("rm -rf %s/home %s/log"):format(folder, folder))
    hub.variables = { HF_ENDPOINT = hub.endpoint, HF_HOME = hub.home }
    routes = { ["/"] = { {} } }
    json.save(folder .. "/routes.json", routes)
  end)

  busted.teardown(function()
    store.variable = variable
    local peer = assert(socket.connect("127.0.0.1", ports[1]))
    peer:send "GET /quit HTTP/1.1\r\n\r\n"
    peer:close()
    process:close()
    shell("rm -r " .. folder)
  end)

  function hub.route(target, ...)
    routes = json.load(folder .. "/routes.json")
    routes[target] = { ... }
    json.save(folder .. "/routes.json", routes)
  end

  -- Gives a file with these contents, and its hashes as other programs compute them.
  function hub.file(bytes)
    if not served[bytes] then
      local path = ("%s/%s"):format(folder, require("glnn.core").hash(bytes))
      files.write(path, bytes)
      local sha1 = hash("sha1sum", path, ("blob %d\\0"):format(#bytes))
      served[bytes] = { path = path, sha1 = sha1, sha256 = #bytes > 1000 and hash("sha256sum", path, "") or nil }
    end
    return served[bytes]
  end

  function hub.target(name, commit) return ("/owner/name/resolve/%s/%s"):format(commit or hub.COMMIT, name) end

  function hub.tree_target(commit)
    return ("/api/models/owner/name/tree/%s?recursive=true&expand=false"):format(commit or hub.COMMIT)
  end

  -- Makes owner/name a repository with these files, and gives their list.
  function hub.publish(contents, revision, commit)
    local entries = list.map(list.keys(contents), function(name)
      local file, size = hub.file(contents[name]), #contents[name]
      hub.route(hub.target(name, commit), { file = file.path })
      local lfs = file.sha256 and { oid = file.sha256, size = size }
      return { type = "file", path = name, size = size, oid = file.sha1, lfs = lfs }
    end)
    local about = { body = json.encode { sha = commit or hub.COMMIT } }
    hub.route("/api/models/owner/name/revision/" .. (revision or "main"), about)
    hub.route(hub.tree_target(commit), { body = json.encode(entries) })
    return entries
  end

  -- The requests since the last call, whose targets match.
  function hub.requests(pattern)
    local found = {}
    for line in (files.size(folder .. "/log") and files.read(folder .. "/log") or ""):gmatch "[^\n]+" do
      local request = json.decode(line)
      if request.target:find(pattern or "") then found[#found + 1] = request end
    end
    os.remove(folder .. "/log")
    return found
  end

  -- The names of the files that were asked for since the last call, sorted.
  function hub.fetched()
    local names = list.map(
      hub.requests "/resolve/",
      function(request) return request.target:match "/resolve/%x+/(.*)" end
    )
    table.sort(names)
    return names
  end

  -- A command line that runs the command against this hub.
  function hub.command(words, more)
    local variables = ("HF_ENDPOINT=%s HF_HOME=%s %s"):format(hub.endpoint, hub.home, more or "")
    return ('env -i LUA_PATH="$LUA_PATH" LUA_CPATH="$LUA_CPATH" %s %s bin/glnn %s'):format(
      variables,
      interpreter,
      words
    )
  end

  return hub
end
