function love.conf(settings)
  -- LÖVE 12 prefers Vulkan, whose textures would reach glnn through the CPU.
  if settings.graphics then settings.graphics.renderers = { "opengl" } end
  settings.window.title = "glnn: gestures"
  settings.window.width, settings.window.height = 640, 480
  settings.modules.audio, settings.modules.sound = false, false
end
