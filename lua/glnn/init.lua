-- glnn: neural-network inference on OpenGL compute shaders. These are its public names.
local home = (... or "glnn"):gsub("[./]init$", "")
if home ~= "glnn" then return require(home .. ".base.relocate")(home) end

local Tensor = require("glnn.tensor").methods
local android = require "glnn.base.android"
local compose = require "glnn.model.compose"
local contexts = require "glnn.device.contexts"
local core = require "glnn.core"
local create = require "glnn.tensor.create"
local custom = require "glnn.tensor.custom"
local disk_cache = require "glnn.device.disk_cache"
local encoded = require "glnn.tensor.encoded"
local jobs = require "glnn.base.jobs"
local load = require "glnn.model.load"
local model_files = require "glnn.files.models"
local opaque = require "glnn.sizes.opaque"
local quantization = require "glnn.tensor.quantization"
local random = require "glnn.tensor.random"
local slicing = require "glnn.tensor.methods.slicing"
local state = require "glnn.tensor.state"

---The tasks load on first use, so a program that only runs models never pays for them.
local TASKS = {
  audio = "glnn.audio",
  character = "glnn.character",
  doctor = "glnn.doctor",
  losses = "glnn.learning.losses",
  trainer = "glnn.learning.trainer",
  plot = "glnn.plot",
  show = "glnn.plot.show",
  speech = "glnn.speech",
  text = "glnn.text",
  vision = "glnn.vision",
}

local function task_or_method(_, name)
  if TASKS[name] then return require(TASKS[name]) end
  return Tensor[name]
end

---Each method of a tensor is also a function here: `glnn.relu(x)` is `x:relu()`.
---@class glnn: glnn.Tensor
---@field [string] any # those that load on first use
local glnn = setmetatable({}, { __index = task_or_method })

---The version of glnn, such as "0.3.0".
glnn.version = core.version
glnn.available = contexts.available
glnn.devices = core.devices
glnn.clock = core.clock
glnn.context = contexts.create
glnn.default_context = contexts.default
glnn.set_default_context = contexts.set_default
glnn.cache_folder = disk_cache.folder
glnn.set_cache_folder = disk_cache.set_folder
glnn.asset_path = android.asset_path

glnn.load = model_files.load
glnn.loadbytes = load.bytes
glnn.loadbytes_async = load.bytes_async
glnn.compile = compose.compile
glnn.compile_async = compose.compile_async
glnn.describe = model_files.describe
glnn.load_async = model_files.load_async
glnn.jobs = require "glnn.task.jobs"
glnn.scheduler = require "glnn.task.scheduler"
glnn.state = state.declare
glnn.uniform = state.uniform
glnn.scan = require("glnn.tensor.control").scan
glnn.sizes = require "glnn.tensor.open_sizes"
glnn.register_operator = require("glnn.import.custom").register

glnn.tensor = create.tensor
glnn.zeros = create.zeros
glnn.ones = create.ones
glnn.full = create.full
glnn.arange = create.arange
glnn.linspace = create.linspace
glnn.eye = create.eye
glnn.rand = random.rand
glnn.randn = random.randn
glnn.randint = random.randint
glnn.randperm = random.randperm
glnn.zeros_like = create.zeros_like
glnn.ones_like = create.ones_like
glnn.full_like = create.full_like
glnn.rand_like = random.rand_like
glnn.randn_like = random.randn_like
glnn.manual_seed = random.manual_seed
glnn.frombytes = create.frombytes
glnn.frombuffer = create.frombuffer

glnn.Tensor = Tensor
glnn.concat = slicing.concat
glnn.cat = slicing.concat
glnn.stack = slicing.stack
glnn.meshgrid = slicing.meshgrid
glnn.where = require("glnn.tensor.methods.arithmetic").where
glnn.einsum = require "glnn.tensor.einsum"
glnn.quantize = quantization.quantize
glnn.dequantize = quantization.dequantize
glnn.encoded = encoded.encoded
glnn.encode = encoded.encode

glnn.elementwise = custom.elementwise
glnn.kernel = custom.kernel

opaque.accept_in(glnn)

-- A job hands its arguments on to the user's function as they are.
glnn.job = jobs.new
glnn.pause = jobs.checkpoint

---Makes a function that gives the result of `body`, and then its gradients as glnn.grad does.
---@param body function
---@return fun(...: any): glnn.Tensor, ...
function glnn.value_and_grad(body) return require("glnn.learning.gradients").value_and_grad(body) end

---Makes a function that gives the gradient of `body`, which gives one float, by each of its arguments. That of a layer
---is a table by the names of its weights. An argument that is no float, number or layer gets nil.
---@param body function
---@return fun(...: any): ...
function glnn.grad(body)
  local both = glnn.value_and_grad(body)
  return function(...) return select(2, both(...)) end
end

glnn.nn = require "glnn.nn"
glnn.npy = require "glnn.files.npy"
glnn.safetensors = require "glnn.files.safetensors"
glnn.json = require "glnn.files.json"
glnn.open_checkpoint = require("glnn.files.checkpoint").open

glnn.image = require "glnn.image"
glnn.love = require "glnn.love"

glnn.help = require "glnn.help"

return glnn
