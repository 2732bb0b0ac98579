-- What fixtures/make.py recorded from PyTorch under a prefix, by name.
local glnn = require "glnn"

local tensors = glnn.safetensors.load "spec/learning/fixtures/recorded.safetensors"

return function(prefix)
  local found = {}
  for name, tensor in pairs(tensors) do
    local folder, own = name:match "^(.*)/(.*)$"
    if folder == prefix then found[own] = tensor end
  end
  assert(next(found), prefix)
  return found
end
