-- Requests to the hub, a step at a time. Redirects are followed here, so only this file decides who sees the token.
local core = require "glnn.core"
local environment = require "glnn.hub.environment"
local errors = require "glnn.base.errors"
local jobs = require "glnn.base.jobs"
local native = require "glnn.hub.native"

local client = {}

---@class glnn.HubClient
---@field endpoint string
---@field package origin string
---@field package token string?
---@field connection glnn.transfer.Connection
local Client = {}

---@class glnn.HubRequest
---@field url string
---@field timeout number # the seconds of silence that end it
---@field offset? integer # of the first byte that is wanted
---@field on_body fun(bytes: string, is_whole: boolean) # `is_whole` if the body starts at 0, whatever was asked

---@class glnn.HubResponse
---@field status integer # 0 if there was no answer
---@field headers table<string, string> # by lower-case name
---@field redirect? string
---@field problem? string # why it failed
---@field is_transient? boolean # another try may succeed

local MOST_REDIRECTS = 20
local LONGEST_WAIT = 0.05
local WHOLE, PARTIAL, TIMED_OUT, TOO_MANY_REQUESTS = 200, 206, 408, 429

---@param url string
---@return string? # its scheme, host and port
local function origin_of(url) return url:lower():match "^https?://[^/?#]+" end

---@return glnn.HubClient
function client.new()
  local endpoint = environment.endpoint()
  local self = {
    endpoint = endpoint,
    origin = origin_of(endpoint) or errors.raise("HF_ENDPOINT must begin with https:// or http://"),
    token = environment.token(),
    connection = native.module().connect(environment.authorities()),
  }
  return setmetatable(self, { __index = Client })
end

---Waits a moment for the network. A job leaves most of its step to the others.
---@param connection glnn.transfer.Connection
---@return string bytes
---@return boolean has_ended
---@return string? problem
local function receive(connection)
  local bytes, has_ended, problem = connection:receive(math.floor(1000 * math.min(jobs.time_left() / 4, LONGEST_WAIT)))
  if bytes == "" and not has_ended and jobs.has_budget() then jobs.end_step() end
  return bytes, has_ended, problem
end

---Lets some time pass, without holding up a job's frames.
---@param seconds number
function client.pause(seconds)
  local idle = native.module().connect()
  local deadline = core.clock() + seconds
  repeat
    receive(idle)
  until core.clock() >= deadline
  idle:close()
end

---@param text string
---@return table<string, string>
local function parse_headers(text)
  local headers = {}
  for name, value in text:gmatch "\n([%w-]+):[ \t]*([^\r\n]*)" do
    headers[name:lower()] = value
  end
  return headers
end

---@param self glnn.HubClient
---@param request glnn.HubRequest
---@param url string
---@param is_trusted boolean
---@return glnn.HubResponse
local function exchange(self, request, url, is_trusted)
  local headers = { "User-Agent: glnn/" .. core.version, "Accept-Encoding: identity" }
  if self.token and is_trusted then table.insert(headers, "Authorization: Bearer " .. self.token) end
  if (request.offset or 0) > 0 then table.insert(headers, ("Range: bytes=%d-"):format(request.offset)) end
  self.connection:get(url, headers, environment.proxy(url))
  local heard = core.clock()
  while true do
    local asked = core.clock()
    local bytes, has_ended, problem = receive(self.connection)
    local status, text, redirect = self.connection:response()
    if bytes ~= "" and (status == WHOLE or status == PARTIAL) then
      request.on_body(bytes, status == WHOLE)
      heard = core.clock()
    elseif not has_ended and asked - heard > request.timeout then
      problem = ("no answer in %g seconds"):format(request.timeout)
    end
    if has_ended or problem then
      return { status = status, headers = parse_headers(text), redirect = redirect, problem = problem }
    end
    jobs.checkpoint()
  end
end

---@param self glnn.HubClient
---@param response glnn.HubResponse
---@return string
local function explain(self, response)
  local code = response.headers["x-error-code"]
  if code == "RevisionNotFound" then return "the hub has no such revision" end
  if code == "EntryNotFound" then return "the hub has no such file" end
  local advice = self.token and "check that your token gives access" or "set HF_TOKEN, or run `hf auth login`"
  if code == "GatedRepo" then return "the model is gated: accept its terms on its page, and " .. advice end
  if response.status == 401 or response.status == 403 or response.status == 404 then
    return ("the hub answered %d: check the name, and for a private or gated model %s"):format(response.status, advice)
  end
  return ("the hub answered %d"):format(response.status)
end

---@param self glnn.HubClient
---@param response glnn.HubResponse
---@param origin string
---@return glnn.HubResponse
local function judge(self, response, origin)
  local status = response.status
  local is_success = status == WHOLE or status == PARTIAL
  if response.problem and (is_success or status == 0) then
    local host = origin:match "[^/@]*$"
    response.problem = ("the connection to %s failed: %s"):format(host, response.problem)
    response.is_transient = true
  elseif not is_success then
    response.problem = explain(self, response)
    response.is_transient = status == TIMED_OUT or status == TOO_MANY_REQUESTS or status >= 500
  end
  return response
end

---Makes one try at a request. The token goes only to the hub's own scheme, host and port, and once a redirect has left
---those it goes nowhere.
---@param request glnn.HubRequest
---@return glnn.HubResponse
function Client:get(request)
  local url = request.url
  local is_trusted = true
  local is_secure = self.origin:find "^https" ~= nil
  for _ = 0, MOST_REDIRECTS do
    local origin = origin_of(url)
    if not origin or is_secure and not origin:find "^https" then
      return { status = 0, headers = {}, problem = "the hub redirected to an address that is not secure" }
    end
    is_trusted = is_trusted and origin == self.origin
    local response = exchange(self, request, url, is_trusted)
    if not response.redirect then return judge(self, response, origin) end
    url = response.redirect
  end
  return { status = 0, headers = {}, problem = "the hub redirected too many times" }
end

client.MOST_TRIES = 3

---The seconds before a second try, which later tries multiply.
client.RETRY_SECONDS = 0.5

return client
