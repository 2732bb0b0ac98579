-- Models from files.
local check = require "glnn.base.check"
local core = require "glnn.core"
local custom = require "glnn.import.custom"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local identify = require "glnn.base.identify"
local jobs = require "glnn.base.jobs"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local model = require "glnn.model.model"

local saving = lazy.require "glnn.saved"

local load = {}

local OPTIONS = list.join(model.OPTIONS, { "binaries", "outputs", "signature" })
load.OPTIONS = OPTIONS

local PARSED_BYTES_A_SECOND, HASHED_BYTES_A_SECOND = 1e9, 5e9

---About what it takes to load an importer's modules.
local REQUIRING_SECONDS = 0.005

---@param bytes string
---@param options glnn.ModelOptions
---@param path? string
---@param lying_at? string # the same, if the weights are to be left there
---@return glnn.Definition
local function parse(bytes, options, path, lying_at)
  jobs.make_room(#bytes / PARSED_BYTES_A_SECOND)
  local format = identify.model(bytes)
  if format == "glnn" then return saving.decode(bytes, options, lying_at) end
  jobs.make_room(REQUIRING_SECONDS)
  require("glnn.import." .. format)
  jobs.make_room(#bytes / PARSED_BYTES_A_SECOND)
  local source = require("glnn.formats")[format](bytes)
  jobs.checkpoint()
  if lying_at then require("glnn.import.in_place").leave(source, bytes, lying_at) end
  return require("glnn.import").define(source, options, path)
end

---@param bytes string
---@param options glnn.ModelOptions
---@param path? string
---@param lying_at? string
---@return glnn.Definition
local function define(bytes, options, path, lying_at)
  local definition = parse(bytes, options, path, lying_at)
  jobs.make_room(#bytes / HASHED_BYTES_A_SECOND)
  definition.digest = not custom.are_used and core.hash(core.hash(bytes) .. (definition.digest or "")) or nil
  return definition
end

---@param definition glnn.Definition
---@param operator? string
local function expose(definition, operator)
  local layer = operator and list.filter(definition.layers, function(layer) return layer.operator == operator end)[1]
  local name = layer and layer.writes[1]
  if not name or list.any(definition.outputs, function(port) return port.name == name end) then return end
  definition.outputs = list.join(definition.outputs, { { name = name } })
  definition.digest = definition.digest and core.hash(definition.digest .. name)
end

---Loads a file, with the first result of an operator as one more output, if it has such a layer; not public.
---@param path string
---@param options? glnn.ModelOptions
---@param operator? string
---@param quantize? "q8"|"q4"
---@return glnn.Model
function load.exposing(path, options, operator, quantize)
  options = model.options("load", options, OPTIONS)
  check.type("load: the path", path, "string")
  local bytes = quantize and select(2, require("glnn.model.exports").prepare(path, quantize)) or files.read(path)
  local is_in_archive = files.range(path) ~= path
  local definition = errors.loading(path, define, bytes, options, path, is_in_archive and not quantize and path or nil)
  definition.is_in_archive = is_in_archive
  expose(definition, operator)
  return model.new(definition, options)
end

---Loads a .onnx, .tflite or .glnn file, told apart by content.
---@param path string
---@param options? glnn.ModelOptions
---@return glnn.Model
function load.file(path, options) return load.exposing(path, options) end

---Loads a model from a file's contents.
---@param bytes string
---@param options? glnn.ModelOptions
---@return glnn.Model
function load.bytes(bytes, options)
  options = model.options("loadbytes", options, OPTIONS)
  local definition = errors.during("loading a model", define, check.bytes("loadbytes: the bytes", bytes), options)
  return model.new(definition, options)
end

---Makes a job that ends once a model can run without a hitch.
---@param make fun(...: any): glnn.Model
---@param ... any
---@return glnn.Job
function load.job(make, ...)
  return jobs.new(function(...)
    local made = make(...)
    model.compile_ahead(made)
    return made
  end, ...)
end

---Starts to load a file's contents, as a job whose result is the model.
---@param bytes string
---@param options? glnn.ModelOptions
---@return glnn.Job
function load.bytes_async(bytes, options)
  bytes = check.bytes("loadbytes_async: the bytes", bytes)
  return load.job(load.bytes, bytes, model.options("loadbytes_async", options, OPTIONS))
end

return load
