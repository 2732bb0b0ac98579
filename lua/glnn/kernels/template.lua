-- Renders the GLSL templates of shaders/. Beyond GLSL, a template has:
--   ${name}                          a parameter: text, or a whole number
--   #if name, #elif, #else, #endif   lines kept or dropped by a parameter's truth, or with !name its falsehood
--   #include name                    another template, with the same parameters
--   unroll(i, count) { ... }         the block once for each constant i, whatever the driver would do with a loop
local list = require "glnn.base.list"
local shaders = require "glnn.shaders"

local template = {}

---@param name string
---@param parameters table
---@param lines string[]
---@return string[]
local function select_lines(name, parameters, lines)
  local scope = { active = true }
  for line in assert(shaders[name], name):gmatch("([^\n]*)\n") do
    local directive, negation, word = line:match("^#(%l+) ?(!?)(%S*)")
    if directive == "if" then scope = { outer = scope } end
    if directive == "if" or directive == "elif" or directive == "else" then
      local holds = directive == "else" or (not parameters[word]) == (negation == "!")
      scope.active = scope.outer.active and not scope.taken and holds
      scope.taken = scope.taken or scope.active
    elseif directive == "endif" then
      scope = scope.outer
    elseif scope.active and directive == "include" then
      select_lines(word, parameters, lines)
    elseif scope.active and not line:find("^%s*//") then
      lines[#lines + 1] = line
    end
  end
  return lines
end

---@param text string
---@return string
local function unroll(text)
  return (
    text:gsub("unroll%((%w+), (%d+)%) (%b{})", function(counter, count, block)
      local body, copies = unroll(block:sub(2)), {}
      for index = 1, tonumber(count) do
        copies[index] = ("{ const int %s = %d;%s"):format(counter, index - 1, body)
      end
      return table.concat(copies, " ")
    end)
  )
end

---Renderings by template and parameters. Sizes are uniforms, so there are few.
local rendered = {}

---@param name string # a path in shaders/, without .glsl
---@param parameters table<string, string|integer|boolean|nil>
---@return string
function template.render(name, parameters)
  local texts = {}
  for key, value in pairs(parameters) do
    texts[key] = type(value) == "number" and ("%d"):format(value) or tostring(value)
  end
  local key = name .. table.concat(list.map(list.keys(texts), function(key) return ";" .. key .. "=" .. texts[key] end))
  if not rendered[key] then
    local text = table.concat(select_lines(name, parameters, {}), "\n") .. "\n"
    rendered[key] = unroll((text:gsub("%${([%w_]+)}", function(word) return assert(texts[word], word) end)))
  end
  return rendered[key]
end

---The definitions of the functions in shaders/functions/ that `code` calls, each after those that it needs.
---@param code string
---@return string
function template.functions(code)
  local seen, definitions = {}, {}
  local function visit(text)
    for name in text:gmatch("%f[%w_]([%w_]+)%(") do
      if shaders["functions/" .. name] and not seen[name] then
        seen[name] = true
        local definition = template.render("functions/" .. name, {})
        visit(definition)
        definitions[#definitions + 1] = definition
      end
    end
  end
  visit(code)
  return table.concat(definitions)
end

return template
