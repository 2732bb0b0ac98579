-- The device's ceiling: a shader that only multiplies and adds.
local description = require "glnn.device.description"
local glnn = require "glnn"

local TURNS, GROUP = 1000, 64

local SOURCE = [[
  #version 310 es
  layout(local_size_x = %d) in;
  layout(std430, binding = 0) buffer Seeds { vec4 seeds[]; };
  #define STEP a = a * scale + shift; b = b * scale + shift; c = c * scale + shift;
  #define FOUR(x) x x x x
  void main() {
    vec4 a = seeds[gl_GlobalInvocationID.x], b = a + 1.0, c = a + 2.0;
    float scale = 0.5 + 0.01 * a.x, shift = 0.25 + 0.01 * a.y;
    for (int turn = 0; turn < %d; turn++) { FOUR(FOUR(STEP)) }
    seeds[gl_GlobalInvocationID.x] = 0.1 * (a + b + c);
  }
]]

---Enough to fill a device of each class, and too few to meet its watchdog.
local INVOCATIONS = { software = 4096, board = 1024, phone = 4096, integrated = 16384, discrete = 131072 }

---@param context glnn.Context
---@return fun(): number # measures multiply-adds per second
return function(context)
  local invocations = INVOCATIONS[description.of(context).class]
  local seeds = context:buffer(16 * invocations)
  local dispatch = context:dispatch {
    program = context:program(SOURCE:format(GROUP, TURNS)),
    groups = { invocations / GROUP, 1, 1 },
    bind = { Seeds = seeds },
  }
  dispatch:run()
  return function()
    context:finish()
    local start = glnn.clock()
    dispatch:run()
    context:finish()
    return invocations * TURNS * 16 * 12 / (glnn.clock() - start)
  end
end
