-- Runs inside LÖVE: the window's mode changes at awkward times, and everything goes on as it would have.
local glnn = require "glnn"
local support = require "support"

local graphics, nn, refuses, same = love.graphics, glnn.nn, support.refuses, support.same
local SIZE = 24

local replacements = {}
glnn.love.on_replaced(function(lost) replacements[#replacements + 1] = lost end)

local function change_mode() love.window.setMode(200 + #replacements, 200) end

-- The window goes without warning, as it does in a reset of the device.
local function lose_window() support.unwatched_set_mode(200 + #replacements, 200) end

local function finish(steppable, seconds, change)
  local steps = 0
  while not steppable:step(seconds) do
    steps = steps + 1
    if steps == 1 or steps == 3 then change() end
  end
  assert(steps >= 3, "it ended before the mode changed twice")
end

local net = nn.Sequential { nn.Conv2d(3, 8, 3, { padding = 1 }), nn.ReLU(), nn.Conv2d(8, 3, 1), nn.Sigmoid() }
local function compile() return glnn.compile(net, { { 1, 3, SIZE, SIZE } }) end
local input = glnn.rand { 1, 3, SIZE, SIZE }
local pixels = love.image.newImageData(SIZE, SIZE)
pixels:mapPixel(function(x, y) return x / SIZE, y / SIZE, 0.5, 1 end)
local source, target = graphics.newImage(pixels), graphics.newCanvas(SIZE, SIZE)

local model = compile()
local runner, effect = model:runner(), glnn.love.effect(model, source, target)
runner:bind(1, input)
effect:execute()
local picture = support.shown(target)

-- What the host wrote comes back from any loss.
local function kept(tensor) return glnn.frombytes(tensor:tobytes(), tensor.shape, tensor.dtype) end
local expected = kept(model(input))
picture = kept(picture)
local upscaler_input = glnn.rand { 1, 3, 8, 8 }
local fixed = { shapes = { upscaler_input.shape } }
local upscaled = kept(glnn.love.load("upscaler.glnn", fixed)(upscaler_input))

local function check_everything(label)
  same(label .. ": a model", expected, model(input))
  same(label .. ": a layer", expected, net(input), 1e-5)
  runner:execute()
  same(label .. ": a runner", expected, runner:output())
  effect:execute()
  same(label .. ": an effect", picture, support.shown(target))
end

local computed = input * 2
change_mode()
check_everything("after setMode")
same("a computed tensor", input + input, computed)

local loading = glnn.love.load_async("upscaler.glnn", fixed)
finish(loading, 0, change_mode)
same("a model loaded across setMode", upscaled, loading:result()(upscaler_input))

runner:output():write(glnn.zeros_like(expected))
finish(runner, 0, change_mode)
same("a run stepped across setMode", expected, runner:output())

local llm = glnn.job(function() return glnn.text.load(glnn.love.path "llama", { kernels = { tile = { 2, 1 } } }) end)
finish(llm, 0.001, change_mode)
local PROMPT, GREEDY = { 3, 17, 29 }, { max_tokens = 8, temperature = 0 }
local function ids_of(reply) return table.concat(select(2, reply:result()).ids, " ") end
local said = ids_of(llm:result():start(PROMPT, GREEDY))

-- The window changes in the middle of a token, well into the reply.
local function check_reply(change)
  local reply = llm:result():start(PROMPT, GREEDY)
  while #reply.ids < 3 do
    assert(not reply:step(0), "the reply ended early")
  end
  finish(reply, 0, change)
  assert(ids_of(reply) == said, ("a reply was %s, not %s"):format(ids_of(reply), said))
end
check_reply(change_mode)

love.window.updateMode(220, 200, {})
local restoring = glnn.love.restore_async()
repeat
until restoring:step(0.001)
assert(restoring.progress == 1 and glnn.love.context():restore(0) == 0)
check_everything("after updateMode")

if not glnn.love.shares_textures() then return end
assert(#replacements == 10 and not require("glnn.base.list").find(replacements, true), "setMode lost something")

computed = input * 3
lose_window()
check_everything("after a loss")
assert(replacements[11] == true, "the game was not told")
refuses("compute them again", computed.totable, computed)
refuses("compute them again", computed.relu, computed)
same("a lost tensor, written", input, computed:write(input))
