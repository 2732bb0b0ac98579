local core = require "glnn.core"
local support = require "spec.core.support"
local refuses = support.refuses

describe("a compiler", function()
  local context, compiler

  local function it_compiles(name, body)
    it(name, function()
      context = core.context()
      finally(function() context:close() end)
      if not context:program(support.ADD):binary() then
        refuses("no program binaries", context.compiler, context)
        return pending "this takes a driver with program binaries"
      end
      compiler = context:compiler()
      body()
    end)
  end

  it_compiles("gives a binary that the context loads without compiling", function()
    local from = context:texture { width = 3, height = 4, format = "rgba8" }
    local to = context:texture { width = 3, height = 4, format = "rgba8" }
    local bind, picture = { source = from, target = to }, support.noise(48)
    from:write(picture)
    assert.is_true(compiler:ready())
    compiler:start(support.INVERT, bind)
    local binary, compiles = compiler:result(), context:stats().compiles
    assert.is_true(compiler:ready())
    context:dispatch({ program = context:program { binary = binary }, groups = { 3, 4 }, bind = bind }):run()
    assert.equal(compiles, context:stats().compiles)
    assert.equal(support.inverted(picture), to:read())
  end)

  it_compiles("gives nothing for a bad shader, and goes on to the next", function()
    compiler:start "nonsense"
    assert.is_nil(compiler:result())
    compiler:start(support.ADD)
    assert.is_string(compiler:result())
    refuses("must be a table", compiler.start, compiler, support.ADD, 1)
  end)

  it_compiles("never runs the shader", function()
    compiler:start(support.shader(support.TARGET, "while (i == 0) target[1 << 28] = 1;"))
    assert.is_string(compiler:result())
  end)

  it_compiles("can be closed, collected or lose its context in mid-shader", function()
    for _, finish in ipairs { compiler.close, function() end, function() context:close() end } do
      compiler:start(support.ADD)
      finish(compiler)
      compiler = not context:closed() and context:compiler() or compiler
      support.collect()
    end
    refuses("context is closed", compiler.ready, compiler)
  end)

  it_compiles("lets the process exit in mid-shader", function()
    local script = "local context = require('glnn.core').context(); local compiler = context:compiler(); "
      .. "compiler:start(require('spec.core.support').INVERT); io.write('left'); os.exit(0)"
    assert.matches("^left *cleanly", support.run(('-e "%s" 2>&1 && echo cleanly'):format(script)))
  end)
end)
