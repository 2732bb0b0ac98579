local files = require "glnn.base.files"
local glnn = require "glnn"

-- Gives a function that copies a fixture to a scratch folder, with some keys of its config changed and some left out.
return function(fixtures, scratch)
  return function(name, changes, left_out)
    local config = glnn.json.load(fixtures .. name .. "/config.json")
    for _, key in ipairs(left_out or {}) do
      config[key] = nil
    end
    for key, value in pairs(changes) do
      config[key] = value
    end
    local weights = files.read(fixtures .. name .. "/model.safetensors")
    return scratch { ["config.json"] = glnn.json.encode(config), ["model.safetensors"] = weights }
  end
end
