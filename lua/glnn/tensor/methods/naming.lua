-- Marks on the parts of a compiled function: names, and ends for gradients.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local tracing = require "glnn.tensor.tracing"

---@class glnn.Tensor
local Tensor = class.methods

---Inside glnn.compile, makes a named layer of this tensor and of what led to it that has no name yet.
---@param name string # for model:read, model:profile and keep_fp32
---@return glnn.Tensor
function Tensor:named(name)
  local value, scope = class.value(self, "named"), tracing.scope()
  check.type("named: the name", name, "string")
  if not (scope and scope.records) then return self end
  local named = tracing.apply("reshape", { self }, { shape = value.shape })
  local unvisited = { class.value(named) }
  while #unvisited > 0 and name ~= scope.name do
    value = table.remove(unvisited)
    if value.name == scope.name and value.operator and not value.constant then
      value.name = name
      for _, input in ipairs(value.inputs) do
        unvisited[#unvisited + 1] = input
      end
    end
  end
  return named
end

---Gives the same elements, through which glnn.grad takes no gradient.
---@return glnn.Tensor
function Tensor:detach()
  class.value(self, "detach")
  return tracing.is_known(self) and self or tracing.apply("detach", { self })
end
