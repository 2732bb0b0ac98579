-- How an entry declares an operator, and the checking of a node against that.
local ascii = require "glnn.base.ascii"
local check = require "glnn.base.check"
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local schema = {}

---`build` gets the attributes, with `opset` and `outputs` (how many the node has) among them, then the input tensors,
---with nil for an absent one. It returns the outputs, one by one or as a list.
---@class glnn.OnnxEntry
---@field build fun(attributes: table, ...: glnn.Tensor): any, ...
---@field attributes? table<string, any> # defaults, or this module's declarations; any other attribute is refused
---@field inputs? integer # how many it needs; 1 by default
---@field optional? number # how many more it takes
---@field needs? integer[] # those among them that it cannot do without
---@field outputs? number # the most that it gives; 1 by default
---@field before? glnn.OnnxEntry # its meaning in the opsets below that entry's `opset`
---@field opset? integer
---@field nibbles? boolean # it takes 4-bit constants
---@field volatile? boolean # the same inputs may give other results
---@field gives_sequence? fun(output: integer, inputs: string[], graphs: table): true|string? # or is as this name is

---@alias glnn.AttributeKind "number"|"string"|"list"|"tensor"|"graph"|"dtype"

---The newest opset whose operators have been compared with the entries.
schema.NEWEST_OPSET = 29

-- stylua: ignore
local DTYPES = {
  "float32", "uint8", "int8", "uint16", "int16", "int32", "int64", "string", "bool", "float16", "float64", "uint32",
  "uint64", "complex64", "complex128", "bfloat16", "float8e4m3fn", "float8e4m3fnuz", "float8e5m2", "float8e5m2fnuz",
  "uint4", "int4", "float4e2m1", "float8e8m0", "uint2", "int2",
}

---The first opset named dtypes in words.
local DTYPE_WORDS = { FLOAT = "float32", DOUBLE = "float64" }

local Declaration = {}

---An attribute that every node gives.
---@param kind glnn.AttributeKind
---@return table
function schema.required(kind) return setmetatable({ kind = kind, required = true }, Declaration) end

---An attribute that is nil unless the node gives it.
---@param kind glnn.AttributeKind
---@param choices? any[] # the only values that are supported
---@return table
function schema.optional(kind, choices) return setmetatable({ kind = kind, choices = choices }, Declaration) end

---An attribute of which only these values are supported. The first is the default.
---@param ... string|number
---@return table
function schema.one_of(...)
  local choices = { ... }
  return setmetatable({ kind = type(choices[1]), default = choices[1], choices = choices }, Declaration)
end

---The attributes of both tables.
---@param shared table<string, any>
---@param own table<string, any>
---@return table<string, any>
function schema.extend(shared, own)
  for name, declared in pairs(shared) do
    if own[name] == nil then own[name] = declared end
  end
  return own
end

---@param value any
---@return glnn.AttributeKind
function schema.kind(value)
  if type(value) ~= "table" then
    return type(value) --[[@as glnn.AttributeKind]]
  end
  return value.nodes and "graph" or value.dtype and "tensor" or "list"
end

local function declaration_of(declared)
  if getmetatable(declared) == Declaration then return declared end
  return declared == false and {} or { kind = schema.kind(declared), default = declared }
end

local function to_dtype(code, operator, refusals)
  if code == 0 then return nil end
  local dtype = type(code) == "string" and (DTYPE_WORDS[code] or ascii.lower(code))
    or DTYPES[code]
    or check.describe(code)
  if not dtypes.facts[dtype] then refusals:add("dtype %s in %s", dtype, operator) end
  return dtype
end

local function check_value(operator, name, value, declaration, refusals)
  if declaration.kind == "dtype" then return to_dtype(value, operator, refusals) end
  if declaration.kind and schema.kind(value) ~= declaration.kind then
    errors.raise("attribute %s of %s must be a %s, got a %s", name, operator, declaration.kind, schema.kind(value))
  end
  if declaration.choices and not list.find(declaration.choices, value) then
    refusals:add("%s with %s %s", operator, name, check.describe(value))
  end
  return value
end

---A node's attributes, checked and with their defaults.
---@param entry glnn.OnnxEntry
---@param operator string
---@param given table<string, any>
---@param refusals glnn.ImportRefusals
---@return table<string, any>
function schema.attributes(entry, operator, given, refusals)
  local declared, result = entry.attributes or {}, {}
  for name in pairs(given) do
    -- The first opsets had consumed_inputs on most operators, as a hint about memory.
    if declared[name] == nil and name ~= "consumed_inputs" then refusals:add("attribute %s of %s", name, operator) end
  end
  for name, default in pairs(declared) do
    local declaration = declaration_of(default)
    if given[name] ~= nil then
      result[name] = check_value(operator, name, given[name], declaration, refusals)
    else
      result[name] = declaration.default
    end
    if declaration.required and result[name] == nil then errors.raise("%s lacks its attribute %s", operator, name) end
  end
  return result
end

---Checks how many inputs and outputs a node has.
---@param entry glnn.OnnxEntry
---@param layer glnn.SourceLayer # with only the node's own inputs among its reads
---@param refusals glnn.ImportRefusals
function schema.check_counts(entry, layer, refusals)
  local needed = entry.inputs or 1
  for _, index in ipairs(list.join(list.range(1, needed), entry.needs or {})) do
    if (layer.reads[index] or "") == "" then
      errors.raise("%s '%s' lacks input %d", layer.operator, layer.name, index)
    end
  end
  local function refuse_beyond(what, names, most)
    for index, name in ipairs(names) do
      if index > most and name ~= "" then return refusals:add("%s %d of %s", what, index, layer.operator) end
    end
  end
  refuse_beyond("input", layer.reads, needed + (entry.optional or 0))
  refuse_beyond("output", layer.writes, entry.outputs or 1)
end

return schema
