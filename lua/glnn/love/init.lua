-- glnn inside LÖVE: its context, its files, its pictures and its sounds.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local contexts = require "glnn.device.contexts"
local create = require "glnn.tensor.create"
local effect = require "glnn.love.effect"
local errors = require "glnn.base.errors"
local host = require "glnn.base.host"
local image = require "glnn.image"
local jobs = require "glnn.base.jobs"
local lazy = require "glnn.base.lazy"
local list = require "glnn.base.list"
local load = require "glnn.model.load"
local objects = require "glnn.love.objects"
local paths = require "glnn.love.files"
local sound = require "glnn.love.sound"
local surfaces = require "glnn.love.surfaces"
local window = require "glnn.love.window"

local layouts = lazy.require "glnn.conversion.layouts"

local glue = {}

---@alias glnn.LovePicture any # an Image, a Canvas or an ImageData

---@return glnn.Context?
local function window_context() return window.is_open() and window.context() or nil end

---@return string?
local function cache_folder()
  local filesystem = package.loaded["love.filesystem"]
  local saves = filesystem and filesystem.getSaveDirectory()
  return saves and saves ~= "" and saves .. "/glnn-cache" or nil
end

host.install {
  context = window_context,
  cache_folder = cache_folder,
  before_run = window.before_run,
  is_picture = surfaces.is_picture,
  surface = surfaces.open,
  sound = sound.read,
}

---Gives the context for LÖVE's window, which is the default one.
---@return glnn.Context
function glue.context() return window.context() end

---Tells whether shaders use LÖVE's textures in place. If not, pixels pass through the CPU, and it says why.
---@return boolean shared
---@return string? reason
function glue.shares_textures() return window.shares_textures() end

---Loads a model through love.filesystem, and so from inside a .love archive.
---@param path string
---@param options? glnn.ModelOptions
---@return glnn.Model
function glue.load(path, options)
  local bytes, problem = objects.module("filesystem").read(check.type("load: the path", path, "string"))
  if not bytes then errors.raise("%s", problem) end
  options = list.copy(check.type("load: options", options or {}, "table"))
  options.context = options.context or window_context()
  return errors.loading(path, load.bytes, bytes, options)
end

---Makes a job that does the same, a step at a time.
---@param path string
---@param options? glnn.ModelOptions
---@return glnn.Job # whose result is the model
function glue.load_async(path, options) return load.job(glue.load, path, options) end

glue.path = paths.path

---Wraps an Image or a Canvas, for your own shaders. Call love.graphics.flushBatch before each use.
---@param texture any
---@return glnn.Texture
function glue.texture(texture) return window.wrap(surfaces.check_texture(texture)) end

---@param picture any
---@return glnn.LovePicture
local function check_picture(picture)
  if not surfaces.is_picture(picture) then
    errors.raise("expected an Image, a Canvas or an ImageData, got %s", check.describe(picture))
  end
  return picture
end

---Makes a new Canvas that shows a tensor, pixel for pixel.
---@param tensor glnn.Tensor
---@param options? glnn.ToTextureOptions
---@return any
function glue.to_canvas(tensor, options)
  local layout = layouts.check("to_canvas", check.type("to_canvas: options", options or {}, "table").layout)
  local sizes = layouts.measure("to_canvas", class.value(tensor, "to_canvas").shape, layout)
  local canvas = objects.module("graphics").newCanvas(sizes.width, sizes.height, { dpiscale = 1 })
  image.to_texture(tensor, canvas, options)
  return canvas
end

---Gives a SoundData's samples, as glnn.audio.load gives a file's.
---@param data any
---@return glnn.Tensor samples # float32, channels x frames, from -1 to 1
---@return integer rate
function glue.to_samples(data)
  local samples, rate = sound.read(data)
  if not samples then errors.raise("to_samples: expected a SoundData, got %s", check.describe(data)) end
  return create.from_array(assert(samples), contexts.default()), assert(rate)
end

glue.to_sound = sound.to_sound
glue.microphone = require "glnn.love.microphone"
glue.player = sound.player

---How much of the work of making an effect is its model's.
local LOADING_SHARE = 0.85

---@class glnn.EffectOptions
---@field load? glnn.ModelOptions # for a path
---@field input? glnn.ToTensorOptions
---@field output? glnn.ToTextureOptions

---Connects a model's first input to one picture, and its first output to another.
---@param model string|glnn.Model|fun(): glnn.Model # or a path for glnn.love.load
---@param source? glnn.LovePicture # without one, bind the inputs through the effect's runner
---@param target? glnn.LovePicture # without one, read the outputs with effect:output
---@param options? glnn.EffectOptions
---@return glnn.Effect
function glue.effect(model, source, target, options)
  options = check.options("effect", options, { "load", "input", "output" })
  source = source and check_picture(source)
  target = target and check_picture(target)
  local is_own = type(model) == "string"
  local made = model
  if is_own then made = jobs.part(0, LOADING_SHARE, glue.load, model, options.load) end
  if type(model) == "function" then made = jobs.part(0, LOADING_SHARE, model) end
  if check.type_name(made) ~= "glnn.Model" then
    errors.raise("effect: expected a model, its path or a function that gives one, got %s", check.describe(made))
  end
  local result = effect.new(made --[[@as glnn.Model]], source, target, options)
  if is_own then made:close() end
  return result
end

---The same as a job, for a loading screen.
---@param model string|glnn.Model|fun(): glnn.Model
---@param source? glnn.LovePicture
---@param target? glnn.LovePicture
---@param options? glnn.EffectOptions
---@return glnn.Job # whose result is the effect
function glue.effect_async(model, source, target, options)
  local job = jobs.new(glue.effect, model, source, target, options)
  return job
end

---Adds a function to call whenever LÖVE's context has been replaced.
---@param listener fun(lost: boolean) # `lost` if computed tensors and recurrent state went with the old one
function glue.on_replaced(listener) window.listen(check.type("on_replaced: the listener", listener, "function")) end

---Makes a job that puts every model back on the device after a replacement. Otherwise each returns at its next use.
---@return glnn.Job
function glue.restore_async()
  return jobs.new(function()
    local most = 0
    repeat
      jobs.checkpoint()
      local left = window.context():restore(jobs.time_left())
      most = math.max(most, left + 1)
      jobs.report(1 - left / most)
    until left == 0
  end)
end

return glue
