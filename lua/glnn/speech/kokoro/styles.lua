-- A Kokoro style: the numbers that say who speaks, with a row for each length of sentence.
local check = require "glnn.base.check"
local errors = require "glnn.base.errors"
local files = require "glnn.base.files"
local folders = require "glnn.files.folder"
local glnn = require "glnn"
local hub = require "glnn.hub"
local identify = require "glnn.base.identify"
local jobs = require "glnn.base.jobs"
local names = require "glnn.hub.names"

local styles = {}

---@alias glnn.Style string|glnn.Tensor|number[]

local FLOAT_BYTES = 4

---The languages of Kokoro's own styles, by the first letter of their names.
local LANGUAGES =
  { a = "en-us", b = "en-gb", e = "es", f = "fr-fr", h = "hi", i = "it", j = "ja", p = "pt-br", z = "cmn" }

---@param style any
---@return string? # as espeak-ng names it, for a style that is named as "bf_emma" is
function styles.language(style)
  return type(style) == "string" and LANGUAGES[select(2, files.split(style)):match "^(%l)[fm]_"] or nil
end

---@param source glnn.TaskSource
---@param style string
---@return string
local function find_file(source, style)
  if not style:find "^[%w_]+$" or files.size(style) then return (hub.locate(style, {})) end
  local relative = "voices/" .. style .. ".bin"
  local found = source.folder and folders.find(source.folder, relative)
  if found then return found end
  if not source.name then
    errors.raise("voice: there is no style '%s': the model's folder has no %s", style, relative)
  end
  local name = names.parse(source.name)
  return (hub.locate(("hf:%s@%s/%s"):format(name.repository, names.escape(name.revision), relative), {}))
end

---@param path string
---@param place table
---@return glnn.Tensor
local function read_file(path, place)
  if identify.file(path) == "npy" then return glnn.npy.load(path, place) end
  local bytes = files.read(path)
  if not path:find "%.bin$" or bytes:find "^PK\3\4" or #bytes % FLOAT_BYTES ~= 0 then
    errors.raise("voice: the style '%s' must be a .npy file, or a .bin file of nothing but float32", path)
  end
  return glnn.frombytes(bytes, { #bytes / FLOAT_BYTES }, place)
end

---@param source glnn.TaskSource
---@param style glnn.Style
---@param width integer
---@param context glnn.Context
---@return glnn.Tensor # lengths x width
function styles.open(source, style, width, context)
  local place, values = { context = context }, style
  if type(style) == "string" then
    values = read_file(find_file(source, style), place)
  elseif check.type_name(style) ~= "glnn.Tensor" then
    values = glnn.tensor(check.list("voice: the style", style), place)
  end
  ---@cast values glnn.Tensor
  local count = values:numel()
  if count == 0 or count % width ~= 0 then
    errors.raise("voice: a style has rows of %d numbers, got %d", width, count)
  end
  if not jobs.read(values:isfinite():all()) then errors.raise "voice: the style holds NaN or infinity" end
  return values:float():reshape(-1, width)
end

return styles
