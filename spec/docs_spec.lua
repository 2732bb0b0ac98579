-- A page's `lua` blocks are one program. An `output` block is what the snippet before it must print. A block
-- that is marked `lua needs-download` is only compiled.
local files = require "glnn.base.files"

-- Everything else becomes an empty line, so that an error names the line of the page.
local function program_of(page)
  local lines, outputs, language, snippets = {}, {}, nil, 0
  local is_skipped = false
  for line in page:gmatch "([^\n]*)\n" do
    local fence, code = line:match "^%s*```(%w*)", ""
    if line:find "^```lua needs%-download" then
      code = "if false then"
      is_skipped = true
    elseif fence and is_skipped then
      code = "end"
      is_skipped = false
    elseif fence and language == "lua" then
      snippets = snippets + 1
      code = ("end_snippet(%d);"):format(snippets)
    elseif not fence and language == "lua" then
      code = line
    elseif not fence and language == "output" then
      outputs[snippets] = (outputs[snippets] or "") .. line .. "\n"
    end
    if fence then language = not language and fence or nil end
    lines[#lines + 1] = code
  end
  return table.concat(lines, "\n"), outputs, snippets
end

local function run_page(path)
  local source, outputs, snippets = program_of(files.read(path))
  local environment, printed, finished = setmetatable({}, { __index = _G }), "", 0
  function environment.print(...)
    for index = 1, select("#", ...) do
      printed = printed .. (index > 1 and "\t" or "") .. tostring((select(index, ...)))
    end
    printed = printed .. "\n"
  end
  function environment.end_snippet(number)
    if outputs[number] then assert.equal(outputs[number], printed) end
    printed, finished = "", number
  end
  assert(load(source, "@" .. path, "t", environment))()
  assert.is_true(snippets > 0 and finished == snippets)
end

describe("every snippet runs, and prints what is shown:", function()
  for _, path in ipairs {
    "README.md",
    "docs/tutorial.md",
    "docs/models.md",
    "docs/vision.md",
    "docs/audio.md",
    "docs/networks.md",
    "docs/core.md",
    "docs/operators.md",
  } do
    it(path, function() run_page(path) end)
  end
end)
