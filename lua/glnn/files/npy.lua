-- NumPy's array files.
local array = require "glnn.array"
local check = require "glnn.base.check"
local create = require "glnn.tensor.create"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local list = require "glnn.base.list"
local shapes = require "glnn.base.shapes"
local tracing = require "glnn.tensor.tracing"

local npy = {}

local SIGNATURE, ALIGNMENT = "\147NUMPY\1\0", 64

---@param bytes string
---@param context? glnn.Context
---@return glnn.Tensor
local function decode(bytes, context)
  local host = require("glnn.formats").npy(check.bytes("npy: the bytes", bytes))
  dtypes.check(host.dtype)
  if not host.fortran then return create.from_array(host, context) end
  local strides = list.map(host.shape, function(_, axis) return shapes.count(host.shape, 1, axis - 1) end)
  return create.from_array(array.view(host, host.shape, strides), context)
end

---Loads the array in a .npy file.
---@param path string
---@param options? { context: glnn.Context? }
---@return glnn.Tensor
function npy.load(path, options)
  local context = check.options("npy.load", options, { "context" }).context
  return errors.loading(path, decode, files.read(check.type("npy.load: the path", path, "string")), context)
end

---Loads an array from the contents of a .npy file.
---@param bytes string # or a LÖVE Data
---@param options? { context: glnn.Context? }
---@return glnn.Tensor
function npy.loadbytes(bytes, options)
  return decode(bytes, check.options("npy.loadbytes", options, { "context" }).context)
end

---@param host glnn.Array
---@return string
local function header(host)
  local size = dtypes.facts[host.dtype].size
  local code = ("%s%s%d"):format(size == 1 and "|" or "<", host.dtype:sub(1, 1), size)
  local sizes = table.concat(list.map(host.shape, function(count) return ("%d"):format(count) end), ", ")
  local text = ("{'descr': '%s', 'fortran_order': False, 'shape': (%s%s), }"):format(
    code,
    sizes,
    #host.shape == 1 and "," or ""
  )
  text = text .. (" "):rep(-(#SIGNATURE + 2 + #text + 1) % ALIGNMENT) .. "\n"
  return SIGNATURE .. array.bytes(array.from_list({ #text }, {}, "uint16")) .. text
end

---Saves a tensor as a .npy file; bfloat16, which NumPy lacks, becomes float32.
---@param path string
---@param tensor glnn.Tensor
function npy.save(path, tensor)
  check.type("npy.save: the path", path, "string")
  local host = tracing.read(tensor, "npy.save")
  if host.dtype == "bfloat16" then host = array.convert(host, "float32") end
  files.write(path, header(host) .. array.bytes(host))
end

return npy
