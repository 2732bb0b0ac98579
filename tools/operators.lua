-- Prints docs/operators.md, from the importers' tables.
local list = require "glnn.base.list"
local onnx = require "glnn.import.onnx"
local schema = require "glnn.import.onnx.schema"
local tflite = require "glnn.import.tflite"

local PAGE = [[
# Operators

<!-- `make operators` writes this page from tools/operators.lua and the importers' tables. -->

A model runs right, or `glnn.load` refuses it with one `glnn: unsupported` message that names every operator, attribute
and dtype that it lacks. Where only some outputs need those, the message says so, and the option `outputs` loads the
others. That option can also name tensors inside the model, such as a classifier's features.

## Loops, state and random numbers

| In the file | How it runs |
|---|---|
| A Scan; a Loop or WHILE that only counts | The device repeats its dispatches. One plan serves any number of turns |
| The same, if its body changes a shape or slices at its index | Unrolled up to 256 turns; beyond that, as below |
| A loop whose condition depends on data | One operator at a time, waiting for the GPU at each turn |
| If, IF | The run waits for a computed condition. Each branch is compiled when it is first taken |
| TFLite's resource variables | Each runner keeps its own. They start, and `reset`, to what CALL_ONCE assigns |
| Random operators | New numbers at each run, from the option `seed`, or else from the file's seed |

A runner can step and cancel any loop. One that takes more turns than the option `loop_limit` raises an error.

## Your own operators

Write one with tensor methods, before loading the model. It fuses with its neighbours like any other, and can use
`glnn.elementwise` for a formula in GLSL.

```lua
local glnn = require "glnn"

glnn.register_operator("onnx", "ScaledSine", {
  domain = "com.example",
  attributes = { frequency = 1 }, -- defaults, or false for none; a file with any other attribute is refused
  build = function(attributes, x) return (x * attributes.frequency):sin() end,
})
```

`build` gets the node's inputs as tensors, with nil for an absent one, and returns its outputs. For `"tflite"` there is
no domain, the attributes are the node's options, and quantized tensors arrive and leave as floats. Registering a name
that glnn has replaces it. A `.glnn` file keeps an operator's name and not its code, so register it before loading that
too.

## ONNX

Opsets 1 to ${newest}, each with its own meaning; the model's own functions; and weights in initializers, Constant nodes
or external files inside the model's folder.

${onnx}

Of the `com.microsoft` domain, what ONNX Runtime's optimiser, quantizers and language-model builder write.

${microsoft}

- The device holds 64-bit numbers in 32 bits. An input or a weight that does not fit is refused, except for
  a constant bound of Slice, Clip, Min, Max, Loop or an ordering, where it means no bound.
- Sequences and optionals work inside a graph, wherever their length is known when it is traced.
- Quantized operators compute in floats, so a result may be one step from an integer kernel's. 4-bit weights work in
  DequantizeLinear, MatMulNBits and GatherBlockQuantized.
- An operator whose result's size depends on data waits for the GPU in the middle of a run: NonZero, Compress, Unique,
  NonMaxSuppression, MaxRoiPool, and RoiAlign without a sampling ratio.
- Resize with `align_corners` spans the rounded size, and MaxUnpool's indices count in its `output_shape`, as in ONNX
  Runtime. Before opsets 19 and 22, ONNX's tests disagreed, so there the scales or the shape must be constants.
- The phase of an STFT's real bin is 0 or +pi, as in PyTorch. ONNX Runtime's has the sign of its rounding noise, and the
  phase of an empty bin is noise in every runtime. A vocoder that reads phases, such as Kokoro's, therefore gives other
  samples in each, at the same loudness.
- In a dynamically quantized model, noise in the last bit can flip one rounding, and later layers enlarge that to
  the quantization's own error. Runtimes then differ by some percent, as ONNX Runtime's optimisation levels do.

Refused: strings, maps, complex numbers and 8-bit floats; sequences and optionals as inputs or outputs, and
bfloat16 too in a model that only casts; optimisers and training modes; the `ai.onnx.ml` domain; and whatever else is
not listed.

## TFLite

Float32, float16, dynamic-range and integer models, and 4-bit weights with scales by channel or by block.
STABLEHLO_COMPOSITE runs its own decomposition. Names that are not in capitals are custom operators.

${tflite}

A file loads as its first graph, with its tensors' names. `model.signatures` lists its signatures, and the option
`signature = "encode"` loads one with that signature's own names. Models loaded from two signatures share no variables.

Refused: strings, hash tables, TensorFlow's own operators (`Flex...`), and whatever else is not listed.
]]

local function names(entries)
  local lines = { ("**%d operators:**"):format(#list.keys(entries)) }
  for _, name in ipairs(list.keys(entries)) do
    local word = "`" .. name .. "`"
    if #lines[#lines] + #word < 120 then
      lines[#lines] = lines[#lines] .. " " .. word
    else
      lines[#lines + 1] = word
    end
  end
  return table.concat(lines, "\n")
end

io.write((PAGE:gsub("%${(%a+)}", {
  newest = ("%d"):format(schema.NEWEST_OPSET),
  onnx = names(onnx.entries[""]),
  microsoft = names(onnx.entries["com.microsoft"]),
  tflite = names(tflite.entries),
})))
