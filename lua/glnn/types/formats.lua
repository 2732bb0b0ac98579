---@meta glnn.formats
-- luacheck: ignore 212 241
-- The native module that turns bytes into checked plain data: tables, strings, numbers and booleans only.
-- An array's `bytes` is often the whole file, with `offset` saying where its data starts.

---A model as its file describes it.
---@class glnn.Source
---@field format "onnx"|"tflite"
---@field graph glnn.SourceGraph
---@field metadata table<string, string> # producer, description, version, author, licence and the file's own keys
---@field files table<string, string> # embedded files, by name
---@field opsets? table<string, integer> # ONNX: versions by domain; the default domain is ""
---@field functions? glnn.SourceFunction[] # ONNX: the model's own functions
---@field subgraphs? glnn.SourceGraph[] # TFLite: those after the first, by their index in the file
---@field signatures? glnn.SourceSignature[] # TFLite

---An entry point of a TFLite file. One that has become the main graph keeps only its name.
---@class glnn.SourceSignature
---@field name string
---@field subgraph? integer # 0 for the main graph
---@field inputs table<string, string> # their names, by tensor
---@field outputs table<string, string> # their tensors, by name

---@class glnn.SourceGraph
---@field inputs glnn.Port[] # never an initializer
---@field outputs glnn.Port[]
---@field constants table<string, glnn.SourceArray>
---@field nodes glnn.SourceNode[] # in the file's order
---@field tensors? table<string, glnn.SourceTensor> # TFLite: every tensor

---An array in a file. A dtype that glnn lacks keeps a descriptive name, and its bytes are not checked.
---@class glnn.SourceArray: glnn.Array
---@field external? { location: string, offset: integer, length: integer } # ONNX: where the bytes are, in place of them
---@field fortran? boolean # npy: the first axis varies fastest

---An input or output of a graph.
---@class glnn.Port
---@field name string
---@field dtype? string # nil if the file does not say
---@field shape? integer[] # -1 for an open dimension; nil if even the rank is unknown
---@field dimension_names? string[] # "" for a dimension without a name
---@field stored_shape? integer[] # TFLite: the shape with open dimensions at their defaults
---@field quantization? glnn.Quantization
---@field tensor? string # TFLite: the tensor behind a signature's output
---@field labels? string[]
---@field role? string # TFLite: its name in the metadata, such as "location"
---@field classes? integer # TFLite: how many classes its detection operator tells apart
---@field least_score? number # TFLite: the metadata drops results that score less
---@field activation? string # TFLite: "none", "sigmoid" or "softmax", which a segmenter applies to its scores
---@field unapplied? string # TFLite: a part of its metadata that changes the results, and that glnn's tasks lack
---@field mean? number[] # TFLite: the normalisation of values from 0 to 255
---@field std? number[]

---@class glnn.Quantization
---@field scale number|number[]
---@field zero_point integer|integer[]
---@field axis? integer # from 1, where there is a scale for each channel
---@field dtype? string # of the integers

---@class glnn.SourceTensor
---@field dtype string
---@field shape integer[]
---@field quantization? glnn.Quantization
---@field blocks? glnn.SourceBlocks
---@field variable? boolean # it holds state between runs

---Quantization with a scale for each block along the last axis.
---@class glnn.SourceBlocks
---@field size integer
---@field scales string # a constant's name
---@field zero_points? string

---An attribute is a number, boolean, string, array, graph, or a list of them. Inside an ONNX function it may also be
---`{ reference = name }`. A TFLite node with options that we cannot read has the attribute `unknown_options`.
---@class glnn.SourceNode
---@field operator string # a call to an overloaded ONNX function is "name:overload", as is that function's name
---@field domain? string # ONNX
---@field name string # TFLite: that of its first output
---@field inputs string[] # "" for an absent one
---@field outputs string[]
---@field attributes table<string, any>
---@field intermediates? string[] # TFLite: tensors that only carry quantization
---@field custom? boolean # TFLite: not a built-in operator
---@field custom_options? string

---@class glnn.SourceFunction
---@field name string
---@field domain string
---@field opsets table<string, integer>
---@field inputs string[]
---@field outputs string[]
---@field attributes table<string, any> # defaults
---@field nodes glnn.SourceNode[]

local formats = {}

---Tells a file's kind from its first bytes.
---@param bytes string
---@return string # "onnx", "tflite", "glnn", another kind such as "png" or "git-lfs pointer", "empty" or "unknown"
function formats.identify(bytes) end

---Gives the checksum that zip archives use.
---@param bytes string
---@return integer
function formats.crc32(bytes) end

---Reads an ONNX model.
---@param bytes string
---@return glnn.Source
function formats.onnx(bytes) end

---Reads a TFLite model, with its metadata.
---@param bytes string
---@return glnn.Source
function formats.tflite(bytes) end

---Reads a NumPy array file.
---@param bytes string
---@return glnn.SourceArray
function formats.npy(bytes) end

---Reads a safetensors file's header. Given the whole file, each tensor is also a glnn.SourceArray.
---@param bytes string # the file, or its start
---@param size? integer # of the whole file
---@return table<string, glnn.StoredTensor> tensors # nothing if `bytes` ends inside the header
---@return table<string, string> metadata
function formats.safetensors(bytes, size) end

---Reads a GGUF file's header. A list of thousands of strings is given as its `offset` and `count`.
---@param bytes string # the file, or its start
---@param size? integer # of the whole file
---@return { tensors: table<string, glnn.StoredTensor>, metadata: table<string, any> }? # nil if `bytes` is too few
function formats.gguf(bytes, size) end

---Decodes a PNG or JPEG picture, and turns it upright.
---@param bytes string
---@return glnn.Array # uint8, height x width x 1, 3 or 4
function formats.decode_image(bytes) end

---Encodes a picture as PNG.
---@param picture glnn.Array # uint8, height x width x 1, 3 or 4
---@return string
function formats.encode_png(picture) end

---Encodes a picture as JPEG, without its alpha channel.
---@param picture glnn.Array # uint8, height x width x 1, 3 or 4
---@param quality? integer # 1 to 100; 90 by default
---@return string
function formats.encode_jpeg(picture, quality) end

return formats
