function love.conf(settings)
  settings.window.width, settings.window.height = 640, 388
  settings.identity = "glnn-spec"
  settings.modules.audio = false
  settings.modules.physics = false
  settings.modules.video = false
  if settings.graphics then settings.graphics.renderers = { "opengl" } end
  settings.gammacorrect = os.getenv("GAMMA_CORRECT") == "1"
end
