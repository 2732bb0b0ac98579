-- The operators of ONNX Runtime's domain, com.microsoft, by name.
local families = require "glnn.import.families"

---@type table<string, glnn.OnnxEntry>
return families("glnn.import.onnx.microsoft.", { "attention", "fused", "quantized" })
