-- The default context: the first one made, or else the host's, or else one made on first use.
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local host = require "glnn.base.host"
local lazy = require "glnn.base.lazy"

local contexts = {}

---@type glnn.Context?
local default

---@param context glnn.Context
---@return boolean available
---@return string? reason
local function passes_probe(context)
  local passed, problem = pcall(require("glnn.device.description").of, context)
  if passed then return true end
  return false, "glnn: " .. errors.inspect(problem).text
end

---Makes a context, which becomes the default if there is no open one.
---@param options? glnn.ContextOptions
---@return glnn.Context
function contexts.create(options)
  lazy.load_all()
  local context = core.context(options)
  if not default or default:closed() then default = context end
  return context
end

---The context that tensors and models use unless they are given another.
---@return glnn.Context
function contexts.default()
  lazy.load_all()
  if not default or default:closed() then
    default = host.context() or core.context()
    passes_probe(default) -- now, rather than within a job's step; a refusal comes with the first kernel
  end
  return default
end

---Tells whether there is a default context, or one can be made, with a driver that computes rightly; and if not, why.
---@param options? glnn.ContextOptions # asks about a context made with these instead
---@return boolean available
---@return string? reason
function contexts.available(options)
  if options == nil then
    local has_asked, context = pcall(host.context)
    if has_asked and context then return passes_probe(context) end
    if default and not default:closed() then return passes_probe(default) end
  end
  local is_possible, reason = core.available(options)
  if not is_possible then return false, reason end
  local made, trial = pcall(core.context, options)
  if not made then return false, "glnn: " .. errors.inspect(trial).text end
  is_possible, reason = passes_probe(trial)
  trial:close()
  if is_possible then return true end
  return false, reason
end

---The given context, checked, or else the default.
---@param context? glnn.Context
---@return glnn.Context
function contexts.resolve(context)
  if context == nil then return contexts.default() end
  if core.type(context) ~= "context" then errors.raise("expected a context, got %s", tostring(context)) end
  if context:closed() then errors.raise("the context is closed") end
  return context
end

---Makes a context the default.
---@param context glnn.Context
function contexts.set_default(context) default = contexts.resolve(context or false) end

return contexts
