function love.conf(settings)
  settings.identity = "gatekeeper"
  settings.window.title = "The gatekeeper"
  settings.window.width = 960
  settings.window.height = 600
  settings.modules.physics = false
  settings.modules.video = false
  if settings.graphics then settings.graphics.renderers = { "opengl" } end
end
