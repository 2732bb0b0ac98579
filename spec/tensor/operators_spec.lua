local expect = require "spec.support.expect"
local files = require "glnn.base.files"
local glnn = require "glnn"
local list = require "glnn.base.list"

local inputs, cases = {}, {}
for key, tensor in pairs(glnn.safetensors.load "spec/tensor/fixtures/operators.safetensors") do
  local text, number = key:match "^(.*)|(%d+)$"
  if text then
    cases[text] = cases[text] or {}
    cases[text][tonumber(number)] = tensor
  else
    inputs[key] = tensor
  end
end

-- The expression as a function of the inputs that it names.
local function function_of(text)
  local names = list.filter(list.keys(inputs), function(name) return text:find("%f[%w_:.]" .. name .. "%f[^%w_]") end)
  local source = ("return function(%s) return %s end"):format(table.concat(names, ", "), text)
  return assert(load(source, text, "t", { glnn = glnn }))(), list.pick(inputs, names)
end

local function check_results(expected, label, first, ...)
  local results = type(first) == "table" and first or { first, ... }
  assert.equal(#expected, #results, label)
  for index, result in ipairs(results) do
    assert.same({ expected[index].shape, expected[index].dtype }, { result.shape, result.dtype }, label)
    expect.near(expected[index], result, result.dtype == "float16" and 1e-3 or 1e-5, label)
  end
end

describe("an operator matches PyTorch, at once and compiled:", function()
  for _, text in ipairs(list.keys(cases)) do
    it(text, function()
      local body, given = function_of(text)
      check_results(cases[text], "at once", body(list.unpack(given)))
      local model = glnn.compile(body, given)
      check_results(cases[text], "compiled", model(list.unpack(given)))
      model:close()
    end)
  end
end)

local OTHER_SPECS = {
  "spec/tensor/tensor_spec.lua",
  "spec/tensor/experiments_spec.lua",
  "spec/learning/grad_spec.lua",
  "spec/audio/spectra_spec.lua",
  "spec/kernels/attention_spec.lua",
  "spec/kernels/encoded_spec.lua",
  "spec/model/state_spec.lua",
  "spec/model/sizes_spec.lua",
}

describe("the fixture", function()
  it("covers every method that has no spec of its own", function()
    local specs = list.map(OTHER_SPECS, function(path) return files.read(path) end)
    local used = table.concat(list.join(list.keys(cases), specs), "\n")
    local function is_unused(name) return not used:find(":" .. name .. "%f[^%w_]") end
    assert.same({}, list.filter(list.keys(glnn.Tensor), is_unused))
  end)
end)
