-- glnn inside LÖVE 11: its context, its files, and its Images and Canvases in place.
local check = require "glnn.base.check"
local class = require "glnn.tensor.class"
local contexts = require "glnn.device.contexts"
local core = require "glnn.core"
local errors = require "glnn.base.errors"
local graphs = require "glnn.image.graphs"
local image = require "glnn.image"
local layouts = require "glnn.image.layouts"
local list = require "glnn.base.list"
local load = require "glnn.model.load"
local tracing = require "glnn.tensor.tracing"

local glue = {}

---@alias glnn.LoveTexture any # an Image or a Canvas

---@type glnn.Context?
local adopted

---Two tiny canvases, for making LÖVE bind a texture.
local probes

---A wrapped texture keeps LÖVE's own from being collected.
local owners = setmetatable({}, { __mode = "k" })

---@param name string
---@return any
local function love_module(name)
  return package.loaded["love." .. name] or errors.raise("glnn.love needs LÖVE, with love.%s enabled", name)
end

---@param options? table
---@param defaults table
---@return table
local function with_defaults(options, defaults)
  for name, value in pairs(check.type("the options", options or {}, "table")) do
    defaults[name] = value
  end
  return defaults
end

---Draws into a canvas from LÖVE's default state, and leaves the game's as it was.
---@param canvas glnn.LoveTexture
---@param textures glnn.LoveTexture[]
---@return integer # the GL name of the last texture
local function draw_into(canvas, textures)
  local graphics = love_module("graphics")
  graphics.push("all")
  graphics.reset()
  graphics.setCanvas(canvas)
  graphics.setBlendMode("replace", "premultiplied")
  for _, texture in ipairs(textures) do
    graphics.draw(texture)
    graphics.flushBatch()
  end
  local name = core.bound_texture()
  graphics.pop()
  return name
end

---Gives LÖVE's context, adopted, and makes it the default. After love.window.setMode it gives a new one.
---@return glnn.Context
function glue.context()
  local graphics = love_module("graphics")
  if not graphics.isCreated() then errors.raise("glnn.love needs an open window") end
  graphics.flushBatch()
  if adopted and not pcall(adopted.collect, adopted) then adopted:close() end
  if not adopted or adopted:closed() then
    adopted = core.context { adopt = true }
    contexts.set_default(adopted)
  end
  return adopted
end

---Loads a model through love.filesystem, and so from inside a .love archive.
---@param path string
---@param options? glnn.ModelOptions
---@return glnn.Model
function glue.load(path, options)
  local bytes, problem = love_module("filesystem").read(check.type("load: the path", path, "string"))
  if not bytes then errors.raise("%s", problem) end
  local succeeded, model = pcall(load.bytes, bytes, with_defaults(options, { context = glue.context() }))
  if not succeeded then errors.reraise(model, ("loading '%s'"):format(path)) end
  return model
end

---Wraps an Image or a Canvas, until the next love.window.setMode. Call love.graphics.flushBatch before each use.
---@param texture glnn.LoveTexture
---@return glnn.Texture
function glue.texture(texture)
  local succeeded, kind = pcall(function() return texture:getTextureType() end)
  if not succeeded then errors.raise("expected an Image or a Canvas, got %s", check.describe(texture)) end
  if kind ~= "2d" then errors.unsupported("texture type %s: a picture is 2d", kind) end
  if not texture:isReadable() or texture:getDepthSampleMode() then
    errors.unsupported("Canvas: it must be readable, without a depth sample mode")
  end
  local context, graphics = glue.context(), love_module("graphics")
  probes = probes or { graphics.newCanvas(1, 1), graphics.newCanvas(1, 1) }
  -- LÖVE skips a binding that it believes is there already, so another texture goes first.
  local wrapped = context:wrap_texture { name = draw_into(probes[1], { probes[2], texture }) }
  owners[wrapped] = texture
  return wrapped
end

---@param wrapped glnn.Texture
---@return boolean
local function is_srgb(wrapped) return wrapped:info().format:find("^srgb") ~= nil end

---@param texture glnn.LoveTexture
---@param options? table
---@return glnn.Texture
---@return table options
local function open_source(texture, options)
  local wrapped = glue.texture(texture)
  return wrapped, with_defaults(options, { linear = love_module("graphics").isGammaCorrect() })
end

---What a shader writes in order to fill a texture: itself, or else a canvas that LÖVE then draws into it.
---@param texture glnn.LoveTexture
---@param options? table
---@return glnn.Texture
---@return table options
---@return glnn.LoveTexture? staging
local function open_target(texture, options)
  local graphics, wrapped, is_canvas = love_module("graphics"), glue.texture(texture), texture:typeOf("Canvas")
  options = with_defaults(options, { linear = graphics.isGammaCorrect() or is_srgb(wrapped) })
  local plain = texture:getMipmapCount() == 1 and not (is_canvas and texture:getMSAA() > 1)
  if plain and list.find(graphs.WRITABLE_FORMATS, wrapped:info().format) then return wrapped, options end
  if not is_canvas then
    errors.unsupported("target: an Image in %s%s; use a Canvas", wrapped:info().format, plain and "" or " with mipmaps")
  end
  local settings = { format = "rgba16f", dpiscale = texture:getDPIScale() }
  local staging = graphics.newCanvas(texture:getWidth(), texture:getHeight(), settings)
  return glue.texture(staging), options, staging
end

---Makes a model's input from an Image or a Canvas, as glnn.image.to_tensor does from a texture.
---@param texture glnn.LoveTexture
---@param options? glnn.ToTensorOptions
---@return glnn.Tensor tensor
---@return glnn.Transform transform
function glue.to_tensor(texture, options) return image.to_tensor(open_source(texture, options)) end

---Draws a tensor over the whole of an Image or a Canvas, as glnn.image.to_texture does.
---@param tensor glnn.Tensor
---@param texture glnn.LoveTexture
---@param options? glnn.ToTextureOptions
function glue.to_texture(tensor, texture, options)
  local wrapped, settings, staging = open_target(texture, options)
  if staging and tracing.scope() then
    errors.unsupported("target inside glnn.compile: a shader cannot write this Canvas; use glnn.love.effect")
  end
  image.to_texture(tensor, wrapped, settings)
  if staging then
    draw_into(texture, { staging })
    staging:release()
  end
end

---Makes a new Canvas that shows a tensor, pixel for pixel.
---@param tensor glnn.Tensor
---@param options? glnn.ToTextureOptions
---@return glnn.LoveTexture
function glue.to_canvas(tensor, options)
  local shape, layout = class.value(tensor, "to_canvas").shape, with_defaults(options, {}).layout
  local sizes = layouts.measure("to_canvas", shape, layouts.check("to_canvas", layout))
  local canvas = love_module("graphics").newCanvas(sizes.width, sizes.height, { dpiscale = 1 })
  glue.to_texture(tensor, canvas, options)
  return canvas
end

---A model between two of LÖVE's textures. It allocates nothing once it has run, and outlives love.window.setMode.
---@class glnn.Effect
---@field runner glnn.Runner # replaced after love.window.setMode
---@field transform glnn.Transform # from the model's input back to the source
---@field package context? glnn.Context
---@field package staging? glnn.LoveTexture
---@field package recipe? { model: string|function, source: any, target: any, options: table }
local Effect = {}
Effect.__index = Effect

---Builds the runner, unless it is already on the window's context.
---@param self glnn.Effect
---@return glnn.Runner
local function prepare(self)
  local recipe, context = self.recipe or errors.raise("the effect is closed"), glue.context()
  if rawequal(self.context, context) then return self.runner end
  local options, make = recipe.options, recipe.model
  local model = type(make) == "string" and glue.load(make, options.load) or (make --[[@as function]])()
  if (getmetatable(model) or {}).__name ~= "glnn.Model" then
    errors.raise("effect: the function must give a model, got %s", check.describe(model))
  end
  self.runner = model:runner()
  self.transform = self.runner:bind(1, open_source(recipe.source, options.input)) --[[@as glnn.Transform]]
  local wrapped, settings, staging = open_target(recipe.target, options.output)
  self.runner:bind(#model.inputs + 1, wrapped, settings)
  if type(make) == "string" then model:close() end
  self.context, self.staging = context, staging
  return self.runner
end

---Queues a whole run. The target can be drawn straight away.
function Effect:execute()
  prepare(self):execute()
  if self.staging then draw_into(self.recipe.target, { self.staging }) end
end

---Does about this much of a run, which reads the source at its first step and changes the target at its last.
---@param seconds number
---@return boolean done
function Effect:step(seconds)
  local done = prepare(self):step(seconds)
  if done and self.staging then draw_into(self.recipe.target, { self.staging }) end
  return done
end

---Releases the effect's device memory now.
function Effect:close()
  if not self.recipe then return end
  self.runner:close()
  if self.staging then self.staging:release() end
  self.recipe = nil
end

---Connects a model's first input to one Image or Canvas, and its first output to another.
---@param model string|fun(): glnn.Model # a path for glnn.love.load, or a function; used again after setMode
---@param source glnn.LoveTexture
---@param target glnn.LoveTexture
---@param options? { load: glnn.ModelOptions?, input: glnn.ToTensorOptions?, output: glnn.ToTextureOptions? }
---@return glnn.Effect
function glue.effect(model, source, target, options)
  if type(model) ~= "string" and type(model) ~= "function" then
    errors.raise("effect: expected a model's path, or a function that makes one, got %s", check.describe(model))
  end
  options = check.options("effect", options, { "load", "input", "output" })
  local effect =
    setmetatable({ recipe = { model = model, source = source, target = target, options = options } }, Effect)
  prepare(effect)
  return effect
end

return glue
