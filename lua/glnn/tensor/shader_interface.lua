-- Refuses a user's shader whose blocks and uniforms are not those that its kernel gives it.
local dtypes = require "glnn.base.dtypes"
local errors = require "glnn.base.errors"
local list = require "glnn.base.list"

local shader_interface = {}

local QUALIFIERS = { "highp", "mediump", "lowp", "readonly", "writeonly", "coherent", "volatile", "restrict" }

---The GLSL type of a block that is one array.
---@param source string
---@param block string
---@return string?
local function element_type(source, block)
  local code = source:gsub("/%*.-%*/", " "):gsub("//[^\n]*", "")
  local member = code:match("buffer%s[%a%s]-%f[%w_]" .. block .. "%s*{([^;}]*%])%s*;%s*}") or ""
  for word in member:gmatch "[%a_][%w_]*" do
    if not list.find(QUALIFIERS, word) then return word end
  end
end

---A block of `uint` takes any tensor, as its bits.
---@param source string
---@param block string
---@param dtype glnn.Dtype
---@param remedy string
local function check_type(source, block, dtype, remedy)
  local declared = element_type(source, block) or ""
  local holds_floats = declared == "float" or declared:find "^vec%d$" or declared:find "^mat%d"
  local holds_integers = declared == "int" or declared:find "^ivec%d$"
  local is_float = dtypes.is_float(dtype)
  if holds_floats and not is_float or holds_integers and is_float then
    errors.raise("kernel: block '%s' holds %s, but its tensor is %s; %s", block, declared, dtype, remedy)
  end
end

---@param reflection glnn.Reflection
---@param attributes table # of custom_kernel
---@param block_dtypes glnn.Dtype[] # of the inputs, and then of the outputs
---@param input_count integer
function shader_interface.check(reflection, attributes, block_dtypes, input_count)
  local names, source = attributes.names, attributes.source
  for name, resource in pairs(reflection.resources) do
    local index = resource.kind == "storage" and list.find(names, name)
    if not index then
      errors.raise("kernel: the shader uses '%s', which is not an input's or an output's block", name)
    end
    local is_input = index <= input_count
    if is_input and resource.access ~= "read" then errors.raise("kernel: declare input '%s' readonly", name) end
    check_type(source, name, block_dtypes[index], is_input and "convert it with to" or "give the option dtype")
  end
  for name in pairs(reflection.uniforms) do
    if attributes.uniforms[name] == nil then errors.raise("kernel: uniform '%s' has no value", name) end
  end
  -- A driver drops what the shader declares but does not use, so only the source can tell a misspelt name.
  for _, name in ipairs(list.join(names, list.keys(attributes.uniforms))) do
    if not source:find("%f[%w_]" .. name:match("^[%w_]*") .. "%f[^%w_]") then
      errors.raise("kernel: the shader has no '%s'", name)
    end
  end
end

return shader_interface
