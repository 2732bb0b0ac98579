-- A hub on loopback, for the specs: `lua spec/hub/server.lua FOLDER`. It writes its two ports to FOLDER/ports, answers
-- as FOLDER/routes.json says at each request, and logs to FOLDER/log. The second port stands for another host.
local files = require "glnn.base.files"
local json = require "glnn.files.json"
local socket = require "socket"

local folder = arg[1]
local IDLE_SECONDS = 120

local listeners = { assert(socket.bind("127.0.0.1", 0)), assert(socket.bind("127.0.0.1", 0)) }
local function port_of(listener) return tonumber((select(2, listener:getsockname()))) end
files.write(folder .. "/ports", json.encode { port_of(listeners[1]), port_of(listeners[2]) })

local stalled = {}

local function read_request(peer, port)
  local request = { port = port, target = (peer:receive() or ""):match "^GET (%S+)" }
  for line in function() return peer:receive() end do
    if line == "" then break end
    local name, value = line:match "^(.-): (.*)"
    request[name:lower()] = value
  end
  return request
end

-- A route is a list of replies, of which the last repeats.
local function next_reply(target)
  local routes = json.load(folder .. "/routes.json")
  local replies = routes[target] or { { status = 404 } }
  if not replies[2] then return replies[1] end
  local reply = table.remove(replies, 1)
  json.save(folder .. "/routes.json", routes)
  return reply
end

local function answer(peer, request)
  local reply = next_reply(request.target)
  local body = reply.file and files.read(reply.file) or reply.body or ""
  local offset = reply.file and not reply.ignores_range and tonumber((request.range or ""):match "%d+")
  body = body:sub((offset or 0) + 1)
  local head = { ("HTTP/1.1 %d -"):format(reply.status or offset and 206 or 200), "Connection: close" }
  for name, value in pairs(reply.headers or {}) do
    head[#head + 1] = name .. ": " .. value
  end
  if not reply.has_no_length then head[#head + 1] = "Content-Length: " .. #body end
  socket.sleep(reply.delay or 0)
  peer:send(table.concat(head, "\r\n") .. "\r\n\r\n" .. body:sub(1, reply.cut or reply.stall))
  if reply.stall then return table.insert(stalled, peer) end
  peer:close()
end

while true do
  local listener = socket.select(listeners, nil, IDLE_SECONDS)[1] or os.exit(0)
  local peer = listener:accept()
  local request = read_request(peer, port_of(listener))
  if request.target == "/quit" then os.exit(0) end
  if request.target then
    local log = assert(io.open(folder .. "/log", "a"))
    log:write(json.encode(request), "\n")
    log:close()
    answer(peer, request)
  end
end
