-- Runs a page's `lua` blocks as one program. An `output` block is what the snippet before it must print.
local glnn = require "glnn"
local surroundings = require "spec.docs.surroundings"

-- Enough for any snippet's jobs to end.
local MOST_FRAMES = 1e6

-- Everything else becomes an empty line, so that an error names the line of the page.
local function program_of(page)
  local lines, outputs, language, snippets = {}, {}, nil, 0
  for line in page:gmatch "([^\n]*)\n" do
    local fence, code = line:match "^%s*```(%w*)", ""
    if fence and language == "lua" then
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

-- Whether a function holds a job that has not ended.
local function is_waiting(callback)
  for index = 1, math.huge do
    local name, value = debug.getupvalue(callback, index)
    if not name then return false end
    if require("glnn.base.jobs").is(value) and value.status == "running" then return true end
  end
end

-- Calls the callbacks that a snippet has defined, as LÖVE would, until its jobs end.
local function play(love)
  if love.load then love.load() end
  for frame = 1, love.update and MOST_FRAMES or 0 do
    love.update()
    if love.draw then love.draw() end
    if frame > 20 and not is_waiting(love.update) then break end
  end
  love.load, love.update, love.draw = nil, nil, nil
end

return function(path, text)
  local source, outputs, snippets = program_of(text)
  local environment = setmetatable((surroundings[path] or function() return {} end)(), { __index = _G })
  local printed, finished = "", 0
  environment.glnn = glnn
  environment.love = environment.love or {}
  function environment.print(...)
    for index = 1, select("#", ...) do
      printed = printed .. (index > 1 and "\t" or "") .. tostring((select(index, ...)))
    end
    printed = printed .. "\n"
  end
  function environment.end_snippet(number)
    play(environment.love)
    if outputs[number] and outputs[number] ~= printed then
      error(("%s: snippet %d printed\n%sand not\n%s"):format(path, number, printed, outputs[number]), 0)
    end
    printed, finished = "", number
  end
  local program, outer_print = assert(load(source, "@" .. path, "t", environment)), print
  rawset(_G, "print", environment.print) -- glnn.show prints too
  local succeeded, problem = xpcall(program, debug.traceback)
  rawset(_G, "print", outer_print)
  assert(succeeded, problem)
  assert(snippets > 0 and finished == snippets, "the page ended early")
end
