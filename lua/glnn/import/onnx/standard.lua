-- The operators of ONNX's own domain, by name. Each file of operators/ is one family's table.
local families = require "glnn.import.families"

local FAMILIES = {
  "activations",
  "arithmetic",
  "attention",
  "constants",
  "control",
  "experimental",
  "indexing",
  "normalisation",
  "products",
  "quantized",
  "random",
  "recurrent",
  "reductions",
  "resizing",
  "sampling",
  "sequences",
  "shaping",
  "signal",
  "windows",
}

---@type table<string, glnn.OnnxEntry>
return families("glnn.import.onnx.operators.", FAMILIES)
