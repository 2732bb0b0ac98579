-- Resource variables, which each runner keeps from run to run. A handle is a constant: its variable's number.
local common = require "glnn.import.tflite.common"
local create = require "glnn.tensor.create"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"
local state = require "glnn.tensor.state"
local tracing = require "glnn.tensor.tracing"

---@type table<string, glnn.TfliteEntry>
local entries = {}

---A model's variables, by number. Each gets its state, and so its shape, where it is first used.
---@class glnn.TfliteVariables
---@field names string[]
---@field states table<integer, glnn.State>

---@param variables glnn.TfliteVariables
---@param handle glnn.Tensor
---@param like { shape: integer[], dtype: string }|glnn.Tensor
---@return glnn.State
local function state_of(variables, handle, like)
  local number = common.integer(handle, "a variable's handle")
  local name = variables.names[number] or errors.raise "the handle is of no variable"
  variables.states[number] = variables.states[number] or state.new(like.shape, { dtype = like.dtype, name = name })
  return variables.states[number]
end

entries.VAR_HANDLE = {
  attributes = { container = "", shared_name = "" },
  variables = true,
  build = function(options)
    local names, name = options.variables.names, options.container .. "/" .. options.shared_name
    local number = list.find(names, name) or #names + 1
    names[number] = name
    return create.numbers({ number }, "int32", {})
  end,
}

entries.READ_VARIABLE = {
  inputs = 1,
  raw = true,
  variables = true,
  volatile = true,
  build = function(options, handle) return state_of(options.variables, handle, options.results[1]):read() end,
}

entries.ASSIGN_VARIABLE = {
  inputs = 2,
  raw = true,
  variables = true,
  effect = true,
  build = function(options, handle, x) state_of(options.variables, handle, x):write(x) end,
}

-- What its subgraph assigns is what the variables hold at the start, and after a reset.
entries.CALL_ONCE = {
  attributes = { init_subgraph_index = 0 },
  subgraphs = { "init" },
  build = function(options)
    if options.is_done then return end
    local assigned = state.values(function(which) return create.zeros(which.shape, which.dtype) end)
    local scope = { context = assert(tracing.scope()).context, records = true, states = assigned }
    tracing.within(scope, function()
      options.subgraphs.init()
      for _, which in ipairs(assigned.written) do
        if not tracing.is_constant(assigned.current[which]) then
          errors.unsupported "first value that is no constant"
        end
        which.initial = tracing.read(assigned.current[which], "a variable's first value")
      end
    end)
    options.is_done = true
  end,
}

return entries
