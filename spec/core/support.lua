-- What the core specs share.
local assert = require "luassert"

local support = {}

-- Whole numbers as 32-bit little-endian words.
function support.pack(numbers)
  local bytes = {}
  for _, number in ipairs(numbers) do
    for place = 0, 3 do
      bytes[#bytes + 1] = string.char(math.floor(number % 2 ^ 32 / 256 ^ place) % 256)
    end
  end
  return table.concat(bytes)
end

function support.unpack(bytes)
  local numbers = {}
  for at = 1, #bytes, 4 do
    local a, b, c, d = bytes:byte(at, at + 3)
    numbers[#numbers + 1] = a + 256 * (b + 256 * (c + 256 * (d < 128 and d or d - 256)))
  end
  return numbers
end

-- The same stream on every interpreter: a function that gives 1 to n.
function support.random(seed)
  return function(n)
    seed = seed * 48271 % 2147483647
    return math.floor(seed / 7) % n + 1
  end
end

-- Bytes below 120 make finite, normal floats of either width, so they survive any format.
function support.noise(size)
  local random, bytes = support.random(size + 1), {}
  for i = 1, size do
    bytes[i] = string.char(7 + random(110))
  end
  return table.concat(bytes)
end

function support.shader(declarations, body, group_size)
  return ("#version 310 es\nlayout(local_size_x = %d) in;\n%s\nvoid main() {\n%s\n}\n"):format(
    group_size or 1,
    declarations,
    "int i = int(gl_GlobalInvocationID.x);\n" .. body
  )
end

support.TARGET = "layout(std430, binding = 0) writeonly buffer Target { int target[]; };\n"

support.ADD = support.shader(
  support.TARGET .. "layout(std430, binding = 1) readonly buffer Source { int source[]; }; uniform int amount;",
  "target[i] = source[i] + amount;"
)

support.INVERT = support.shader(
  "uniform highp sampler2D source; layout(rgba8, binding = 1) writeonly uniform highp image2D target;",
  "ivec2 at = ivec2(gl_GlobalInvocationID.xy); imageStore(target, at, 1.0 - texelFetch(source, at, 0));"
)

function support.inverted(bytes)
  return (bytes:gsub(".", function(byte) return string.char(255 - byte:byte()) end))
end

function support.add(context, target, source, amount)
  return context:dispatch {
    program = context:program(support.ADD),
    groups = { math.floor(target:size() / 4) },
    bind = { Target = target, Source = source },
    uniforms = { amount = amount },
  }
end

function support.invert(context, target, source)
  local groups = { target:info().width, target:info().height }
  return context:dispatch {
    program = context:program(support.INVERT),
    groups = groups,
    bind = { target = target, source = source },
  }
end

-- Calls each function of a context and its objects that reaches the driver, checking results; `after` follows each.
function support.exercise(context, after)
  local function step(result)
    if after then after() end
    return result
  end
  local picture = support.noise(3 * 5 * 4)
  local source, target = step(context:buffer(support.pack { 1, 2, 3 })), step(context:buffer(12, { mapped = true }))
  local from = step(context:texture { width = 3, height = 5, format = "rgba8" })
  local to = step(context:texture { width = 3, height = 5, format = "rgba8" })
  local volume = step(context:texture { width = 1, height = 5, depth = 3, format = "r32ui" })
  assert.equal(("\0"):rep(60), step(volume:read()))
  step(volume:write(picture))
  assert.equal(picture, step(volume:read()))
  step(from:write(picture))
  step(source:fill(support.pack { 7 }, 8))
  local program = step(
    context:program(
      support.shader(
        support.TARGET .. "layout(std140) uniform Table { ivec4 entry; }; uniform int amount;",
        "target[i] = entry[i] + amount;"
      )
    )
  )
  local binary = step(program:binary())
  if binary then program = step(context:program { binary = binary }) end
  program:set("amount", 10)
  local add = context:dispatch { program = program, groups = { 3 }, bind = { Target = target, Table = source } }
  step(context:list({ add, step(support.invert(context, to, from)) }):run())
  assert.is_true(step(step(context:fence()):wait()))
  assert.same({ 11, 12, 17 }, support.unpack(step(target:read())))
  assert.equal(support.inverted(picture), step(to:read()))
  step(source:copy(target))
  step(source:view(4):write(support.pack { 5 }))
  step(add:run())
  step(context:finish())
  assert.same({ 11, 5, 17 }, support.unpack(step(source:read())))
  step(source:close())
  step(context:collect())
end

support.windows = package.config:sub(1, 1) == "\\"

-- What this interpreter prints in a new process. `environment` is like "A=1 B=2".
function support.run(arguments, environment)
  local interpreter = rawget(_G, "jit") and "luajit" or "lua5.4"
  if support.windows then
    interpreter = interpreter .. ".exe"
    environment = environment and environment:gsub("%S+", 'set "%0" &&')
  end
  local pipe = assert(io.popen(("%s %s %s 2>&1"):format(environment or "", interpreter, arguments)))
  local output = pipe:read "*a"
  pipe:close()
  return output
end

function support.refuses(text, action, ...)
  local ok, problem = pcall(action, ...)
  assert.is_false(ok, "expected an error with: " .. text)
  assert.matches("glnn: ", problem, 1, true)
  assert.matches(text, problem, 1, true)
end

function support.collect()
  local jit = rawget(_G, "jit")
  if jit then jit.flush() end -- traces hold on to closures
  collectgarbage()
  collectgarbage()
end

return support
