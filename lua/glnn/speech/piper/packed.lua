-- A packed voice, as docs/shipping.md defines it: a .glnn model whose files are its JSON and its pronouncer.
local check = require "glnn.base.check"
local configs = require "glnn.nn.config"
local errors = require "glnn.base.errors"
local json = require "glnn.files.json"

local packed = { VERSION_KEY = "glnn.voice", VERSION = "1", CONFIG = "voice.json" }

---@param model glnn.Model
---@return glnn.Config? # nil if it is no packed voice
function packed.config(model)
  local version = model.metadata[packed.VERSION_KEY]
  if version == nil then return nil end
  if version ~= packed.VERSION then
    errors.unsupported("version %s of a packed voice; this glnn reads %s", check.describe(version), packed.VERSION)
  end
  local text = model.files[packed.CONFIG] or errors.raise("the packed voice has lost its %s", packed.CONFIG)
  return configs.new(json.decode(text), packed.CONFIG)
end

return packed
