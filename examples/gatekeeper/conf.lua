function love.conf(settings)
  settings.window.title = "The gatekeeper"
  settings.window.width = 720
  settings.window.height = 420
  settings.modules.physics = false
end
