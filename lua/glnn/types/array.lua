---@meta
-- luacheck: ignore 212 241

---An immutable host array in C order, of rank 0 to 12.
---@class glnn.Array
---@field dtype string # float16, bfloat16, float32, float64, bool, or int or uint of 8, 16, 32 or 64 bits
---@field shape integer[]
---@field bytes string # holds the elements, and perhaps much else
---@field offset? integer # bytes before the first element, at any alignment

---@class glnn.BlockFormat
---@field elements integer # in a block
---@field size integer # of a block, in bytes
---@field bits integer # of a code
---@field scaling glnn.Scaling
---@field is_nonlinear boolean

---@class glnn.core.array
---@field block_formats table<string, glnn.BlockFormat> # by GGUF's names
---@field maps table<string, true> # the names that `map` takes
local array = {}

---Makes an array from a flat list; an integer dtype refuses fractions and values out of its range.
---@param values (number|boolean)[]
---@param shape integer[]
---@param dtype string
---@return glnn.Array
function array.from_list(values, shape, dtype) end

---Lists the elements: booleans for bool, and integers clamped to 2^53 either side of zero.
---@param a glnn.Array
---@return any[]
function array.to_list(a) end

---@param dtype string
---@return integer bytes
function array.item_size(dtype) end

---Checks an array, and gives the size of its own range of bytes.
---@param a glnn.Array
---@return integer
function array.byte_size(a) end

---Casts: floats round to nearest even, or truncate and saturate with NaN as 0; integers wrap.
---@param a glnn.Array
---@param dtype string
---@return glnn.Array
function array.convert(a, dtype) end

---Casts, but refuses as unsupported a finite value that does not fit.
---@param a glnn.Array
---@param dtype string
---@return glnn.Array
function array.narrow(a, dtype) end

---Copies the elements at `offset` plus each index times `strides`.
---@param a glnn.Array
---@param shape integer[]
---@param strides integer[] # in elements; may be zero or negative
---@param offset? integer
---@return glnn.Array
function array.view(a, shape, strides, offset) end

---Surrounds an array with a value, 0 by default.
---@param a glnn.Array
---@param before integer[]
---@param after integer[]
---@param value? number|boolean
---@return glnn.Array
function array.pad(a, before, after, value) end

---Joins arrays of one dtype.
---@param parts glnn.Array[]
---@param axis integer
---@return glnn.Array
function array.concat(parts, axis) end

---Picks slices along an axis, which the indices' axes replace; negative indices count from the end.
---@param a glnn.Array
---@param indices glnn.Array
---@param axis integer
---@return glnn.Array
function array.take(a, indices, axis) end

---Applies one of `maps` with broadcasting: in int64 if no operand is a float (but for div, sqrt and rsqrt), else in
---double.
---@param name string
---@param dtype string # of the result
---@param a glnn.Array
---@param b? glnn.Array
---@param c? glnn.Array
---@return glnn.Array
function array.map(name, dtype, a, b, c) end

---Reduces an axis to size 1, keeping the dtype; an empty axis gives the identity.
---@param name "sum"|"prod"|"min"|"max"
---@param a glnn.Array
---@param axis integer
---@return glnn.Array
function array.reduce(name, a, axis) end

---Counts from `start` by `step`, in double.
---@param count integer
---@param start number
---@param step number
---@param dtype string
---@return glnn.Array
function array.arange(count, start, step, dtype) end

---Draws float32 values, the same for a seed on every interpreter.
---@param shape integer[]
---@param kind "uniform"|"normal"
---@param seed integer
---@return glnn.Array
function array.random(shape, kind, seed) end

---Gives the coordinates of the elements that are not zero, as int32 of rank x count.
---@param a glnn.Array
---@return glnn.Array
function array.nonzero(a) end

---@param boxes glnn.Array
---@param scores glnn.Array
---@param limit number
---@param iou_threshold number
---@param score_threshold? number
---@return glnn.Array
function array.suppress(boxes, scores, limit, iou_threshold, score_threshold) end

---Gives the codes of all the blocks, a byte each, then two planes of scales, as src/array/blocks.h describes them.
---@param bytes glnn.Array
---@param format string
---@return glnn.Array
function array.split_blocks(bytes, format) end

---Gives a row of float32 for each block.
---@param bytes glnn.Array
---@param format string
---@return glnn.Array
function array.decode_blocks(bytes, format) end

---Quantizes numbers, and gives a row of bytes for each block.
---@param values glnn.Array
---@param format "Q8_0"|"Q4_0"
---@return glnn.Array
function array.encode_blocks(values, format) end

---Takes a field of each byte, from bit `shift` up, and packs the fields into bytes with the first one lowest.
---@param bytes glnn.Array
---@param shift integer
---@param bits integer # 1, 2 or 4
---@return glnn.Array
function array.pack_bits(bytes, shift, bits) end

---Joins the planes of some rows, and interleaves each four rows word by word. Zeros fill up planes and the last four.
---@param rows integer
---@param ... glnn.Array|integer # each of up to four planes, and then the 32-bit words that a row has for it
---@return glnn.Array
function array.interleave_planes(rows, ...) end
